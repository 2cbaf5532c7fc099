package skills_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"belay/internal/version"
	"belay/skills"
)

func TestSkillsNameAndAnnounceThemselves(t *testing.T) {
	var names []string
	for _, skill := range skills.All() {
		names = append(names, skill.Name)
		front, body, _ := strings.Cut(string(skill.Text), "\n---\n")
		var head struct{ Name, Description string }
		if err := yaml.Unmarshal([]byte(front), &head); err != nil || head.Name != skill.Name || head.Description == "" {
			t.Errorf("%s: front matter is %+v (%v)", skill.Name, head, err)
		}
		if got := skills.Version(skill.Text); got != version.Version {
			t.Errorf("%s: version is %q, want %q", skill.Name, got, version.Version)
		}
		if want := fmt.Sprintf("First print: `%s v%s`", skill.Name, version.Version); !strings.Contains(body, want) {
			t.Errorf("%s lacks: %s", skill.Name, want)
		}
	}
	if want := []string{"belay-autobuild", "belay-implement", "belay-plan", "cvm-plan-execute", "forge", "phase"}; !slices.Equal(names, want) {
		t.Errorf("skills are %q, want %q", names, want)
	}
}
