package mcp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"belay/internal/plan"
	"belay/internal/plan/blocks"
	"belay/internal/plan/planfile"
	"belay/internal/text"
)

// A compiledPlan is uplan.json. belay writes it for clients, and reads back only
// which plan it is: the plan itself is always read from its own file.
type compiledPlan struct {
	Type        string          `json:"type"`
	Mission     string          `json:"mission"`
	SourceFile  string          `json:"sourceFile"`
	SourceFiles []string        `json:"sourceFiles,omitempty"`
	Blocks      []compiledBlock `json:"blocks"`
}

type compiledBlock struct {
	ID      string   `json:"id"`
	Title   string   `json:"title"`
	Intro   string   `json:"intro"`
	Red     string   `json:"red"`
	RedKeys []string `json:"redKeys"`
	Success string   `json:"success"`
	PlanRef string   `json:"planRef"`
	// IsAction is given in an index plan.
	IsAction *bool `json:"isAction,omitempty"`
}

type parsePlanArgs struct {
	FilePath string `json:"filePath" jsonschema:"the path of the plan, inside the project"`
}

func (s *server) parsePlan(_ context.Context, _ call, in parsePlanArgs) (string, error) {
	file, err := s.plan(in.FilePath)
	if err != nil {
		return "", err
	}
	if errs := file.Errors(); len(errs) > 0 {
		return "", invalid(file, errs)
	}
	if err := s.takeOverFromCVM(); err != nil {
		return "", err
	}
	if old, err := os.ReadFile(s.store.path(planFile)); err == nil {
		if err := s.store.put(planFile+".bak", old); err != nil {
			return "", err
		}
	}
	// A relative path in uplan.json is read from the root.
	source := file.Name
	if from(s.project.Root, in.FilePath) == file.Path {
		source = in.FilePath
	}
	if err := write(s.store, planFile, compile(file, source)); err != nil {
		return "", err
	}
	s.parsed = file.Name

	ids := make([]string, len(file.Phases))
	for i := range file.Phases {
		ids[i] = file.Phases[i].ID
	}
	return indented(struct {
		Valid    bool     `json:"valid"`
		Blocks   int      `json:"blocks"`
		Path     string   `json:"path"`
		BlockIDs []string `json:"blockIds"`
	}{true, len(ids), s.store.path(planFile), ids})
}

// plan reads the plan at a path or with a slug, all of which must be in the project.
func (s *server) plan(arg string) (*planfile.File, error) {
	path := from(s.dir, arg)
	if err := s.inside(path); err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case planfile.ValidSlug(arg) && (err != nil || info.IsDir()):
		path = arg
	case err != nil:
		return nil, refusal("ENOENT: there is no plan at "+text.Line(arg), "Call parsePlan with its path from "+s.dir+".")
	}
	file, _, err := s.project.Plan(path)
	if err != nil {
		return nil, fmt.Errorf("%w\nThen call parsePlan again", err)
	}
	paths := []string{s.project.PathOf(file.Name)}
	if file.Blocks != nil {
		paths = append(paths, file.Blocks.Files...)
	}
	for _, path := range paths {
		if err := s.inside(path); err != nil {
			return nil, err
		}
	}
	return file, nil
}

// from returns the absolute path that path means in dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// inside refuses a path that leads out of the project.
func (s *server) inside(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if rel, err := filepath.Rel(s.project.Root, path); err != nil || !filepath.IsLocal(rel) {
		return refusal(fmt.Sprintf("%s is outside the project, %s. Nothing was changed.", text.Line(path), s.project.Root),
			"Put the plan in the project, and call parsePlan with that path.")
	}
	return nil
}

// lastParsed returns the plan that uplan.json is about, or "".
func (s *server) lastParsed() string {
	parsed, _ := read[struct{ SourceFile string }](s.store, planFile) // one that is damaged names none
	return parsed.SourceFile
}

// takeOverFromCVM puts on record whose progress CVM left, and where it stopped.
// Only uplan.json and the current execution tell, so it precedes a change of either.
func (s *server) takeOverFromCVM() error {
	if exists(s.project.PathOf(blocks.LedgerFile)) {
		return nil
	}
	for _, name := range []string{s.lastParsed(), s.parsed} {
		if file, err := planfile.Load(s.project.Root, name); err == nil && file.Valid() == nil {
			return claim(file)
		}
	}
	return nil
}

// claim makes the progress file that of the plan.
func claim(file *planfile.File) error {
	claimed, err := file.Claim()
	if err != nil || claimed == file {
		return err
	}
	return claimed.Save()
}

// invalid lists a plan's errors under CVM's headings.
func invalid(file *planfile.File, errs []plan.Finding) error {
	const most = 50
	var lines []string
	for i, e := range errs[:min(len(errs), most)] {
		switch {
		case i > 0 && e.File == errs[i-1].File:
		case e.File != "":
			lines = append(lines, "Plan validation failed in "+e.File+":")
		case file.Blocks != nil && len(file.Blocks.Files) > 0:
			lines = append(lines, "Index plan validation failed:")
		default:
			lines = append(lines, "Plan validation failed:")
		}
		lines = append(lines, text.Line(fmt.Sprintf("%s line %d: %s", e.File, e.Line, e.Message)))
	}
	return verbatim(fmt.Sprintf("%s\nThat is %s in all, and nothing was changed. Mend the plan, then call parsePlan again.",
		strings.Join(lines, "\n"), text.Count(len(errs), "error")))
}

// compile returns a plan as CVM would have it. To CVM, a table or a checklist
// is made of action blocks.
func compile(file *planfile.File, source string) compiledPlan {
	c := compiledPlan{Type: planType(file), Mission: file.Preamble, SourceFile: source}
	index := file.Blocks != nil && len(file.Blocks.Files) > 0
	if index {
		c.SourceFile, c.SourceFiles = file.Path, append([]string{file.Path}, file.Blocks.Files...)
	}
	for i := range file.Phases {
		ph := &file.Phases[i]
		var items []string
		for _, t := range ph.Tasks {
			items = append(items, t.Text)
		}
		block := compiledBlock{
			ID: ph.ID, Title: ph.Title, Red: bullets("- ", items), RedKeys: []string{},
			Success: bullets("- [ ] ", ph.Criteria), PlanRef: planRef(source, ph),
		}
		if file.Blocks != nil {
			b := &file.Blocks.Blocks[i]
			block.Title, block.Intro, block.RedKeys, block.Success = b.Title, b.Intro, b.RedKeys, bullets("- [ ] ", b.Success)
			if index {
				block.PlanRef, block.IsAction = planRef(b.Path, ph), &b.IsAction
			}
		}
		c.Blocks = append(c.Blocks, block)
	}
	return c
}

func planType(file *planfile.File) string {
	if file.Blocks == nil {
		return "step"
	}
	return file.Blocks.Type()
}

func planRef(path string, ph *plan.Phase) string {
	return fmt.Sprintf("See %s lines %d-%d", path, ph.Line, ph.EndLine)
}

func bullets(bullet string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return bullet + strings.Join(items, "\n"+bullet)
}
