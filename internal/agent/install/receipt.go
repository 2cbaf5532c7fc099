package install

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"

	"belay/internal/atomicfile"
)

// A receipt holds, by path, what cannot be told from a file that belay has
// been added to: whether it was there before, empty, or had an empty table.
// Losing the receipt loses only those.
type receipt map[string]mend

// A mend turns a text from which belay was removed back into the original.
type mend struct {
	// Sum is of the only text to which the mend applies.
	Sum string `json:"sum"`
	// Text goes between the first Head bytes and the last Tail.
	Head int    `json:"head"`
	Tail int    `json:"tail"`
	Text []byte `json:"text"`
}

// mendOf keeps only what differs, since a settings file may hold secrets.
func mendOf(removed, original []byte) mend {
	m := mend{Sum: sum(removed)}
	most := min(len(removed), len(original))
	for m.Head < most && removed[m.Head] == original[m.Head] {
		m.Head++
	}
	for m.Head+m.Tail < most && removed[len(removed)-1-m.Tail] == original[len(original)-1-m.Tail] {
		m.Tail++
	}
	m.Text = original[m.Head : len(original)-m.Tail]
	return m
}

// apply returns the original, or removed itself if the file has changed since.
func (m mend) apply(removed []byte) []byte {
	if m.Sum != sum(removed) {
		return removed
	}
	return append([]byte{}, slices.Concat(removed[:m.Head], m.Text, removed[len(removed)-m.Tail:])...)
}

func sum(text []byte) string {
	s := sha256.Sum256(text)
	return hex.EncodeToString(s[:])
}

func readReceipt(path string) receipt {
	var r receipt
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &r) != nil || r == nil {
		return receipt{}
	}
	return r
}

func (r receipt) write(path string) error {
	if len(r) == 0 {
		return removeFile(path)
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
