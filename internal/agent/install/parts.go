package install

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"

	"belay/skills"
)

// A part is what belay puts into one file. Both methods take the file's text
// and return it changed, or as it was if there is nothing to do. A nil text
// stands for no file.
type part interface {
	add(text []byte) ([]byte, error)
	remove(text []byte) ([]byte, error)
}

// A theirsError reports that what stands in the place of a part is not for
// this belay to change.
type theirsError string

func (e theirsError) Error() string { return string(e) }

const (
	errTheirFile   = theirsError("it is not belay's; to have belay's, move it away and run belay init")
	errTheirServer = theirsError(`its MCP entry "belay" is your own`)
)

// An ownFile is a whole file of belay's, known by the version that it names.
type ownFile string

func (f ownFile) add(text []byte) ([]byte, error) {
	switch theirs := skills.Version(text); {
	case text == nil:
		return []byte(f), nil
	case theirs == "":
		return nil, errTheirFile
	case semver.Compare("v"+theirs, "v"+skills.Release()) > 0:
		return nil, theirsError(fmt.Sprintf("it is from belay %s, which is newer than this one", theirs))
	}
	return []byte(withLineEnds(string(f), text)), nil
}

func (ownFile) remove(text []byte) ([]byte, error) {
	if skills.Version(text) == "" {
		return text, nil
	}
	return nil, nil
}

// withLineEnds gives s the line ends of the file that it goes into.
func withLineEnds(s string, file []byte) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if bytes.Contains(file, []byte("\r\n")) {
		return strings.ReplaceAll(s, "\n", "\r\n")
	}
	return s
}

// A jsonServer is the entry "belay" in a JSON table of MCP servers.
type jsonServer struct{ table, entry string }

func (s jsonServer) add(text []byte) ([]byte, error) {
	return editJSON(text, func(d *document) error {
		if d.root.member(s.table).member("belay") != nil {
			return nil
		}
		return d.insert([]string{s.table, "belay"}, s.entry)
	})
}

func (s jsonServer) remove(text []byte) ([]byte, error) {
	return editJSON(text, func(d *document) error {
		found := d.root.member(s.table).member("belay")
		if found == nil {
			return nil
		}
		if !found.equals(s.entry) {
			return errTheirServer
		}
		d.delete(found)
		return nil
	})
}

// opencodeServer is the MCP entry in opencode.json.
type opencodeServer struct{ jsonServer }

// opencodeBlank starts a new file. OpenCode writes this line into one that lacks
// it, which would be a change in the work tree that nobody made.
const opencodeBlank = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"

func (s opencodeServer) add(text []byte) ([]byte, error) {
	if text == nil {
		text = []byte(opencodeBlank)
	}
	return s.jsonServer.add(text)
}

func (s opencodeServer) remove(text []byte) ([]byte, error) {
	left, err := s.jsonServer.remove(text)
	if !same(left, text) && string(left) == withLineEnds(opencodeBlank, text) {
		return nil, err
	}
	return left, err
}

// codexServer is the MCP entry in Codex's config.toml.
type codexServer struct{}

// codexTable approves the server's tools, since Codex otherwise fails them
// wherever it cannot ask. Codex passes a server only the variables named here.
const codexTable = `[mcp_servers.belay]
command = "belay"
args = ["mcp"]
default_tools_approval_mode = "approve"
env_vars = ["BELAY_STEP", "BELAY_PHASE", "BELAY_PLAN", "CODEX_HOME"]
`

func (codexServer) add(text []byte) ([]byte, error) {
	if entry, err := codexEntry(text); entry != nil || err != nil {
		return text, err
	}
	table := codexTable
	if len(text) > 0 {
		table = "\n" + table
	}
	text = append(bytes.Clone(text), withLineEnds(table, text)...)
	if _, err := codexEntry(text); err != nil {
		return nil, errors.New("mcp_servers is an inline table, to which no table can be added")
	}
	return text, nil
}

func (codexServer) remove(text []byte) ([]byte, error) {
	entry, err := codexEntry(text)
	if entry == nil {
		return text, err
	}
	ours, _ := codexEntry([]byte(codexTable))
	before, after, found := bytes.Cut(text, []byte(withLineEnds(codexTable, text)))
	if !found || !reflect.DeepEqual(entry, ours) {
		return nil, errTheirServer
	}
	if len(after) == 0 {
		before = bytes.TrimSuffix(before, []byte(withLineEnds("\n", text)))
	}
	return append([]byte(nil), append(bytes.Clone(before), after...)...), nil
}

// codexEntry returns the server "belay" of a config.toml, or nil. Its keys are
// Codex's to define.
func codexEntry(text []byte) (map[string]any, error) {
	var config struct {
		Servers struct {
			Belay map[string]any `toml:"belay"`
		} `toml:"mcp_servers"`
	}
	err := toml.Unmarshal(bytes.TrimPrefix(text, []byte(bom)), &config)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %w", err)
	}
	return config.Servers.Belay, nil
}
