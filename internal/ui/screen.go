package ui

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"golang.org/x/term"
)

const (
	eraseLine  = "\x1b[K"
	eraseBelow = "\x1b[J"
)

// A screen keeps a frame below the lines that have scrolled by.
//
// Between frames the cursor rests at the top of the frame, not below it. A
// terminal that is made narrower rewraps the frame to a height that cannot be
// known, but it keeps the cursor with its line, so erasing from there is exact.
type screen struct {
	terminal *os.File
	frame    []string
	// lent is set while another program may be writing to the terminal.
	lent bool
}

func (s *screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width <= 0 || height <= 0 {
		return 80, 24
	}
	return width, height
}

// draw returns the bytes that add lines to the scrollback and put a new frame
// below them. The frame must fit the terminal.
func (s *screen) draw(lines []byte, frame []string) []byte {
	if len(lines) == 0 && !s.lent && slices.Equal(frame, s.frame) {
		return nil
	}
	var b bytes.Buffer
	b.WriteByte('\r')
	// A frame alone is drawn over the last one, which does not flicker.
	if len(lines) > 0 || len(frame) == 0 {
		b.WriteString(eraseBelow)
		b.Write(lines)
	}
	for i, line := range frame {
		if i > 0 {
			b.WriteString(eraseLine + "\r\n")
		}
		b.WriteString(line)
	}
	if len(frame) > 0 {
		b.WriteString(eraseBelow + "\r")
	}
	if len(frame) > 1 {
		fmt.Fprintf(&b, "\x1b[%dA", len(frame)-1)
	}
	s.frame, s.lent = frame, false
	return b.Bytes()
}

// lend is draw with a few words for a frame, after which git may ask for a
// passphrase.
func (s *screen) lend(lines []byte, words string) []byte {
	data := append(s.draw(lines, nil), words...)
	s.lent = true
	return data
}
