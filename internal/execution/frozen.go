package execution

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"belay/internal/atomicfile"
	"belay/internal/plan/planfile"
)

// A freezer keeps the plan and the settings as they were before a step, so that
// they can be put back even after a crash.
type freezer struct {
	dir string
	// held is what the folder is known to hold, and files its list of that.
	held  []planfile.Source
	files []frozenFile
}

// A manifest lists the frozen files of a plan. Each one's contents are in the
// file named by its Sum, which is empty if the file was absent.
type manifest struct {
	Plan  string       `json:"plan"`
	Files []frozenFile `json:"files"`
}

type frozenFile struct {
	Path string      `json:"path"`
	Sum  string      `json:"sum"`
	Mode fs.FileMode `json:"mode,omitempty"`
}

func (f *freezer) manifestPath() string { return filepath.Join(f.dir, "manifest.json") }

func sum(data []byte) string {
	if data == nil {
		return ""
	}
	hash := sha256.Sum256(data)
	return hex.EncodeToString(hash[:16])
}

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func (f *freezer) freeze(plan string, sources []planfile.Source) error {
	if slices.EqualFunc(sources, f.held, func(a, b planfile.Source) bool { return a.Path == b.Path && same(a.Data, b.Data) }) {
		return nil
	}
	m := manifest{Plan: plan}
	needed := []string{filepath.Base(f.manifestPath())}
	for _, source := range sources {
		file := frozenFile{Path: source.Path, Sum: sum(source.Data), Mode: f.mode(source.Path)}
		m.Files, needed = append(m.Files, file), append(needed, file.Sum)
		if path := filepath.Join(f.dir, file.Sum); file.Sum != "" && !exists(path) {
			if err := atomicfile.Write(path, source.Data, 0o600); err != nil {
				return err
			}
		}
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(f.manifestPath(), data, 0o600); err != nil {
		return err
	}
	f.held, f.files = sources, m.Files
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if !slices.Contains(needed, entry.Name()) {
			_ = os.Remove(filepath.Join(f.dir, entry.Name()))
		}
	}
	return nil
}

// load returns the frozen files and the name of their plan, or nothing if there
// are none or a power cut has damaged them.
func (f *freezer) load() (plan string, sources []planfile.Source) {
	var m manifest
	if json.Unmarshal(readIfAny(f.manifestPath()), &m) != nil {
		return "", nil
	}
	for _, file := range m.Files {
		source := planfile.Source{Path: file.Path}
		if file.Sum != "" {
			source.Data = readIfAny(filepath.Join(f.dir, file.Sum))
		}
		if sum(source.Data) != file.Sum {
			_ = os.Remove(filepath.Join(f.dir, file.Sum))
			return "", nil
		}
		sources = append(sources, source)
	}
	f.held, f.files = sources, m.Files
	return m.Plan, sources
}

// thaw says that nothing is frozen.
func (f *freezer) thaw() error {
	f.held = nil
	return os.RemoveAll(f.manifestPath())
}

// reader reads files from the sources, and from nowhere else.
func reader(sources []planfile.Source) func(path string) ([]byte, error) {
	return func(path string) ([]byte, error) {
		i := slices.IndexFunc(sources, func(s planfile.Source) bool { return s.Path == path })
		if i < 0 || sources[i].Data == nil {
			return nil, fs.ErrNotExist
		}
		return sources[i].Data, nil
	}
}

// mode returns a file's permissions, or those that it had if it has been deleted.
func (f *freezer) mode(path string) fs.FileMode {
	if info, err := os.Stat(path); err == nil {
		return info.Mode().Perm()
	}
	if i := slices.IndexFunc(f.files, func(file frozenFile) bool { return file.Path == path && file.Mode != 0 }); i >= 0 {
		return f.files[i].Mode
	}
	return 0o644
}

// put makes the disk hold a source.
func (f *freezer) put(source planfile.Source) error {
	if source.Data != nil {
		return atomicfile.WriteDurable(source.Path, source.Data, f.mode(source.Path))
	}
	if err := os.Remove(source.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
