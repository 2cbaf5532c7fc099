package proc

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// eachStream tries random streams and limits, each with a function that writes
// the stream in random pieces.
func eachStream(try func(stream string, limit int, writeTo func(io.Writer))) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		stream := make([]byte, random.IntN(80))
		for i := range stream {
			stream[i] = "abcdefg\n"[random.IntN(8)]
		}
		try(string(stream), 1+random.IntN(20), func(w io.Writer) {
			for rest := stream; len(rest) > 0; {
				n, _ := w.Write(rest[:random.IntN(len(rest)+1)])
				rest = rest[n:]
			}
		})
	}
}

func TestOutputKeepsBothEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	var logged string
	eachStream(func(stream string, half int, writeTo func(io.Writer)) {
		want := stream
		if cut := len(stream) - 2*half; cut > 0 {
			want = fmt.Sprintf("%s\n[… %d bytes cut …]\n%s", stream[:half], cut, stream[half+cut:])
		}
		o, err := NewLog(path, 2*half)
		if err != nil {
			t.Fatal(err)
		}
		writeTo(o)
		if err := o.Close(); err != nil || o.String() != want {
			t.Fatalf("got %q, %v; want %q", o, err, want)
		}
		logged += want
	})
	if got, _ := os.ReadFile(path); string(got) != logged {
		t.Error("the file differs from what was kept")
	}
}

func TestLines(t *testing.T) {
	eachStream(func(stream string, limit int, writeTo func(io.Writer)) {
		var got, want []string
		for line := range strings.Lines(stream) {
			line = strings.TrimSuffix(line, "\n")
			want = append(want, fmt.Sprint(line[:min(len(line), limit)], len(line) > limit))
		}
		lines := NewLines(limit, func(line []byte, cut bool) { got = append(got, fmt.Sprint(string(line), cut)) })
		writeTo(lines)
		if lines.Flush(); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestFloodNeedsNoMemory(t *testing.T) {
	for _, piece := range []string{"x", "a line\n"} {
		w := io.MultiWriter(NewOutput(1<<10), NewLines(1<<10, func([]byte, bool) {}))
		flood := bytes.Repeat([]byte(piece), 1<<12)
		if n := testing.AllocsPerRun(1, func() {
			for range 100 {
				_, _ = w.Write(flood)
			}
		}); n > 0 {
			t.Errorf("%q: %v allocations", piece, n)
		}
	}
}
