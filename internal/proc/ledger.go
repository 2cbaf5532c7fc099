package proc

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	entrySuffix  = ".proc"
	markerPrefix = "BELAY_PROC_"
)

// An entry is a file in a ledger. Its name gives the marker that the process
// and its descendants carry in their environment. It holds the ID of the belay
// that owns it and then, once that is known, the ID of the process.
type entry struct{ file *os.File }

func newEntry(ledger string) (*entry, error) {
	// Hex cannot spell KEY or TOKEN, for which agents drop a variable.
	var name [12]byte
	_, _ = rand.Read(name[:])
	file, err := openPrivate(filepath.Join(ledger, hex.EncodeToString(name[:])+entrySuffix), os.O_EXCL)
	if err != nil {
		return nil, err
	}
	e := &entry{file}
	e.add(Self())
	return e, nil
}

// add ignores a full disk: the marker alone finds nearly everything.
func (e *entry) add(id ID) { _ = json.NewEncoder(e.file).Encode(id) }

func (e *entry) marker() string { return markerOf(e.file.Name()) }

func (e *entry) remove() {
	_ = e.file.Close()
	_ = os.Remove(e.file.Name())
}

// markerOf returns a variable with a name of its own, so that a belay within a
// belay adds a marker and replaces none.
func markerOf(path string) string {
	return markerPrefix + strings.TrimSuffix(filepath.Base(path), entrySuffix) + "=1"
}

// Reap ends the processes that a killed belay left in the ledger, with their
// descendants, and returns how many there were. It leaves alone those of a
// belay that is still running.
func Reap(ledger string) (ended int, err error) {
	files, err := os.ReadDir(ledger)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), entrySuffix) {
			continue
		}
		path := filepath.Join(ledger, file.Name())
		owner, leader := readEntry(path)
		if owner.Alive() {
			continue
		}
		ended += orphans(markerOf(path), leader).end()
		if e := os.Remove(path); !errors.Is(e, fs.ErrNotExist) {
			err = errors.Join(err, e)
		}
	}
	return ended, err
}

// readEntry returns the zero ID for whatever a crash left unwritten.
func readEntry(path string) (owner, leader ID) {
	file, err := os.Open(path)
	if err != nil {
		return ID{}, ID{}
	}
	defer file.Close()
	ids := json.NewDecoder(file)
	_ = ids.Decode(&owner)
	_ = ids.Decode(&leader)
	return owner, leader
}
