// Package skills holds the SKILL.md files that put belay's workflows into an
// agent. The same files are the skills of the Claude Code plugin.
//
// A skill is thin: it announces its version, calls belay, and says only what
// code cannot enforce.
package skills

import (
	"bytes"
	"embed"
	"io/fs"
	"path"
)

// FileName is the name of a skill's file, in a folder named for the skill.
const FileName = "SKILL.md"

//go:embed */SKILL.md
var files embed.FS

// A Skill is one embedded skill.
type Skill struct {
	Name string
	Text []byte
}

// All returns the skills, by name.
func All() []Skill {
	// Reading what was embedded cannot fail.
	folders, _ := fs.ReadDir(files, ".")
	all := make([]Skill, len(folders))
	for i, folder := range folders {
		text, _ := files.ReadFile(path.Join(folder.Name(), FileName))
		all[i] = Skill{Name: folder.Name(), Text: text}
	}
	return all
}

// Release returns the version of the embedded skills. Unlike the program's, it
// is the same in every build of one source.
func Release() string { return Version(All()[0].Text) }

// Version returns the release of belay that wrote text, or "" if the text is
// not belay's.
func Version(text []byte) string {
	_, rest, _ := bytes.Cut(text, []byte(" belay-version:"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(bytes.Trim(line, " \"'\r"))
}
