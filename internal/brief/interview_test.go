package brief

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/plan"
	"belay/internal/plan/planfile"
)

func TestTheInterviewShowsAPlanThatPassesLint(t *testing.T) {
	for _, format := range []plan.Format{plan.Checklist, plan.Table, plan.Blocks} {
		words, err := Interview{PlanPath: "p.md", Format: format}.Write()
		if err != nil {
			t.Fatal(err)
		}
		_, sample, _ := strings.Cut(words, "```markdown\n")
		sample, _, _ = strings.Cut(sample, "```")
		root := t.TempDir()
		file, err := planfile.Read(root, "p.md", func(path string) ([]byte, error) {
			if path != filepath.Join(root, "p.md") {
				return nil, fs.ErrNotExist
			}
			return []byte(sample), nil
		})
		if err != nil {
			t.Errorf("%s: %v", format, err)
			continue
		}
		phase := file.Phases[0]
		if findings := file.Lint(true); len(findings) > 0 || file.Format != format || len(phase.Checks) != 1 || len(phase.Criteria) != 1 || !phase.DependenciesNamed {
			t.Errorf("%s: read as %s, with %v and the phase %+v", format, file.Format, findings, phase)
		}
	}
}

func TestTheLastTurnOfAnInterviewAsksNothing(t *testing.T) {
	words, err := Interview{PlanPath: "p.md", Format: plan.Checklist, Finishing: true, Finished: []string{"1", "2"}, Faults: []string{"p.md:3: bad"}}.Write()
	if err != nil || strings.Contains(words, "belay ask") || !strings.Contains(words, "as they are: 1, 2.") || !strings.Contains(words, "- p.md:3: bad") {
		t.Errorf("got %v\n%s", err, words)
	}
}
