package skills_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"belay/internal/cli"
	"belay/internal/plan/planfile"
	"belay/skills"
)

func TestSkillsNameRealCommands(t *testing.T) {
	// This is a prompt, which the hook reads.
	const confirm = "belay confirm"
	spans := regexp.MustCompile("`((?:belay |--)[^`]+)`")
	for _, skill := range skills.All() {
		var cmd *cobra.Command
		for _, span := range spans.FindAllStringSubmatch(string(skill.Text), -1) {
			if span[1] == confirm {
				continue
			}
			// A flag on its own belongs to the command named last.
			words := strings.Fields(span[1])
			if words[0] == "belay" {
				var rest []string
				cmd, rest, _ = cli.Root().Find(words[1:])
				if !cmd.HasParent() || cmd.HasSubCommands() && len(rest) > 0 {
					t.Errorf("%s: there is no command %s", skill.Name, span[0])
					continue
				}
			}
			for _, word := range words {
				if name, ok := strings.CutPrefix(word, "--"); ok && cmd.Flag(name) == nil {
					t.Errorf("%s: %s has no flag %s", skill.Name, cmd.CommandPath(), word)
				}
			}
		}
		if cmd == nil {
			t.Errorf("%s names no command", skill.Name)
		}
	}
}

func TestSamplePlanIsValid(t *testing.T) {
	skill, err := os.ReadFile("belay-plan/SKILL.md")
	if err != nil {
		t.Fatal(err)
	}
	_, sample, _ := strings.Cut(string(skill), "```markdown\n")
	sample, _, _ = strings.Cut(sample, "```")
	root := t.TempDir()
	file, err := planfile.Read(root, filepath.Join(root, "sample.md"), func(string) ([]byte, error) { return []byte(sample), nil })
	if err != nil {
		t.Fatal(err)
	}
	if findings := file.Lint(true); len(findings) > 0 || len(file.Phases) != 1 || len(file.Phases[0].Checks) != 1 {
		t.Errorf("findings: %+v, phases: %+v", findings, file.Phases)
	}
}
