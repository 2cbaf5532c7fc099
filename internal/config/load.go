package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/internal/exit"
)

// maxSize bounds a settings file.
const maxSize = 1 << 20

// Load returns the defaults, under the user's file, under the project's. Root
// is "" outside a project. Any fault in a file is an [exit.Refused] error that
// names its line.
func Load(root string) (Settings, error) {
	var dirs []string
	if dir, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(dir, "belay"))
	}
	if root != "" {
		dirs = append(dirs, root)
	}
	s := Default()
	for _, dir := range dirs {
		if err := s.loadDir(dir); err != nil {
			return Settings{}, exit.Refused.Wrap(err)
		}
	}
	return s, nil
}

func (s *Settings) loadDir(dir string) error {
	path := filepath.Join(dir, FileName)
	for _, name := range []string{"belay.yml", ".belay.yaml", ".belay.yml"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s would not be read: settings go in %s.\nMove them there, and remove %s", filepath.Join(dir, name), path, name)
		}
	}
	data, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the settings: %w", err)
	}
	return file{path, data}.layOver(s)
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	return data, err
}

// A file is one file of settings.
type file struct {
	path string
	data []byte
}

func (f file) errorf(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.path, at.Line, fmt.Errorf(format, args...))
}

// layOver sets in s, which is valid, each setting that the file names.
func (f file) layOver(s *Settings) error {
	pairs, err := f.pairs()
	if err != nil {
		return err
	}
	seen := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		key, value := pairs[i], resolve(pairs[i+1])
		name := key.Value
		field, ok := s.field(name)
		switch {
		case !ok:
			return f.errorf(key, "unknown setting %q. %s", name, suggest(name))
		case seen[name] != 0:
			return f.errorf(key, "%s is set on line %d already. Keep one of the two", name, seen[name])
		case value.Kind == yaml.ScalarNode && value.Value == "" && value.Style == 0:
			continue
		}
		seen[name] = key.Line
		if err := f.set(name, field, value); err != nil {
			return err
		}
		s.Agent, s.Review = strings.ToLower(s.Agent), strings.ToLower(s.Review)
		if err := s.Validate(); err != nil {
			return f.errorf(key, "%w", err)
		}
	}
	// The two name one choice, so either replaces both of a lower file.
	switch agent, cmd := seen["agent"] != 0 && s.Agent != "", seen["agent_cmd"] != 0 && s.AgentCmd != ""; {
	case agent && cmd:
		return fmt.Errorf("%s:%d: agent and agent_cmd each name the agent. Keep one of the two", f.path, max(seen["agent"], seen["agent_cmd"]))
	case agent:
		s.AgentCmd = ""
	case cmd:
		s.Agent = ""
	}
	return nil
}

// pairs returns the file's keys and values, in turn.
func (f file) pairs() ([]*yaml.Node, error) {
	var pairs []*yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(f.data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			why := strings.TrimPrefix(err.Error(), "yaml: ")
			if !strings.HasPrefix(why, "line ") {
				why = "line 1: " + why
			}
			return nil, fmt.Errorf("%s:%s.\nThis is not YAML. Indent with spaces, and put quotes around a command that holds \": \" or starts with a sign", f.path, strings.TrimPrefix(why, "line "))
		}
		switch top := doc.Content[0]; {
		case top.Kind == yaml.MappingNode:
			pairs = append(pairs, top.Content...)
		case top.Tag != "!!null":
			return nil, f.errorf(top, "settings are lines of `name: value`, with a space after the colon, such as `attempts: 3`")
		}
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// field returns the field of s that has this name in a file.
func (s *Settings) field(name string) (reflect.Value, bool) {
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		if field.Tag.Get("yaml") == name {
			return value, true
		}
	}
	return reflect.Value{}, false
}

// names returns the name of every setting.
func names() []string {
	var names []string
	for field := range reflect.TypeFor[Settings]().Fields() {
		names = append(names, field.Tag.Get("yaml"))
	}
	return names
}

// suggest says what to write in place of an unknown name.
func suggest(unknown string) string {
	best, least := "", max(2, len(unknown)/3)+1
	for _, name := range names() {
		d := distance(strings.ToLower(unknown[:min(len(unknown), 64)]), name)
		if d > 2 && len(unknown) > 3 && (strings.Contains(name, unknown) || strings.Contains(unknown, name)) {
			d = 2
		}
		if d < least && d < len(name) {
			best, least = name, d
		}
	}
	if best == "" {
		return "The settings are: " + strings.Join(names(), ", ")
	}
	return fmt.Sprintf("Did you mean %q?", best)
}

// distance counts the edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
