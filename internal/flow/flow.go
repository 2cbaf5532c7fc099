package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/exit"
	"belay/internal/git"
	"belay/internal/inbox"
	"belay/internal/question"
)

// Start begins a flow at its first stage.
func Start(r git.Repo) (Report, error) {
	if inbox.InStep() {
		return Report{}, exit.Refused.Errorf("a flow needs a person, and this step has none. Go on with the step")
	}
	stages, own, err := loadStages(r.Root)
	if err != nil {
		return Report{}, err
	}
	unlock, err := lock(r)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	if s, err := load(r); err != nil {
		return Report{}, err
	} else if s != nil {
		return Report{}, exit.Refused.Errorf("a flow is already active, at stage %s. To go on with it: belay flow status\n%s", s.stage(), wayOut)
	}
	s := &state{Version: stateVersion, Started: time.Now(), Stages: stages}
	news := "The flow has started."
	if own {
		news = "The flow has started, with the stages of this project's " + definitionsFile + "."
	}
	return s.report(r, news), s.save(r)
}

// Status says where the flow stands, what it has recorded, and what comes next.
func Status(r git.Repo) (Report, error) {
	s, err := current(r)
	if err != nil {
		return Report{}, err
	}
	if s == nil {
		return Report{Text: "No flow is active. To begin one: belay flow start"}, nil
	}
	return s.report(r, s.history()), nil
}

// Promote makes a stage strict for the rest of the flow.
func Promote(r git.Repo, number int) (Report, error) {
	s, err := update(r, func(s *state) error {
		if number < 0 || number >= len(s.Stages) {
			return exit.Refused.Errorf("there is no stage %d: they go from 0 to %d", number, len(s.Stages)-1)
		}
		s.Stages[number].Strict = true
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return s.report(r, fmt.Sprintf("Stage %s is strict.", &s.Stages[number])), nil
}

// Confirm records a person's consent to the workflow as it reads now. No agent
// may be given a way to call it.
func Confirm(r git.Repo) (Report, error) {
	s, err := update(r, func(s *state) error {
		if s.stage().Ends != byExecution {
			return exit.Refused.Errorf("there is nothing to confirm at stage %s", s.stage())
		}
		if _, err := s.Workflow.plan(r); err != nil {
			return err
		}
		s.Workflow.Confirmed, s.Workflow.Version = true, max(s.Workflow.Version, 1)
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return s.report(r, fmt.Sprintf("The user has confirmed version %d of the workflow.", s.Workflow.Version)), nil
}

// Ask records a question, and words it for the user.
func Ask(r git.Repo, q question.Question) (Report, error) {
	var id string
	s, err := update(r, func(s *state) (err error) {
		if s.stage().Ends != byAnswers {
			return exit.Refused.Errorf("stage %s records no questions. Ask the user directly.\n%s", s.stage(), s.wayOn())
		}
		if q, err = q.Clean(); err != nil {
			return exit.Refused.Errorf("the question was not recorded:\n%w\nThe form is: %s", err, askUsage)
		}
		if q.Leads() {
			return exit.Refused.Errorf("the question was not recorded: its wording recommends an option.\nWord it neutrally. The default says what applies if the user has no preference")
		}
		id = fmt.Sprintf("Q%d", len(s.Questions)+1)
		s.Questions = append(s.Questions, Asked{ID: id, Stage: s.At, Question: q})
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	report := s.report(r, "")
	report.Text = fmt.Sprintf("%s\nPut this to the user, and record their reply: belay flow answer %s \"REPLY\"", q.Markdown(id), id)
	return report, nil
}

// Answer records the user's reply to a question: an option's letter, "default",
// or their own words. The id may be empty if only one question is open.
func Answer(r git.Repo, id, reply string) (Report, error) {
	var asked *Asked
	s, err := update(r, func(s *state) (err error) {
		if open := s.unanswered(); id == "" && len(open) == 1 {
			id = open[0]
		}
		i := slices.IndexFunc(s.Questions, func(q Asked) bool {
			return q.Stage == s.At && (strings.EqualFold(q.ID, id) || q.ID == "Q"+id)
		})
		if i < 0 {
			return exit.Refused.Errorf("the reply was not recorded: it must name a question of this stage.\n%s", s.wayOn())
		}
		if strings.TrimSpace(reply) == "" {
			return exit.Refused.Errorf("the reply is empty. Give an option's letter, `default`, or the user's words")
		}
		asked = &s.Questions[i]
		asked.Answer, err = asked.Resolve(reply)
		return exit.Refused.Wrap(err)
	})
	if err != nil {
		return Report{}, err
	}
	return s.report(r, fmt.Sprintf("%s is answered: %s", asked.ID, asked.Answer)), nil
}

// unanswered returns the ids of the open questions.
func (s *state) unanswered() []string {
	var ids []string
	for _, q := range s.Questions {
		if q.Answer == "" {
			ids = append(ids, q.ID)
		}
	}
	return ids
}

// asked reports whether this stage has put a question.
func (s *state) asked() bool {
	return slices.ContainsFunc(s.Questions, func(q Asked) bool { return q.Stage == s.At })
}
