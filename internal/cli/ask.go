package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/exit"
	"belay/internal/interview"
	"belay/internal/question"
)

func askCommand() *cobra.Command {
	var flags questionFlags
	cmd := &cobra.Command{
		Use:     "ask TITLE",
		GroupID: groupAgent,
		Short:   "Put a question to the user, in an interview",
		Long: `Leaves one question for the user of the belay plan that started this agent.
The default is the answer that the agent recommends.`,
		Example: "  belay ask" + questionExample,
		RunE:    flags.leave,
	}
	flags.add(cmd)
	return cmd
}

// leave hands the question to the interview.
func (f *questionFlags) leave(cmd *cobra.Command, title []string) error {
	q, err := f.question(title)
	if err != nil {
		return err
	}
	if err := interview.Ask(q); err != nil {
		return err
	}
	return say(cmd, "The question is recorded. Save the plan and end your turn; the next turn finds the answer in it.")
}

// questionFlags are the parts of a question, as `ask` and `flow ask` take them.
type questionFlags struct {
	question.Question
	labels, pros, cons []string
}

const questionExample = ` "Where are the settings kept?" \
    --context "There is no settings file yet, and two commands will need one." \
    --option "In a file" --pros "Easy to review" --cons "One more file" \
    --option "In the environment" --pros "Nothing to parse" --cons "Hard to list" \
    --default A`

func (f *questionFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.Context, "context", "", "a sentence or two on why the choice matters")
	flags.StringArrayVar(&f.labels, "option", nil, "a choice; give two to four, which are lettered A to D")
	flags.StringArrayVar(&f.pros, "pros", nil, "what speaks for the option; one for each")
	flags.StringArrayVar(&f.cons, "cons", nil, "what speaks against the option; one for each")
	flags.StringVar(&f.Default, "default", "", "the letter that applies if the user has no preference; with --plain, the answer")
	flags.BoolVar(&f.Plain, "plain", false, "a yes-or-no or factual question, which has no options")
}

// question puts the flags together under a title.
func (f *questionFlags) question(title []string) (question.Question, error) {
	if len(f.pros) != len(f.labels) || len(f.cons) != len(f.labels) {
		return question.Question{}, exit.Refused.Errorf("the question was not recorded: each --option needs one --pros and one --cons")
	}
	q := f.Question
	q.Title = strings.Join(title, " ")
	for i, label := range f.labels {
		q.Options = append(q.Options, question.Option{Label: label, Pros: f.pros[i], Cons: f.cons[i]})
	}
	return q, nil
}
