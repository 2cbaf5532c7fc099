package planfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"belay/internal/exit"
	"belay/internal/plan/blocks"
	"belay/internal/plan/markdown"
)

// parseBlocks fills f in from a plan of blocks and the files that it lists.
func (f *File) parseBlocks(doc *markdown.Doc, read func(path string) ([]byte, error)) error {
	docs, size, lines := []*markdown.Doc{doc}, len(f.Sources[0].Data), len(doc.Lines)
	var tooLarge error
	f.Blocks = blocks.Read(doc, f.Path, func(path string) (*markdown.Doc, string, error) {
		if tooLarge != nil {
			return nil, "", tooLarge
		}
		data, err := read(path)
		if err != nil {
			f.Sources = append(f.Sources, Source{Path: path})
			return nil, "", err
		}
		f.Sources = append(f.Sources, Source{path, data})
		sub, err := markdown.Parse(data)
		if size += len(data); err == nil {
			docs, lines = append(docs, sub), lines+len(sub.Lines)
		}
		if size > markdown.MaxSize || lines > markdown.MaxLines {
			tooLarge = fmt.Errorf("with the files it lists, it is past the limit of %d MiB or %d lines on a plan's size; split it into several plans",
				markdown.MaxSize>>20, markdown.MaxLines)
		}
		return sub, name(f.root, path), err
	})
	f.Plan = f.Blocks.Plan
	sortFindings(f.Findings)
	f.fingerprint = hashOnce(func(w io.Writer) {
		for _, doc := range docs {
			doc.Edit().WriteText(w)
			_, _ = w.Write([]byte{0}) // w is a hash
		}
	})
	return tooLarge
}

// texts returns the sources that the user wrote.
func (f *File) texts() []Source {
	if f.progress == nil {
		return f.Sources
	}
	return f.Sources[:len(f.Sources)-2]
}

// readProgress returns the plan of blocks with the marks that .cvm holds.
func (f *File) readProgress(read func(path string) ([]byte, error)) (*File, error) {
	var data [2][]byte
	for i, file := range []string{blocks.ProgressFile, blocks.LedgerFile} {
		switch contents, err := read(resolve(f.root, file)); {
		case err == nil:
			data[i] = append([]byte{}, contents...)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, exit.Refused.Errorf("%s cannot be read: %w", file, err)
		}
	}
	progress, err := blocks.ReadProgress(f.Blocks, f.Name, data[0], data[1], func() blocks.Legacy {
		return blocks.ReadLegacy(
			func(path string) []byte { data, _ := read(resolve(f.root, path)); return data },
			func(path string) string { return name(f.root, resolve(f.root, path)) })
	})
	if err != nil {
		return nil, exit.Refused.Wrap(err)
	}
	return f.withFiles(progress, data[0], data[1]), nil
}

// with returns the plan of blocks with other marks.
func (f *File) with(progress *blocks.Progress) *File {
	progressData, ledgerData := progress.Encode()
	return f.withFiles(progress, progressData, ledgerData)
}

func (f *File) withFiles(progress *blocks.Progress, progressData, ledgerData []byte) *File {
	next := *f
	next.Plan, next.progress = progress.Apply(f.Blocks), progress
	next.Sources = append(slices.Clip(f.texts()),
		Source{resolve(f.root, blocks.ProgressFile), progressData},
		Source{resolve(f.root, blocks.LedgerFile), ledgerData})
	return &next
}

// Claim returns the plan as the owner of CVM's progress file, with the progress
// of the last owner set aside. Nothing is written until [File.Save]. Plans of
// other formats keep their marks in themselves, and claim nothing.
func (f *File) Claim() (*File, error) {
	if err := f.Valid(); err != nil {
		return nil, err
	}
	if f.progress == nil {
		return f, nil
	}
	return f.with(f.progress.Claim()), nil
}

// progressWrites returns what to write under .cvm, in an order that a crash
// cannot make wrong.
func (f *File) progressWrites() []Source {
	if f.progress == nil {
		return nil
	}
	progress, ledger := f.Sources[len(f.Sources)-2], f.Sources[len(f.Sources)-1]
	if ledger.Data == nil {
		return []Source{progress, ledger}
	}
	var writes []Source
	if ignore := filepath.Join(filepath.Dir(ledger.Path), ".gitignore"); !isFile(ignore) {
		writes = append(writes, Source{ignore, []byte("*\n")})
	}
	// Half of a change of owner would give one plan the other's finished blocks.
	if !progress.onDisk() && !ledger.onDisk() {
		writes = append(writes, Source{ledger.Path, f.progress.Interim()})
	}
	return append(writes, progress, ledger)
}
