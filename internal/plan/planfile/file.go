// Package planfile finds, loads, marks and saves plans, whatever their format.
package planfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/internal/atomicfile"
	"belay/internal/exit"
	"belay/internal/plan"
	"belay/internal/plan/blocks"
	"belay/internal/plan/checklist"
	"belay/internal/plan/markdown"
	"belay/internal/plan/table"
	"belay/internal/text"
)

// A Source is a file that a plan is read from or marked in.
type Source struct {
	// Path is absolute.
	Path string
	// Data is nil if the file is absent.
	Data []byte
}

// A File is a plan and the bytes that it was read from. It is never changed:
// marking it gives another.
type File struct {
	*plan.Plan
	// Path is absolute.
	Path string
	// Name is the path from the root, with slashes, or Path if the plan lies
	// outside the root.
	Name string
	Slug string
	// Sources are the plan itself, then the files that an index lists, then
	// those that hold the progress of blocks.
	Sources []Source

	// Blocks is the plan as CVM sees it, with every block open. It is nil for
	// the other formats.
	Blocks *blocks.File

	root        string
	marked      marked           // nil for blocks
	progress    *blocks.Progress // nil for the others
	fingerprint func() string
}

// marked is a plan that holds its marks in its own text.
type marked interface {
	// Mark returns the text with a mark set on the phase at index i, or nil if
	// that changes nothing.
	Mark(i int, m plan.Mark) []byte
	// WriteBare writes the text without anything that a mark changes.
	WriteBare(w io.Writer)
}

// Load reads the plan at path, in the project at root. It refuses a file that
// cannot be read, is past a limit or is no plan; other faults are findings.
func Load(root, path string) (*File, error) { return Read(root, path, readFile) }

// Read is [Load] with the files' contents given by read, which returns
// [fs.ErrNotExist] for one that is absent.
func Read(root, path string, read func(path string) ([]byte, error)) (*File, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	path = filepath.Clean(path)
	f := &File{Path: path, Name: name(root, path), Slug: slugOf(root, path), root: root}
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, exit.Refused.Errorf("there is no plan at %s. Check the path, or write a plan with: belay plan SLUG", f.Name)
	}
	if err == nil {
		err = f.parse(data, read)
	}
	if err != nil {
		return nil, exit.Refused.Errorf("%s cannot be read as a plan: %w", f.Name, err)
	}
	if f.Blocks != nil {
		return f.readProgress(read)
	}
	return f, nil
}

// parse fills f in from the text of its plan.
func (f *File) parse(data []byte, read func(path string) ([]byte, error)) error {
	doc, err := markdown.Parse(data)
	if err != nil {
		return err
	}
	f.Sources = []Source{{f.Path, data}}
	if blocks.Is(doc) {
		return f.parseBlocks(doc, read)
	}
	if err := declined(doc); err != nil {
		return err
	}
	if t := table.Read(doc); t != nil {
		f.Plan, f.marked = t.Plan, t
	} else if c := checklist.Read(doc); c != nil {
		f.Plan, f.marked = c.Plan, c
	} else if blocks.Resembles(doc) {
		return f.parseBlocks(doc, read)
	} else {
		return noPhases(doc)
	}
	sortFindings(f.Findings)
	f.fingerprint = hashOnce(f.marked.WriteBare)
	return nil
}

func hashOnce(write func(io.Writer)) func() string {
	return sync.OnceValue(func() string {
		h := sha256.New()
		write(h)
		return hex.EncodeToString(h.Sum(nil))
	})
}

