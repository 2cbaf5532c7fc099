package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A launch is a request on its way to being a process.
type launch struct {
	Request
	args []string
	// lastWords is that of a proc.Spec.
	lastWords bool
	// folder holds the files of this launch alone.
	folder string
}

// newLaunch puts the running belay on the agent's PATH. It does so through a
// link, because the binary may have another name, or neighbours that must not
// shadow the user's own programs.
func newLaunch(req Request) (*launch, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	scratch := req.Scratch
	if scratch == "" || strings.ContainsRune(scratch, os.PathListSeparator) { // a PATH could not name it
		scratch = os.TempDir()
	}
	if scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	l := &launch{Request: req}
	if l.folder, err = os.MkdirTemp(scratch, "belay-step-"); err != nil {
		return nil, err
	}
	bin, link := l.folder, filepath.Join(l.folder, "belay")
	if runtime.GOOS == "windows" {
		link += ".exe"
	}
	if os.Symlink(self, link) != nil && os.Link(self, link) != nil {
		bin = filepath.Dir(self) // some file systems have no links
	}
	if path := l.getenv("PATH"); path != "" {
		bin += string(os.PathListSeparator) + path
	}
	l.Env = append(slices.Clone(req.Env), "PATH="+bin)
	return l, nil
}

func (l *launch) close() { _ = os.RemoveAll(l.folder) }

func (l *launch) add(args ...string) { l.args = append(l.args, args...) }

// addModel joins the name to its flag, so that it cannot be read as another.
func (l *launch) addModel() {
	if l.Model != "" {
		l.add("--model=" + l.Model)
	}
}

// getenv returns a variable as the agent will see it.
func (l *launch) getenv(name string) string {
	for _, setting := range slices.Backward(l.Env) {
		if key, value, _ := strings.Cut(setting, "="); key == name {
			return value
		}
	}
	return os.Getenv(name)
}

// home returns the agent's home folder, or "".
func (l *launch) home() string {
	if runtime.GOOS == "windows" {
		return l.getenv("USERPROFILE")
	}
	return l.getenv("HOME")
}

// save writes a file that lasts as long as the step, and returns its path.
func (l *launch) save(name string, data []byte) (string, error) {
	path := filepath.Join(l.folder, name)
	return path, os.WriteFile(path, data, 0o600)
}

// file returns the path from Dir, with slashes, of the file an interview edits.
func (l *launch) file() string {
	if rel, err := filepath.Rel(l.Dir, l.File); err == nil && filepath.IsAbs(l.File) {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(filepath.Clean(l.File))
}

// mayBrowse reports whether the tools that use the web are allowed outright.
func (l *launch) mayBrowse() bool { return l.Network || l.Access == Interview }

// quote returns s as a string of both JSON and TOML.
func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

// deniedCommands returns the commands that an agent's own rules refuse. That is
// a first line only, which `git -C . commit` gets past.
func deniedCommands() []string { return []string{"git commit", "git push"} }
