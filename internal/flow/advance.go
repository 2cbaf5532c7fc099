package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/text"
)

// maxValue bounds a record, in bytes, since the hook reads them all on each call.
const maxValue = 16 << 10

// Advance leaves the current stage if its criteria are met, and otherwise fails
// with [exit.Refused]. A workflow's path is taken from dir.
func Advance(ctx context.Context, r git.Repo, dir string, values []Record) (Report, error) {
	before, err := current(r)
	if err != nil {
		return Report{}, err
	}
	if before == nil {
		return Report{}, errNoFlow()
	}
	left := before.stage()
	if values, err = before.accept(values); err != nil {
		return Report{}, err
	}
	// Checks can take long, so they run with the state unlocked.
	outcome := validation{passed: true}
	if left.Ends == byChecks {
		if outcome, err = before.validate(ctx, r); err != nil {
			return Report{}, err
		}
	}
	s, err := update(r, func(s *state) error {
		switch {
		case s.At != before.At || !s.Started.Equal(before.Started):
			return exit.Refused.Errorf("the flow has moved meanwhile, to stage %s. See: belay flow status", s.stage())
		case outcome.passed:
			return s.leave(r, dir, values)
		case left.OnFailure != nil:
			s.At = *left.OnFailure
		}
		return nil
	})
	switch {
	case err != nil:
		return Report{}, err
	case !outcome.passed:
		return Report{}, exit.Refused.Errorf("%s\nThe flow is back at stage %s. Mend the work there.\n%s", outcome.account, s.stage(), s.wayOn())
	case s == nil:
		return Report{Text: strings.TrimSpace(outcome.account + "\nThe flow is complete, and no tool is gated any more.")}, nil
	}
	return s.report(r, strings.TrimSpace(fmt.Sprintf("%s\nStage %s is done.", outcome.account, left))), nil
}

// accept returns the values in the order of the stage's keys, if they give
// each key once and nothing else.
func (s *state) accept(values []Record) ([]Record, error) {
	keys := s.stage().Keys
	accepted := make([]Record, len(keys))
	for _, v := range values {
		v = Record{strings.ToLower(strings.TrimSpace(v.Key)), strings.TrimSpace(text.Plain(v.Value))}
		switch i := slices.Index(keys, v.Key); {
		case i < 0:
			return nil, s.unmet("it takes no key %q", v.Key)
		case accepted[i].Key != "":
			return nil, s.unmet("%s is given twice", v.Key)
		case len(v.Value) > maxValue:
			return nil, s.unmet("%s is over %d KiB", v.Key, maxValue>>10)
		default:
			accepted[i] = v
		}
	}
	for i, v := range accepted {
		if v.Value == "" {
			return nil, s.unmet("%s is missing", keys[i])
		}
	}
	return accepted, nil
}

func (s *state) unmet(format string, args ...any) error {
	return exit.Refused.Errorf("stage %s is not done: %s.\n%s", s.stage(), fmt.Sprintf(format, args...), s.wayOn())
}

// leave moves on, if the criteria that the values do not settle are met.
func (s *state) leave(r git.Repo, dir string, values []Record) error {
	left := s.stage()
	switch left.Ends {
	case byAnswers:
		if !s.asked() {
			return s.unmet("no question has been asked")
		}
		if open := s.unanswered(); len(open) > 0 {
			return s.unmet("there is no answer to %s", text.List(open))
		}
	case byWorkflow:
		if err := s.Workflow.choose(r, dir, values[slices.Index(left.Keys, workflowKey)].Value); err != nil {
			return err
		}
	case byExecution:
		if !s.Workflow.Confirmed {
			return s.unmet("the workflow is not confirmed")
		}
		file, err := s.Workflow.plan(r)
		if err != nil {
			return err
		}
		if file != nil && file.Next() != nil {
			return s.unmet("phase %s of %s is %s", file.Next().ID, file.Name, file.Next().State)
		}
	case byRecord, byChecks:
	}
	s.Records = slices.DeleteFunc(s.Records, func(old Record) bool { return slices.Contains(left.Keys, old.Key) })
	s.Records = append(s.Records, values...)
	s.At++
	if left.OnNone != nil && !slices.ContainsFunc(values, func(v Record) bool { return !strings.EqualFold(strings.TrimSuffix(v.Value, "."), none) }) {
		s.At = *left.OnNone
	}
	return nil
}
