package flow

import (
	"path/filepath"
	"runtime"
	"strings"
)

// splitExisting cuts a path where it stops existing. The first part is free of
// symbolic links.
func splitExisting(path string) (existing, rest string) {
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved, rest
		}
		parent := filepath.Dir(path)
		if parent == path {
			return path, rest
		}
		path, rest = parent, filepath.Join(filepath.Base(path), rest)
	}
}

// maxPath is the longest path that any system opens.
const maxPath = 4096

// realPath returns the file that writing to path would change.
func realPath(path string) string {
	if len(path) > maxPath {
		return path
	}
	existing, rest := splitExisting(path)
	return filepath.Join(existing, rest)
}

// fold evens out letter case where file systems commonly ignore it.
func fold(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(fold(path), fold(dir))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// matches reports whether a shell would take the pattern to name path.
func matches(pattern, path string) bool {
	pattern, path = fold(pattern), fold(path)
	if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
		return false
	}
	ok, _ := filepath.Match(pattern, path)
	return ok || pattern == path
}
