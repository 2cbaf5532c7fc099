package inbox

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"belay/internal/engine"
)

// mostAnswered bounds what is read of one step's answers.
const mostAnswered = 1 << 20

// A Word is one thing that an agent says to belay. One field is set.
type Word struct {
	Block   string          `json:"block,omitempty"`
	Note    string          `json:"note,omitempty"`
	Verdict *engine.Verdict `json:"verdict,omitempty"`
	Handoff *engine.Handoff `json:"handoff,omitempty"`
}

func answersPath(root string) string { return filepath.Join(Path(root), "answers.jsonl") }

// Leave adds a word to the answers in the work tree at root.
func Leave(root string, w Word) error {
	if _, err := Dir(root); err != nil {
		return err
	}
	f, err := os.OpenFile(answersPath(root), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(w), f.Close())
}

// Collect returns the words that were left, in order.
func Collect(root string) []Word {
	f, err := os.Open(answersPath(root))
	if err != nil {
		return nil
	}
	defer f.Close()
	var words []Word
	for dec := json.NewDecoder(io.LimitReader(f, mostAnswered)); ; {
		var w Word
		if dec.Decode(&w) != nil {
			return words
		}
		words = append(words, w)
	}
}

// Clear removes the words that were left.
func Clear(root string) error { return os.RemoveAll(answersPath(root)) }
