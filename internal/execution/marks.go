package execution

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/atomicfile"
	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/plan/planfile"
)

// mark writes a mark into the plan, and journals it.
func (x *Execution) mark(m plan.Mark) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.markLocked(m)
}

func (x *Execution) markLocked(m plan.Mark) error {
	if m.At.IsZero() {
		m.At = time.Now()
	}
	if err := x.apply(m); err != nil {
		return err
	}
	return x.recordLocked(engine.Event{Kind: engine.Marked, Phase: m.Phase, Mark: &m})
}

// apply writes marks into the plan. The lock is held.
func (x *Execution) apply(marks ...plan.Mark) error {
	if err := x.guardPlan(""); err != nil {
		return err
	}
	marked, err := x.file.Mark(marks...)
	if err != nil {
		return err
	}
	x.file = marked
	// Whatever is later put back or compared must have these marks.
	if slices.ContainsFunc(x.state.Open, func(p *engine.Progress) bool { return unsettled(p) || p.Attended }) {
		if err := x.freeze(); err != nil {
			return err
		}
	}
	return marked.Save()
}

// freeze keeps the plan and the settings safe from a step. The lock is held.
func (x *Execution) freeze() error {
	settings := planfile.Source{Path: filepath.Join(x.home.Root, config.FileName)}
	if i := slices.IndexFunc(x.frozen.held, func(s planfile.Source) bool { return s.Path == settings.Path }); i >= 0 && x.stepUnguarded() {
		settings = x.frozen.held[i]
	} else {
		settings.Data = readIfAny(settings.Path)
	}
	return x.frozen.freeze(x.file.Name, append(slices.Clip(x.file.Sources), settings))
}

// stepUnguarded reports whether an agent in the plan's own work tree may have
// changed things that no audit has seen yet.
func (x *Execution) stepUnguarded() bool {
	return slices.ContainsFunc(x.state.Open, func(p *engine.Progress) bool { return p.Unguarded && p.Dir == "" })
}

// guardPlan puts back the plan if anyone but belay has changed it. The lock is held.
func (x *Execution) guardPlan(phase string) error { return x.guard(phase, x.file.Sources) }

func (x *Execution) guard(phase string, sources []planfile.Source) error {
	warnings, err := x.restore(sources)
	for _, w := range warnings {
		err = cmp.Or(err, x.recordLocked(warning(phase, "%s", w)))
	}
	return err
}

// restore makes the disk hold the sources. It keeps each version that it
// replaces, and returns what the user must be told.
func (x *Execution) restore(sources []planfile.Source) (warnings []string, err error) {
	for _, source := range sources {
		found := readIfAny(source.Path)
		if same(found, source.Data) {
			continue
		}
		told := x.shown(source.Path) + " was deleted during the run, and is back."
		if found != nil {
			if told, err = x.setAside(source.Path, found); err != nil {
				return warnings, err
			}
		}
		if err := x.frozen.put(source); err != nil {
			return warnings, err
		}
		warnings = append(warnings, told)
	}
	return warnings, nil
}

// setAside keeps an edited version of a file that only belay may change.
func (x *Execution) setAside(path string, edited []byte) (told string, err error) {
	kept := filepath.Join(x.project.Repo.StateDir(), "set-aside", sum(edited)[:8]+"-"+filepath.Base(path))
	return fmt.Sprintf("%s was edited during the run. The edit is set aside, in %s.", x.shown(path), x.shown(kept)),
		atomicfile.Write(kept, edited, 0o600)
}

