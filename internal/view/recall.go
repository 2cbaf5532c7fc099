package view

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"belay/internal/engine"
	"belay/internal/journal"
)

// recent is how many bytes at the end of a journal [Recall] reads in full.
const recent = 256 << 10

// Recall returns enough of a plan's history to tell its cost and what it is
// doing: the latest events, after stand-ins that sum up the cost of all earlier
// steps. On a long journal it is many times quicker than [journal.Read].
func Recall(dir, name string) ([]engine.Event, error) {
	events, offset, err := earlierCosts(dir, name)
	if err != nil {
		return nil, err
	}
	_, err = journal.Read(dir, offset, func(e engine.Event) {
		if e.Plan == name {
			events = append(events, e)
		}
	})
	return events, err
}

// earlierCosts sums up the steps that ended before the offset that it returns.
func earlierCosts(dir, name string) (events []engine.Event, offset int64, err error) {
	f, err := os.Open(journal.Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}

	var sum Cost
	// Inside a string its quotes would be escaped, so this is only ever a field.
	mark := []byte(`"event":"` + engine.StepEnded + `"`)
	for lines := bufio.NewReaderSize(f, 64<<10); offset < info.Size()-recent; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		offset += int64(len(line))
		var e struct {
			Plan   string
			Answer struct{ Cost engine.Cost }
		}
		if bytes.Contains(line, mark) && json.Unmarshal(line, &e) == nil && e.Plan == name {
			sum = sum.Plus(CostOf(e.Answer.Cost))
		}
	}
	for _, part := range []engine.Cost{{USD: sum.USD}, {Tokens: sum.Tokens}} {
		if part != (engine.Cost{}) {
			events = append(events, engine.Event{Kind: engine.StepEnded, Plan: name, Answer: &engine.Answer{Outcome: engine.Done, Cost: part}})
		}
	}
	return events, offset, nil
}
