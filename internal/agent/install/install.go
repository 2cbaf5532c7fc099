// Package install puts belay's skills, hook and MCP entry into the files that
// agents read, and takes them out again. Whatever else those files hold stays
// byte for byte.
package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/atomicfile"
	"belay/internal/git"
	"belay/skills"
)

// A Scope is where belay is installed: in one project, or for all of a user's.
type Scope struct {
	// dir is the project's root, or the user's home.
	dir     string
	user    bool
	receipt string
}

// Project returns the scope of a repository. Its files can be committed: they
// name no path of this machine.
func Project(repo git.Repo) Scope {
	return Scope{dir: repo.Root, receipt: filepath.Join(repo.StateDir(), "init.json")}
}

// User returns the scope of all the user's projects.
func User() (Scope, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Scope{}, err
	}
	cache, err := os.UserCacheDir()
	return Scope{dir: home, user: true, receipt: filepath.Join(cache, "belay", "init.json")}, err
}

// Trust returns the step without which the agent skips the hook, or "".
func (s Scope) Trust(agent string) string { return s.layout(agent).trust }

// A Kind is one of the three things that belay installs.
type Kind string

// The kinds.
const (
	Skill  Kind = "skill"
	Hook   Kind = "hook"
	Server Kind = "MCP entry"
)

// An Action is what becomes of a file.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged"
	Created   Action = "created"
	Updated   Action = "updated"
	Deleted   Action = "deleted"
	// Kept is for a file in which the user's own stands in the place of belay's.
	Kept Action = "kept"
	// Failed is for a file that cannot be read, parsed or written.
	Failed Action = "failed"
)

// A Change is what becomes of one file.
type Change struct {
	// Name is the path to show: from the project's root, or else absolute.
	Name   string `json:"path"`
	Holds  []Kind `json:"holds"`
	Action Action `json:"action"`
	// Reason is why the file was kept, or failed.
	Reason string `json:"reason,omitempty"`
	// Before and After are the file's text, or nil for no file.
	Before []byte `json:"-"`
	After  []byte `json:"-"`

	path  string
	parts []part
}

// Writes reports whether the file is to be different.
func (c Change) Writes() bool { return !same(c.Before, c.After) }

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// Add returns the changes that install belay for the agents, which must be
// among [Agents]. It writes nothing.
func (s Scope) Add(agents ...string) []Change {
	changes := s.files(agents)
	for i := range changes {
		changes[i].edit(part.add)
	}
	return changes
}

// Remove returns the changes that take belay out again. It writes nothing.
// Skills stay while another agent that reads them has the hook.
func (s Scope) Remove(agents ...string) []Change {
	changes := s.files(agents)
	for _, other := range Agents() {
		if !slices.Contains(agents, other) && s.Survey(other).Hooked {
			folder := s.layout(other).skills
			changes = slices.DeleteFunc(changes, func(c Change) bool { return filepath.Dir(filepath.Dir(c.path)) == folder })
		}
	}
	mends := readReceipt(s.receipt)
	for i := range changes {
		c := &changes[i]
		if c.edit(part.remove); c.Writes() && c.Action != Kept {
			c.settle(mends[c.path].apply(c.After))
		}
	}
	return changes
}

// files lists the files of the agents, each once.
func (s Scope) files(agents []string) []Change {
	var changes []Change
	want := func(kind Kind, t target) {
		i := slices.IndexFunc(changes, func(c Change) bool { return c.path == t.path })
		if i < 0 {
			i, changes = len(changes), append(changes, Change{Name: s.name(t.path), path: t.path})
		}
		if c := &changes[i]; !slices.Contains(c.Holds, kind) {
			c.Holds, c.parts = append(c.Holds, kind), append(c.parts, t.part)
		}
	}
	for _, agent := range agents {
		l := s.layout(agent)
		for _, t := range l.skillFiles() {
			want(Skill, t)
		}
		want(Hook, l.hook)
		want(Server, l.server)
	}
	return changes
}

func (l layout) skillFiles() []target {
	var all []target
	for _, skill := range skills.All() {
		all = append(all, target{filepath.Join(l.skills, skill.Name, skills.FileName), ownFile(skill.Text)})
	}
	return all
}

func (s Scope) name(path string) string {
	if rel, err := filepath.Rel(s.dir, path); err == nil && !s.user {
		return filepath.ToSlash(rel)
	}
	return path
}

// edit reads the file, and works out what op makes of it.
func (c *Change) edit(op func(part, []byte) ([]byte, error)) {
	text, err := readFile(c.path)
	if err != nil {
		c.fail(err)
		return
	}
	c.Before = text
	for _, p := range c.parts {
		next, err := op(p, text)
		if _, theirs := errors.AsType[theirsError](err); theirs {
			c.Reason = err.Error()
			continue
		} else if err != nil {
			c.fail(err)
			return
		}
		text = next
	}
	c.settle(text)
}

func (c *Change) settle(after []byte) {
	switch c.After = after; {
	case c.Reason != "":
		c.Action = Kept
	case !c.Writes():
		c.Action = Unchanged
	case c.Before == nil:
		c.Action = Created
	case c.After == nil:
		c.Action = Deleted
	default:
		c.Action = Updated
	}
}

func (c *Change) fail(err error) {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	c.Action, c.Reason, c.After = Failed, err.Error(), c.Before
}

// Apply makes the changes. One that cannot be made becomes [Failed], and does
// not stop the others.
func (s Scope) Apply(changes []Change) error {
	mends := readReceipt(s.receipt)
	for i := range changes {
		c := &changes[i]
		if !c.Writes() {
			continue
		}
		if err := s.write(c); err != nil {
			c.fail(err)
			continue
		}
		// A file that held belay before this change has its mend already.
		switch removed := c.without(c.After); {
		case same(removed, c.After):
			delete(mends, c.path)
		case same(c.without(c.Before), c.Before) && !same(removed, c.Before):
			mends[c.path] = mendOf(removed, c.Before)
		}
	}
	return mends.write(s.receipt)
}

// without returns text less all that is belay's.
func (c *Change) without(text []byte) []byte {
	for _, p := range c.parts {
		if next, err := p.remove(text); err == nil {
			text = next
		}
	}
	return text
}

func (s Scope) write(c *Change) error {
	if c.After != nil {
		perm := fs.FileMode(0o644)
		if s.user {
			perm = 0o600 // Agents keep tokens in these files.
		}
		return atomicfile.WriteDurable(c.path, c.After, perm)
	}
	if err := removeFile(c.path); err != nil {
		return err
	}
	// Folders go once they are empty. Of the user's, only a skill's own may:
	// an agent can fail to start without its home.
	for dir := filepath.Dir(c.path); dir != s.dir; dir = filepath.Dir(dir) {
		if s.user && (c.Holds[0] != Skill || dir != filepath.Dir(c.path)) {
			break
		}
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// readFile returns nil only if there is no file.
func readFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