func sortFindings(findings []plan.Finding) {
	slices.SortStableFunc(findings, func(a, b plan.Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
}

// readFile reads no more of a file than shows that it is past the limit.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a pipe would wait for ever.
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a folder or a device, not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buf := bytes.NewBuffer(make([]byte, 0, min(info.Size(), markdown.MaxSize)+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(file, markdown.MaxSize+1))
	return buf.Bytes(), err
}

// onDisk reports whether the file is as the source has it.
func (s Source) onDisk() bool {
	data, err := readFile(s.Path)
	if s.Data == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && bytes.Equal(data, s.Data)
}

// Reload returns the plan as it is on disk now, which is f if nothing changed.
func (f *File) Reload() (*File, error) {
	switch i := slices.IndexFunc(f.Sources, func(s Source) bool { return !s.onDisk() }); {
	case i < 0:
		return f, nil
	case i >= len(f.texts()):
		return f.readProgress(readFile)
	default:
		return Load(f.root, f.Path)
	}
}

// Mark returns the plan with the marks set, in turn. Nothing is written until
// [File.Save]. A plan with errors cannot be marked.
func (f *File) Mark(marks ...plan.Mark) (*File, error) {
	for _, m := range marks {
		if err := f.Valid(); err != nil {
			return nil, err
		}
		if err := m.Check(f.Phase(m.Phase)); err != nil {
			return nil, exit.Refused.Errorf("%s: %w", f.Name, err)
		}
		next, err := f.mark(m)
		if err != nil {
			return nil, fmt.Errorf("marking phase %s of %s: %w", m.Phase, f.Name, err)
		}
		f = next
	}
	return f, nil
}

func (f *File) mark(m plan.Mark) (*File, error) {
	if f.Blocks != nil {
		return f.with(f.progress.Mark(*f.Phase(m.Phase), m)), nil
	}
	data := f.marked.Mark(f.Index(m.Phase), m)
	if data == nil {
		return f, nil
	}
	next := *f
	if err := next.parse(data, readFile); err != nil {
		return nil, err
	}
	// Markdown is loose enough for a new line to change how its neighbours read.
	sameID := func(a, b plan.Phase) bool { return a.ID == b.ID }
	if !slices.EqualFunc(f.Phases, next.Phases, sameID) || next.Valid() != nil ||
		m.State.Finished() && len(m.Tasks) == 0 && !next.Phase(m.Phase).State.Finished() {
		return nil, errMisread
	}
	return &next, nil
}

var errMisread = errors.New("the plan would not read back as it was marked, so it was left as it is; set its headings, lists and tables apart with blank lines")

// Save writes each source that differs from the disk.
func (f *File) Save() error {
	for _, s := range append(slices.Clone(f.texts()), f.progressWrites()...) {
		if s.onDisk() {
			continue
		}
		if err := s.write(); err != nil {
			return fmt.Errorf("saving %s: %w", name(f.root, s.Path), err)
		}
	}
	return nil
}

func (s Source) write() error {
	if s.Data == nil {
		return os.Remove(s.Path)
	}
	return atomicfile.WriteDurable(s.Path, s.Data, 0o644)
}

// Valid returns nil if the plan can be run, and otherwise lists its errors.
func (f *File) Valid() error {
	const most = 20
	errs := f.Errors()
	if len(errs) == 0 {
		return nil
	}
	var b strings.Builder
	for _, e := range errs[:min(len(errs), most)] {
		fmt.Fprintf(&b, "  %s: %s\n", f.Place(e), text.Line(e.Message))
	}
	return exit.Refused.Errorf("%s has %s:\n%sNothing was changed. Mend the plan, then check it with: belay lint %s",
		f.Name, text.Count(len(errs), "error"), &b, f.Name)
}

// Place returns where a finding is, as file:line.
func (f *File) Place(finding plan.Finding) string {
	return fmt.Sprintf("%s:%d", text.Line(cmp.Or(finding.File, f.Name)), max(finding.Line, 1))
}

// Fingerprint is a hash of the plan's text, aside from marks and all else that
// belay writes, line ends and blank lines.
func (f *File) Fingerprint() string { return f.fingerprint() }

// name returns the path from root, or the absolute path of a file outside it.
func name(root, path string) string {
	within := func(root, path string) (string, bool) {
		rel, err := filepath.Rel(root, path)
		return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
	}
	if rel, ok := within(root, path); ok {
		return rel
	}
	// git names the root without symbolic links, and a shell's directory with them.
	realRoot, rootErr := filepath.EvalSymlinks(root)
	dir, dirErr := filepath.EvalSymlinks(filepath.Dir(path))
	if rel, ok := within(realRoot, filepath.Join(dir, filepath.Base(path))); ok && rootErr == nil && dirErr == nil {
		return rel
	}
	return path
}
