package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// transport is the SDK's for a pair of streams, except that a line which is no
// message gets an error. The SDK would end the session.
func transport(in io.Reader, out io.Writer) sdk.Transport {
	replies := &sharedWriter{w: out}
	messages, pass := io.Pipe()
	go func() {
		lines := bufio.NewScanner(in)
		lines.Buffer(nil, sdk.DefaultMaxLineLength)
		for lines.Scan() {
			line := bytes.TrimSpace(lines.Bytes())
			if len(line) == 0 {
				continue
			}
			if _, err := jsonrpc.DecodeMessage(line); err != nil || !json.Valid(line) {
				reject(replies, line)
			} else if _, err := fmt.Fprintf(pass, "%s\n", line); err != nil {
				return
			}
		}
		pass.CloseWithError(lines.Err())
	}()
	return &sdk.IOTransport{Reader: messages, Writer: replies}
}

func reject(w io.Writer, line []byte) {
	code := jsonrpc.CodeParseError
	if json.Valid(line) {
		code = jsonrpc.CodeInvalidRequest
	}
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":"each line must be one JSON-RPC 2.0 message"}}`+"\n", code)
}

// A sharedWriter keeps each write whole. Closing it leaves the stream open.
type sharedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}

func (*sharedWriter) Close() error { return nil }
