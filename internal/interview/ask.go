package interview

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"belay/internal/atomicfile"
	"belay/internal/exit"
	"belay/internal/inbox"
	"belay/internal/question"
)

// Asking reports whether this process descends from the agent of an interview.
func Asking() bool { return os.Getenv(inbox.EnvStep) == question.InterviewStep }

// Ask leaves the agent's question for the interview that started it.
func Ask(q question.Question) error {
	root, plan := os.Getenv(inbox.EnvRoot), os.Getenv(inbox.EnvPlan)
	if !Asking() || root == "" {
		return exit.Refused.Errorf("`belay ask` is for the agent that `belay plan` starts. In a flow, use: belay flow ask")
	}
	q, err := q.Clean()
	if q.Plain && q.Default == "" {
		err = errors.Join(err, errors.New("the default is missing: give the answer that you recommend"))
	}
	if err != nil {
		return exit.Refused.Errorf("the question was not recorded:\n%w\nMend it and ask again. See: belay ask --help", err)
	}
	box, err := openMailbox(root, plan)
	if err != nil {
		return err
	}
	if _, waiting := box.peek(); waiting {
		return exit.Refused.Errorf("one question at a time: yours is waiting for its answer. List any others under %q in the plan, and end your turn", openQuestions)
	}
	data, err := json.Marshal(q)
	if err != nil {
		return err
	}
	return atomicfile.Write(string(box), data, 0o600)
}

// A mailbox is the file that holds a plan's question until it is answered, even
// from one `belay plan` to the next.
type mailbox string

func openMailbox(root, plan string) (mailbox, error) {
	dir, err := inbox.Dir(root)
	return mailbox(filepath.Join(dir, "question."+filepath.Base(plan)+".json")), err
}

// peek returns the question that waits. A file that `belay ask` would not have
// written holds none.
func (m mailbox) peek() (q question.Question, waiting bool) {
	data, err := os.ReadFile(string(m))
	if err != nil || json.Unmarshal(data, &q) != nil {
		return q, false
	}
	q, err = q.Clean()
	return q, err == nil && q.Default != ""
}

func (m mailbox) clear() error {
	if err := os.Remove(string(m)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
