package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/atomicfile"
	"belay/internal/text"
)

// A store is the folder .cvm. Skills and status lines read its files, so their
// names and fields are part of the protocol.
type store struct{ dir string }

// The files and folders of a store.
const (
	planFile     = "uplan.json"
	metadataFile = "metadata.json"
	programs     = "programs"
	executions   = "executions"
	outputs      = "outputs"
)

func storeIn(root string) store { return store{filepath.Join(root, ".cvm")} }

func (s store) path(file string) string { return filepath.Join(s.dir, file) }

// fileOf returns the file of a program or an execution.
func fileOf(folder, id string) (string, error) {
	const longest = 200
	if !filepath.IsLocal(id) || id[0] == '.' || len(id) > longest || strings.ContainsAny(id, `/\`) || id != text.Line(id) {
		return "", fmt.Errorf("%q cannot be an id, which is a short name and never a path. Nothing was changed.\n"+
			"Call again with a name such as run-1; list_executions and list_programs show those in use", text.Head(id, longest))
	}
	if folder == outputs {
		return filepath.Join(folder, id+".output"), nil
	}
	return filepath.Join(folder, id+".json"), nil
}

// ids lists the programs or the executions.
func (s store) ids(folder string) []string {
	entries, _ := os.ReadDir(s.path(folder)) // no folder, no ids
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	return ids
}

func read[T any](s store, file string) (value T, err error) {
	data, err := os.ReadFile(s.path(file))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func write[T any](s store, file string, value T) error {
	data, err := indented(value)
	if err != nil {
		return err
	}
	return s.put(file, []byte(data+"\n"))
}

// put replaces a file, taking turns with any other server in the project.
func (s store) put(file string, data []byte) error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(s.path("belay.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Lstat(s.path(".gitignore")); err != nil {
		if err := atomicfile.Write(s.path(".gitignore"), []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	return atomicfile.Write(s.path(file), data, 0o644)
}

// remove deletes the file of an id, if there is one.
func (s store) remove(folder, id string) error {
	file, err := fileOf(folder, id)
	if err == nil {
		err = os.Remove(s.path(file))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// appendOutput adds lines to an execution's log.
func (s store) appendOutput(id string, lines []string) error {
	file, err := fileOf(outputs, id)
	if err != nil || len(lines) == 0 {
		return err
	}
	if err := os.MkdirAll(s.path(outputs), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(s.path(file), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strings.Join(lines, "\n") + "\n")
	return errors.Join(err, f.Close())
}

type metadata struct {
	CurrentExecutionID *string `json:"currentExecutionId"`
}

// now returns the time as JavaScript writes it.
func now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }
