package install

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

func TestInsertFollowsTheFilesLayout(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "{\n  \"t\": {\n    \"belay\": 1\n  }\n}\n",
		`{"a": 1}`:                    `{"a": 1, "t": {"belay":1}}`,
		"{\n\t\"t\": {}\n}":           "{\n\t\"t\": {\n\t\t\"belay\": 1\n\t}\n}",
		"{\"t\": {\n \"a\": 0 //\n}}": "{\"t\": {\n \"a\": 0, //\n \"belay\": 1\n}}",
		"{\"t\": {\n \"a\": 0,\n}}":   "{\"t\": {\n \"a\": 0,\n \"belay\": 1,\n}}",
		`{"t": {}, "t": {"a": 0}}`:    `{"t": {}, "t": {"a": 0, "belay": 1}}`,
	} {
		got, err := jsonServer{table: "t", entry: "1"}.add([]byte(before))
		if err != nil || string(got) != want {
			t.Errorf("%q became %q (%v), want %q", before, got, err, want)
		}
	}
}

// untidy draws settings with comments and white space wherever they may be.
func untidy(t *rapid.T) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", "", " ", "\n", "\n  ", " \r\n\t", " // note, }\n", "/* note */"}).Draw(t, "gap")
	}
	list := func(brackets string, items ...string) string {
		var kept []string
		for _, item := range items {
			if rapid.Bool().Draw(t, "keep") {
				kept = append(kept, gap()+item+gap())
			}
		}
		if len(kept) > 0 && rapid.Bool().Draw(t, "trailing comma") {
			kept = append(kept, "")
		}
		return brackets[:1] + strings.Join(kept, ",") + gap() + brackets[1:]
	}
	hooks := list("{}", `"BeforeTool":`+gap()+list("[]", `{"hooks": [{"command": "mine"}]}`, "1"), `"AfterTool": []`)
	return gap() + list("{}", `"hooks":`+hooks, `"a":`+gap()+`"}"`, `"mcpServers":`+list("{}", `"x": {}`)) + gap()
}

func meaning(t *rapid.T, text []byte) (settings struct {
	A          string
	Hooks      map[string][]json.RawMessage
	MCPServers map[string]json.RawMessage
},
) {
	value, err := hujson.Parse(text)
	if err == nil {
		value = value.Clone()
		value.Minimize()
		err = json.Unmarshal(value.Pack(), &settings)
	}
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return settings
}

func TestMergingKeepsEverythingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := []byte(untidy(t))
		c := Change{parts: []part{geminiHooks(), stdioServer()}}
		after := before
		for _, p := range c.parts {
			var err error
			if after, err = p.add(after); err != nil {
				t.Fatal(err)
			}
		}
		rest := string(after)
		for _, b := range before {
			var found bool
			if _, rest, found = strings.Cut(rest, string(b)); !found {
				t.Fatalf("bytes were lost or moved: %s", after)
			}
		}
		was, is := meaning(t, before), meaning(t, after)
		gates := is.Hooks["BeforeTool"]
		if is.A != was.A || len(is.MCPServers) != len(was.MCPServers)+1 || len(gates) != len(was.Hooks["BeforeTool"])+1 {
			t.Fatalf("merged into %s", after)
		}

		removed := c.without(after)
		if strings.Contains(string(removed), "belay") || strings.Count(string(removed), "note") != strings.Count(string(before), "note") {
			t.Fatalf("removal left %s", removed)
		}
		if len(was.Hooks["BeforeTool"]) > 0 && !reflect.DeepEqual(meaning(t, removed).Hooks, was.Hooks) {
			t.Fatalf("removal changed the user's hooks: %s", removed)
		}
		if got := mendOf(removed, before).apply(removed); string(got) != string(before) {
			t.Fatalf("restored %q", got)
		}
	})
}
