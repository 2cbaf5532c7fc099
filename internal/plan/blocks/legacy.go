package blocks

import (
	"cmp"
	"path"
	"slices"

	"belay/internal/plan"
)

// Legacy is what CVM itself left in a project.
type Legacy struct {
	// Plan names the plan that CVM parsed last, or is empty.
	Plan string
	// Waiting is set if its current execution has handed out a task.
	Waiting bool
}

// ReadLegacy reads CVM's files, each given by its path from the root. CVM does
// not write them atomically, so one that cannot be read says nothing. name
// turns a path as CVM was given it into a plan's name.
func ReadLegacy(read func(path string) []byte, name func(path string) string) Legacy {
	var (
		parsed    struct{ SourceFile string }
		metadata  struct{ CurrentExecutionID string }
		execution struct{ State string }
		legacy    Legacy
	)
	if unmarshal(read(".cvm/uplan.json"), &parsed) == nil && parsed.SourceFile != "" {
		legacy.Plan = name(parsed.SourceFile)
	}
	if unmarshal(read(".cvm/metadata.json"), &metadata) == nil && metadata.CurrentExecutionID != "" &&
		unmarshal(read(".cvm/executions/"+path.Base(metadata.CurrentExecutionID)+".json"), &execution) == nil {
		legacy.Waiting = execution.State == "AWAITING_COGNITIVE_RESULT"
	}
	return legacy
}

// adopt returns the ledger that says what CVM's files do. The block at which
// CVM stopped is started.
func adopt(f *File, name string, done []string, cvm Legacy) ledger {
	l, r := ledger{Owner: cmp.Or(cvm.Plan, name)}, record{Done: done}
	finished := func(p plan.Phase) bool { return slices.Contains(done, p.ID) }
	next := slices.IndexFunc(f.Phases, func(p plan.Phase) bool { return !finished(p) })
	if l.Owner == name && next >= 0 && (cvm.Waiting || next > 0) && len(f.Phases[next].Tasks) > 0 {
		p := f.Phases[next]
		r.Tasks = map[string]map[string]taskMark{p.ID: {p.Tasks[0].ID: {State: plan.Started}}}
	}
	return l.with(l.Owner, r)
}