// guardAfterStep undoes what a step has done to the plan and the settings.
func (x *Execution) guardAfterStep(p *engine.Progress) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	hooks, err := x.hooks.Restore()
	for _, hook := range hooks {
		err = cmp.Or(err, x.recordLocked(warning(p.ID, "The step changed the hook %s, which is now as it was.", x.shown(hook))))
	}
	if err != nil {
		return err
	}
	if x.frozen.held == nil {
		if name, _ := x.frozen.load(); name != x.file.Name {
			x.frozen.held = nil
			return nil
		}
	}
	frozen := x.frozen.held
	planFiles, settings := frozen[:len(frozen)-1], frozen[len(frozen)-1:]
	switch {
	case p.Attended:
		if p.Unguarded && !same(readIfAny(settings[0].Path), settings[0].Data) {
			if err := x.recordLocked(warning(p.ID, "%s was edited. The open phase keeps the checks that it began with.", config.FileName)); err != nil {
				return err
			}
		}
		return x.reconcile(p, planFiles)
	case p.Dir == "" && !p.AllowTestChanges:
		return cmp.Or(x.guardPlan(p.ID), x.guard(p.ID, settings))
	default:
		return x.guardPlan(p.ID)
	}
}

// reconcile takes in what was done to the plan during a step of a conversation.
// Edits there are the user's; but only belay may say that work is finished.
func (x *Execution) reconcile(p *engine.Progress, frozen []planfile.Source) error {
	if slices.EqualFunc(frozen, x.file.Sources, func(a, b planfile.Source) bool { return same(a.Data, b.Data) }) {
		return nil
	}
	was, err := planfile.Read(x.project.Root, x.file.Path, reader(frozen))
	if err != nil {
		return err
	}
	if x.file.Valid() != nil || x.file.Phase(p.ID) == nil {
		if !p.Unguarded {
			return nil
		}
		x.file = was
		return x.guardPlan(p.ID)
	}
	edited := was.Fingerprint() != x.file.Fingerprint()
	marks := unearned(was.Plan, x.file.Plan)
	if !p.Unguarded {
		// Between its steps, only the open phase is out of the user's hands.
		marks = slices.DeleteFunc(marks, func(m plan.Mark) bool { return m.Phase != p.ID })
	}
	if len(marks) > 0 {
		if !edited && p.Unguarded && x.file.Format != plan.Blocks {
			x.file, marks = was, nil
		}
		if x.file, err = x.file.Mark(marks...); err != nil {
			return err
		}
		if err := cmp.Or(x.file.Save(), x.recordLocked(warning(p.ID, "Marks set in %s during the phase were reset: belay marks the plan.", x.file.Name))); err != nil {
			return err
		}
	}
	if !edited || !p.Unguarded {
		return nil
	}
	if err := x.recordLocked(warning(p.ID, "%s was edited. The edit stays, and the open phase keeps the checks that it began with.", x.file.Name)); err != nil {
		return err
	}
	if before := was.Phase(p.ID); x.file.Format == plan.Checklist && before != nil && len(x.file.Phase(p.ID).Tasks) > len(before.Tasks) {
		return x.recordLocked(engine.Event{Kind: engine.Amended, Phase: p.ID})
	}
	return nil
}

// unearned returns the marks that reopen whatever is finished in now and was not before.
func unearned(before, now *plan.Plan) []plan.Mark {
	was := make(map[string]*plan.Phase, len(before.Phases))
	for i := range before.Phases {
		was[before.Phases[i].ID] = &before.Phases[i]
	}
	var marks []plan.Mark
	for _, ph := range now.Phases {
		old := was[ph.ID]
		if old == nil || old.State.Finished() {
			continue
		}
		m := plan.Mark{Phase: ph.ID, State: plan.Open}
		for _, t := range ph.Tasks {
			// A task keeps its text when one is put before it, and its id when reworded.
			earned := func(u plan.Task) bool { return u.State.Finished() && (u.Text == t.Text || u.ID == t.ID) }
			if t.State.Finished() && !slices.ContainsFunc(old.Tasks, earned) {
				m.Tasks = append(m.Tasks, t.ID)
			}
		}
		if now.Format == plan.Blocks {
			m.Tasks = nil
		}
		if len(m.Tasks) > 0 || ph.State.Finished() {
			marks = append(marks, m)
		}
	}
	return marks
}
