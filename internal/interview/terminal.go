package interview

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"belay/internal/question"
	"belay/internal/text"
)

// finishWord is the reply that ends the questions.
const finishWord = "done"

// A Terminal is where the user sits.
type Terminal struct {
	// In is nil if every recommendation is to be taken without asking.
	In  io.Reader
	Out io.Writer
	// Width is that of the screen, or zero if Out is none.
	Width int

	lines   *bufio.Reader
	passing bool // a line is showing that the next output replaces
}

func (t *Terminal) say(format string, args ...any) {
	t.pass("")
	fmt.Fprintln(t.Out, text.Plain(fmt.Sprintf(format, args...)))
}

// pass shows what the agent is doing, in place of what it was doing.
func (t *Terminal) pass(line string) {
	if t.Width > 0 && (t.passing || line != "") {
		fmt.Fprint(t.Out, "\r\x1b[K", text.Head(line, max(t.Width-2, 1)))
		t.passing = line != ""
	}
}

func (t *Terminal) show(number int, q question.Question) {
	t.say("\nQ%d. %s", number, q.Title)
	if q.Context != "" {
		t.say("%s", q.Context)
	}
	for i, o := range q.Options {
		mark := ""
		if question.Letter(i) == q.Default {
			mark = " (recommended)"
		}
		t.say("\n  %s) %s%s\n     + %s\n     - %s", question.Letter(i), o.Label, mark, o.Pros, o.Cons)
	}
	if q.Plain {
		t.say("\n  Recommended: %s", q.Default)
	}
}

// ask returns the user's answer, or "" if they want no more questions.
func (t *Terminal) ask(ctx context.Context, number int, q question.Question) (string, error) {
	t.show(number, q)
	if t.In == nil {
		return q.Resolve("")
	}
	t.say("\nEnter takes the recommendation. Or give your own answer, or %q to finish the plan now.", finishWord)
	for {
		fmt.Fprint(t.Out, "> ")
		reply, err := t.readLine(ctx)
		switch {
		case ctx.Err() != nil:
			t.say("")
			return "", ctx.Err()
		case err != nil && !errors.Is(err, io.EOF):
			return "", err
		case err != nil && reply == "", strings.EqualFold(strings.TrimSpace(reply), finishWord):
			return "", nil
		}
		answer, err := q.Resolve(reply)
		if err == nil {
			return answer, nil
		}
		t.say("Not taken: %v.", err)
	}
}

func (t *Terminal) readLine(ctx context.Context) (string, error) {
	if t.lines == nil {
		t.lines = bufio.NewReader(t.In)
	}
	type read struct {
		line string
		err  error
	}
	// A read of a terminal cannot be cancelled. It is left behind, as belay is ending.
	done := make(chan read, 1)
	go func() {
		line, err := t.lines.ReadString('\n')
		done <- read{line, err}
	}()
	select {
	case r := <-done:
		return r.line, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
