package verify

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// inside returns the slash path from root of a file that exists, and whether it
// lies within root once links are followed. A relative name starts at root.
func inside(root, name string) (string, bool) {
	root, err := filepath.Abs(root)
	if err != nil {
		return "", false
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	root, rootErr := filepath.EvalSymlinks(root)
	name, nameErr := filepath.EvalSymlinks(name)
	rel, err := filepath.Rel(root, name)
	return filepath.ToSlash(rel), rootErr == nil && nameErr == nil && err == nil && filepath.IsLocal(rel)
}

// relative returns the way from one folder to a path.
func relative(from, to string) string {
	rel, _ := filepath.Rel(from, to) // Both start at the root, so there is a way.
	return filepath.ToSlash(rel)
}

// readHead returns the start of a regular file, or "" if it cannot be read.
func readHead(name string, limit int64) string {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	data := make([]byte, min(limit, info.Size()))
	n, _ := io.ReadFull(f, data)
	return string(data[:n])
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func withoutBOM(s string) string { return strings.TrimPrefix(s, "\uFEFF") }

// matchesAny reports whether one of a workspace's patterns matches name, and
// none that starts with "!" does.
func matchesAny(patterns []string, name string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matchParts(strings.Split(path.Clean(pattern), "/"), strings.Split(name, "/")) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

// matchParts is [path.Match] with "**" for any number of folders.
func matchParts(pattern, name []string) bool {
	switch {
	case len(pattern) == 0:
		return len(name) == 0
	case pattern[0] == "**":
		return matchParts(pattern[1:], name) || len(name) > 0 && matchParts(pattern, name[1:])
	case len(name) == 0:
		return false
	}
	ok, _ := path.Match(pattern[0], name[0])
	return ok && matchParts(pattern[1:], name[1:])
}

// quote returns s as one word of a shell line.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// notOption keeps a relative path from being read as an option.
func notOption(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func oneOf(s string, options ...string) bool { return slices.Contains(options, s) }
