//go:build unix

package mcp_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"

	"belay/internal/version"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// TestTranscripts plays each archive in testdata. Its files are the project, and
// its comment is a transcript, in which a line is one of these:
//
//	# comment
//	> TOOL ARGUMENTS   call a tool, and show the reply
//	>> TOOL ARGUMENTS  the same, but of a task show only the header
//	$ SHELL LINE       run it in the project, and show what it prints
//	| text             what came of the line above; "!" marks a tool's error
//
// In arguments, TOKEN stands for the last confirmation token.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			project := files{}
			for _, f := range archive.Files {
				project[f.Name] = string(f.Data)
			}
			archive.Comment = []byte(newWorld(t, project).connect().play(string(archive.Comment)))
			golden(t, path, txtar.Format(archive))
		})
	}
}

func golden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if d := diff.Diff("want", want, "got", got); err != nil || d != nil {
		t.Errorf("%s: %v\n%s", path, err, d)
	}
}

var (
	token      = regexp.MustCompile(`\b[A-Z2-7]{26}\b`)
	changeable = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ][\d:.]+(Z| [AP]M)?|\b[0-9a-f]{12}\b`)
	headerLine = regexp.MustCompile(`(?m)^([A-Z -]+ \[\d+/\d+\]|FINAL REVIEW:|Your last answer|taskId:).*`)
)

// play returns the transcript with the replies as they are now.
func (c *client) play(transcript string) string {
	var b strings.Builder
	lastToken := ""
	for line := range strings.Lines(transcript) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		reply, failed := "", false
		switch verb {
		case "|", "!":
			continue
		case "$":
			reply = c.sh(rest)
		case ">", ">>":
			tool, arguments, _ := strings.Cut(rest, " ")
			var in args
			if err := json.Unmarshal([]byte(strings.ReplaceAll(cmp.Or(arguments, "{}"), "TOKEN", lastToken)), &in); err != nil {
				c.Fatalf("%s: %v", line, err)
			}
			reply, failed = c.try(tool, in)
			lastToken = cmp.Or(token.FindString(reply), lastToken)
			if verb == ">>" && strings.Contains(reply, "\ntaskId: ") {
				reply = strings.Join(headerLine.FindAllString(reply, -1), "\n")
			}
		}
		b.WriteString(line)
		reply = strings.NewReplacer(c.root, "ROOT", filepath.Dir(c.root), "ROOT/..", version.Version, "VERSION").Replace(reply)
		for said := range strings.Lines(changeable.ReplaceAllString(token.ReplaceAllString(reply, "TOKEN"), "…")) {
			fmt.Fprintln(&b, strings.TrimSpace(map[bool]string{false: "| ", true: "! "}[failed]+said))
		}
	}
	return b.String()
}

func TestToolsAsListed(t *testing.T) {
	t.Parallel()
	listed, err := newWorld(t, nil).connect().session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, tool := range listed.Tools {
		schema, _ := json.Marshal(tool.InputSchema)
		hints, _ := json.Marshal(tool.Annotations)
		fmt.Fprintf(&b, "%s: %s\n\t%s\n\t%s\n", tool.Name, tool.Description, schema, hints)
	}
	golden(t, "testdata/tools.golden", []byte(b.String()))
}
