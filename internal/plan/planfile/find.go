package planfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/text"
)

// A Query is what is known of the plan that the user means.
type Query struct {
	// Arg is the PLAN argument: a path, a slug or nothing.
	Arg string
	// Dir is the current directory, and Root that of the project.
	Dir, Root string
	// UnderWay is the path of the plan under way on this branch, and Last that
	// of the last one run. Each may be empty, or relative to Root.
	UnderWay, Last string
	// Load, if set, takes the place of [Load], so that the caller need not parse
	// the plan that is found a second time.
	Load func(root, path string) (*File, error)
}

// tie is how close two changes must be for neither to count as the later: a
// checkout writes all its files at about the same time.
const tie = 2 * time.Second

// Find returns the absolute path of the plan that a query means.
func Find(q Query) (string, error) {
	q.Root = cmp.Or(q.Root, q.Dir)
	switch {
	case q.Arg == "":
		return q.unnamed()
	case strings.ContainsAny(q.Arg, "/"+string(filepath.Separator)) || strings.EqualFold(filepath.Ext(q.Arg), ".md"):
		path := resolve(q.Dir, q.Arg)
		if !isFile(path) {
			return "", q.refuse("there is no plan file at "+text.Line(q.Arg)+".", Candidates(q.Dir, q.Root))
		}
		return path, nil
	case ValidSlug(q.Arg):
		return q.bySlug()
	default:
		return "", exit.Refused.Errorf("%q is neither a path nor a slug. A path has a / or ends in .md; "+
			"a slug is up to %d lower-case letters, digits and inner hyphens", q.Arg, maxSlug)
	}
}

func (q Query) bySlug() (string, error) {
	places := []string{q.Arg + ".md", "docs/" + q.Arg + "_plan.md", "docs/plans/" + q.Arg + ".md"}
	var found []string
	for _, place := range places {
		if path := resolve(q.Root, place); isFile(path) {
			found = append(found, path)
		}
	}
	// A page that only shares the name does not make the slug ambiguous.
	if len(found) > 1 {
		if plans := slices.DeleteFunc(slices.Clone(found), func(path string) bool { return !isPlan(q.Root, path) }); len(plans) > 0 {
			found = plans
		}
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		return "", q.refuse("there is no plan "+q.Arg+": none of "+strings.Join(places, ", ")+" exists.", Candidates(q.Dir, q.Root))
	default:
		return "", q.refuse("more than one plan is called "+q.Arg+".", found)
	}
}

func (q Query) unnamed() (string, error) {
	if q.UnderWay != "" && q.unfinished(resolve(q.Root, q.UnderWay)) {
		return resolve(q.Root, q.UnderWay), nil
	}
	var finished []string
	for _, dir := range slices.Compact([]string{q.Dir, q.Root}) {
		var newest []string
		for _, path := range newestFirst(glob(dir, "docs/*_plan.md")) {
			if len(newest) > 0 && changed(newest[0]).Sub(changed(path)) > tie {
				break
			}
			if q.unfinished(path) {
				newest = append(newest, path)
			} else if isPlan(q.Root, path) {
				finished = append(finished, path)
			}
		}
		if len(newest) == 1 {
			return newest[0], nil
		}
		if len(newest) > 1 {
			slices.Sort(newest)
			return "", q.refuse("several unfinished plans were changed at about the same time.", newest)
		}
	}
	for _, last := range []string{q.Last, q.UnderWay} {
		if path := resolve(q.Root, last); last != "" && isFile(path) {
			return path, nil
		}
	}
	others := Candidates(q.Dir, q.Root)
	if len(finished) == 1 && len(others) == 1 {
		return finished[0], nil
	}
	return "", q.refuse("no plan was named, and no docs/*_plan.md is unfinished.", others)
}

// unfinished reports whether a file is a plan with work left. One that is
// declined or past a limit counts too: passing over it would run another plan.
func (q Query) unfinished(path string) bool {
	load := Load
	if q.Load != nil {
		load = q.Load
	}
	f, err := load(q.Root, path)
	if err != nil {
		return isFile(path) && !errors.Is(err, errNoPhases)
	}
	return f.State() != plan.Done
}

// refuse returns an error that gives the cause and the plans to choose from.
func (q Query) refuse(cause string, plans []string) error {
	const most = 20
	if len(plans) == 0 {
		return exit.Refused.Errorf("%s\nGive the path of a plan, or write one with: belay plan SLUG", cause)
	}
	var b strings.Builder
	for _, path := range plans[:min(len(plans), most)] {
		if rel, err := filepath.Rel(q.Dir, path); err == nil {
			path = filepath.ToSlash(rel)
		}
		b.WriteString("\n  " + text.Line(path))
	}
	if len(plans) > most {
		b.WriteString("\n  and " + text.Count(len(plans)-most, "other"))
	}
	return exit.Refused.Errorf("%s\nAdd one of these to the command:%s", cause, &b)
}

// Candidates returns the absolute paths of the plans in the places where belay
// and other tools keep them, under dir and under root.
func Candidates(dir, root string) []string {
	var found []string
	for _, base := range slices.Compact([]string{dir, cmp.Or(root, dir)}) {
		for _, pattern := range []string{
			"*.md", "docs/*_plan.md", "docs/plans/*.md", "docs/superpowers/plans/*.md", "plans/*.md", "tasks/*/plan.md",
			"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md",
		} {
			found = append(found, glob(base, pattern)...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(path string) bool { return !isPlan(root, path) })
}

// glob matches a pattern under dir, whose own name may hold any character.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
	for i := range paths {
		paths[i] = resolve(dir, paths[i])
	}
	return paths
}

func newestFirst(paths []string) []string {
	slices.SortStableFunc(paths, func(a, b string) int { return changed(b).Compare(changed(a)) })
	return paths
}

func changed(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isPlan(root, path string) bool {
	_, err := Load(root, path)
	return err == nil
}
