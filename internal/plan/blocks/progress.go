package blocks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"belay/internal/plan"
	"belay/internal/plan/markdown"
)

// The files that hold the marks, from the root.
const (
	// ProgressFile is CVM's: the ids of the finished blocks of the active plan.
	ProgressFile = ".cvm/uplan-progress.json"
	// LedgerFile is belay's, for what the progress file cannot say.
	LedgerFile = ".cvm/belay-progress.json"
)

const ledgerVersion = 1

// A ledger says whose the progress file is, and holds the rest of the marks of
// every plan.
type ledger struct {
	Version int `json:"version"`
	// Owner is the plan that the progress file is about, if any.
	Owner string            `json:"owner,omitempty"`
	Plans map[string]record `json:"plans,omitempty"`
}

// A record is the marks of one plan.
type record struct {
	// Done lists the finished blocks. On disk the owner's are in the progress file.
	Done []string `json:"done,omitempty"`
	// Tasks holds, by block and task, each state that Done does not imply.
	Tasks map[string]map[string]taskMark `json:"tasks,omitempty"`
}

type taskMark struct {
	State  plan.State `json:"state"`
	Reason string     `json:"reason,omitempty"`
}

// Progress is the marks of every plan of blocks in a project, as one of them
// sees them. It is never changed: marking gives another.
type Progress struct {
	plan   string
	ledger ledger
}

// ReadProgress returns the progress for the named plan, given the contents of
// the two files, each nil if absent. Without a ledger the progress file is
// CVM's own work, and cvm says what else CVM left.
func ReadProgress(f *File, name string, progressData, ledgerData []byte, cvm func() Legacy) (*Progress, error) {
	var done []string
	if progressData != nil {
		if err := unmarshal(progressData, &done); err != nil || done == nil {
			return nil, fmt.Errorf(`%s is empty or damaged, so belay cannot tell which blocks are finished. `+
				`Write their ids in it, as in ["01-parser"], or delete it to start over`, ProgressFile)
		}
	}
	p := &Progress{plan: name}
	if ledgerData == nil {
		p.ledger = adopt(f, name, done, cvm())
		return p, nil
	}
	if err := unmarshal(ledgerData, &p.ledger); p.ledger.Version > ledgerVersion {
		return nil, fmt.Errorf("%s has version %d, and this belay reads up to %d. Upgrade belay", LedgerFile, p.ledger.Version, ledgerVersion)
	} else if err != nil || p.ledger.Version < 1 {
		return nil, fmt.Errorf("%s is empty or damaged. Delete it: the active plan keeps its finished blocks, in %s", LedgerFile, ProgressFile)
	}
	if owner := p.ledger.Owner; owner != "" {
		r := record{Done: done}
		// Deleting the progress file starts its plan over.
		if progressData != nil {
			r.Tasks = p.ledger.Plans[owner].Tasks
		}
		p.ledger = p.ledger.with(owner, r)
	}
	return p, nil
}

func unmarshal(data []byte, into any) error {
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
}

// with returns the ledger with a plan's record replaced.
func (l ledger) with(name string, r record) ledger {
	plans := map[string]record{}
	maps.Copy(plans, l.Plans)
	if plans[name] = r; len(r.Done)+len(r.Tasks) == 0 {
		delete(plans, name)
	}
	l.Plans = plans
	return l
}

// Apply returns the plan with its marks.
func (p *Progress) Apply(f *File) *plan.Plan {
	r := p.ledger.Plans[p.plan]
	done := make(map[string]bool, len(r.Done))
	for _, id := range r.Done {
		done[id] = true
	}
	marked := *f.Plan
	marked.Phases = slices.Clone(f.Phases)
	for i := range marked.Phases {
		ph := &marked.Phases[i]
		marks := r.Tasks[ph.ID]
		if !done[ph.ID] && marks == nil {
			continue
		}
		ph.Tasks = slices.Clone(ph.Tasks)
		for k := range ph.Tasks {
			t := &ph.Tasks[k]
			if m, ok := marks[t.ID]; ok && (!done[ph.ID] || m.State == plan.Skipped) {
				t.State, t.Reason = m.State, m.Reason
			} else if done[ph.ID] {
				t.State = plan.Done
			}
		}
		markdown.Settle(ph)
	}
	return &marked
}

// Claim returns the progress with this plan as the owner of the progress file.
func (p *Progress) Claim() *Progress {
	next := *p
	next.ledger.Owner = p.plan
	return &next
}

// Mark returns the progress with a mark set on a phase, which is given as it
// stands. The plan becomes the owner of the progress file.
func (p *Progress) Mark(ph plan.Phase, m plan.Mark) *Progress {
	ph.Tasks = slices.Clone(ph.Tasks)
	for k := range ph.Tasks {
		switch t := &ph.Tasks[k]; {
		case !m.Covers(*t):
		case m.State == plan.Blocked, m.State == plan.Skipped:
			t.State, t.Reason = m.State, m.Reason
		case m.State != plan.Started:
			t.State, t.Reason = m.State, ""
		// Started is kept for a block that CVM began, whose work is to be adopted.
		case t.State != plan.Started:
			t.State, t.Reason = plan.Open, ""
		}
	}
	markdown.Settle(&ph)

	old := p.ledger.Plans[p.plan]
	r := record{Done: slices.Clone(old.Done), Tasks: map[string]map[string]taskMark{}}
	implied := plan.Done
	if ph.State != plan.Done {
		implied, r.Done = plan.Open, slices.DeleteFunc(r.Done, func(id string) bool { return id == ph.ID })
	} else if !slices.Contains(r.Done, ph.ID) {
		r.Done = append(r.Done, ph.ID)
	}
	marks := map[string]taskMark{}
	for _, t := range ph.Tasks {
		if t.State != implied {
			marks[t.ID] = taskMark{t.State, t.Reason}
		}
	}
	maps.Copy(r.Tasks, old.Tasks)
	if r.Tasks[ph.ID] = marks; len(marks) == 0 {
		delete(r.Tasks, ph.ID)
	}
	next := p.Claim()
	next.ledger = next.ledger.with(p.plan, r)
	return next
}

// Encode returns the contents of the progress file and of the ledger.
func (p *Progress) Encode() (progressData, ledgerData []byte) {
	r := p.ledger.Plans[p.ledger.Owner]
	progressData, _ = json.Marshal(append([]string{}, r.Done...)) // strings always encode
	return progressData, p.ledger.with(p.ledger.Owner, record{Tasks: r.Tasks}).encode()
}

// Interim returns a ledger that holds every mark itself, and so is right
// whatever the progress file says.
func (p *Progress) Interim() []byte {
	l := p.ledger
	l.Owner = ""
	return l.encode()
}

func (l ledger) encode() []byte {
	l.Version = ledgerVersion
	data, _ := json.MarshalIndent(l, "", "  ") // strings and numbers always encode
	return append(data, '\n')
}
