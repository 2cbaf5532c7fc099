package web

import (
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"belay/internal/secret"
	"belay/internal/text"
)

// A cleaner makes text fit to be shown.
type cleaner func(string) string

// all cleans every exported string of the page. Walking it, rather than naming
// its fields, means that none can be forgotten.
func (c cleaner) all(p *page) { c.walk(reflect.ValueOf(p)) }

func (c cleaner) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 {
			v.SetString(c(v.String()))
		}
	case reflect.Pointer:
		c.walk(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			c.walk(v.Index(i))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				c.walk(field)
			}
		}
	}
}

// forSharing returns a cleaner that also masks secrets, and shortens the
// absolute paths of this machine.
func (s *Source) forSharing() cleaner {
	// Output is cut at its start, which can take the header off a private key.
	keyLine := regexp.MustCompile(`(?m)^([-+ ]?[ \t]*)[A-Za-z0-9+/]{64,}={0,2}$`)
	shorten := s.pathShortener()
	return func(words string) string {
		words = keyLine.ReplaceAllStringFunc(secret.Mask(text.Plain(words)), func(line string) string {
			if strings.ToLower(line) == line || strings.ToUpper(line) == line {
				return line // a checksum
			}
			return keyLine.ReplaceAllString(line, "${1}"+secret.Masked)
		})
		return shorten(words)
	}
}

// pathShortener returns a function that makes paths in the project relative, and
// keeps only the last part of others. It leaves alone what merely looks like a
// path, such as /api/users, and what every machine has, such as /dev/null.
func (s *Source) pathShortener() cleaner {
	type place struct{ dir, short string }
	places := []place{{s.Root, "."}, {s.view.State.Run.Home, "."}}
	for _, ph := range s.File.Phases {
		if h := s.view.Phase(ph.ID); h != nil {
			places = append(places, place{h.Dir, "."})
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		places = append(places, place{home, "~"})
	}
	places = slices.DeleteFunc(places, func(p place) bool { return filepath.Dir(p.dir) == p.dir || p.dir == "" })
	slices.SortFunc(places, func(a, b place) int { return len(b.dir) - len(a.dir) })

	tops := map[string]bool{"home": true, "Users": true}
	entries, _ := os.ReadDir("/")
	for _, e := range entries {
		tops[e.Name()] = !slices.Contains([]string{"bin", "dev", "etc", "proc", "sbin", "sys"}, e.Name())
	}

	// The places come first, since they may hold spaces.
	var starts []string
	for _, p := range places {
		if strings.ContainsAny(p.dir, " \"'`:,;()<>[]") {
			starts = append(starts, regexp.QuoteMeta(p.dir))
		}
	}
	starts = append(starts, `/[^/\s]`, `[A-Za-z]:[\\/]\w`)
	const (
		// A path follows a scheme, the sign of a diff's line, a flag, or anything
		// that cannot be part of a longer path, a variable or a tag.
		before = `(?m)(file://|^[-+]?|\s-[A-Za-z]|[^\w.~/…*}<-])`
		rest   = `[^\s"'\x60:,;()<>\[\]]*`
	)
	pattern := regexp.MustCompile(before + "((?:" + strings.Join(starts, "|") + ")" + rest + ")")

	shorten := func(name string) string {
		for _, p := range places {
			if rest, ok := strings.CutPrefix(name, p.dir); ok && (strings.Trim(rest, ".") == "" || os.IsPathSeparator(rest[0])) {
				return strings.TrimPrefix(p.short+filepath.ToSlash(rest), "./")
			}
		}
		top, rest, _ := strings.Cut(filepath.ToSlash(name)[1:], "/")
		if filepath.VolumeName(name) == "" && (!tops[top] || rest == "" || strings.HasPrefix(name, "/usr/bin/")) {
			return name
		}
		return "…/" + path.Base(rest)
	}
	return func(words string) string {
		if !strings.ContainsAny(words, `/\`) {
			return words
		}
		return pattern.ReplaceAllStringFunc(words, func(match string) string {
			m := pattern.FindStringSubmatch(match)
			return m[1] + shorten(m[2])
		})
	}
}
