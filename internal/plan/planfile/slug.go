package planfile

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const maxSlug = 64

// ValidSlug reports whether s is lower-case letters, digits and inner hyphens,
// and so is safe as the name of a file and of a branch.
func ValidSlug(s string) bool {
	return s != "" && len(s) <= maxSlug && s[0] != '-' && s[len(s)-1] != '-' &&
		!strings.ContainsFunc(s, func(r rune) bool { return r != '-' && !inSlug(r) })
}

func inSlug(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }

// slugOf returns the slug of the plan at a path: the file's name, or its
// folder's where every plan of its kind has the same name.
func slugOf(root, path string) string {
	base, dir := strings.ToLower(filepath.Base(path)), filepath.Dir(path)
	base = strings.TrimSuffix(base, filepath.Ext(base))
	generic := slices.Contains([]string{"tasks", "plan", "index", "readme", "todo"}, base)
	if folder := strings.ToLower(filepath.Base(dir)); generic && name(root, dir) != "." && folder != "docs" && folder != "plans" {
		base = folder
	}
	base = strings.TrimSuffix(strings.TrimSuffix(base, "_plan"), ".plan")
	if ValidSlug(base) {
		return base
	}
	slug := strings.Join(strings.FieldsFunc(base, func(r rune) bool { return !inSlug(r) }), "-")
	if slug == "" {
		// Names in other scripts must not all share one branch.
		return fmt.Sprintf("plan-%.3x", sha256.Sum256([]byte(base)))
	}
	return strings.TrimRight(slug[:min(len(slug), maxSlug)], "-")
}
