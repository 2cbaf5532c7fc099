package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"belay/internal/text"
)

// Evidence counts the references in a piece of evidence, each path:line or
// path:line-line, and returns an error for the first that names no line of a
// file inside root. An address, a time or a ratio is no reference.
func Evidence(root, evidence string) (refs int, err error) {
	for _, at := range re(`:L?(\d+)(?:[-–]L?(\d+))?\b`).FindAllStringSubmatchIndex(evidence, -1) {
		name, file := citedFile(root, evidence[:at[0]])
		if name == "" {
			continue
		}
		ref := text.Line(name + evidence[at[0]:at[1]])
		if file == "" {
			return refs, fmt.Errorf("%s: there is no such file in the repository. Give its path from the root", ref)
		}
		// A number too large to parse comes back as the largest, which no file has.
		first, _ := strconv.Atoi(evidence[at[2]:at[3]])
		last := first
		if at[4] >= 0 {
			last, _ = strconv.Atoi(evidence[at[4]:at[5]])
		}
		if first < 1 || last < first {
			return refs, fmt.Errorf("%s: lines count up from 1", ref)
		}
		lines, err := countLines(filepath.Join(root, file), last)
		if err != nil {
			return refs, fmt.Errorf("%s: %w", ref, err)
		}
		if lines < last {
			return refs, fmt.Errorf("%s: the file has %s", ref, text.Count(lines, "line"))
		}
		refs++
	}
	return refs, nil
}

// citedFile returns the path with which before ends, as it is written, and the
// file that it names. The name is "" if before ends in no path, and the file is
// "" if there is none such.
func citedFile(root, before string) (name, file string) {
	const maxPath = 512
	before = before[max(0, len(before)-maxPath, strings.LastIndexByte(before, '\n')+1):]
	before = strings.TrimRight(before, "`'\"*")
	word := before[strings.LastIndexAny(before, " \t")+1:]
	if word == "" || strings.Contains(word, "://") && !strings.Contains(word, "file://") {
		return "", ""
	}
	// Brackets and spaces may be around a path or in it, so the disk decides.
	const opens = " \t`'\"([{<*=,;:|“‘—→"
	starts := []int{0}
	for i, r := range before {
		if strings.ContainsRune(opens, r) {
			starts = append(starts, i+len(string(r)))
		}
	}
	for _, start := range starts {
		name = before[start:]
		if rel, ok := inside(root, name); ok && isFile(filepath.Join(root, rel)) {
			return name, rel
		}
	}
	if !looksLikeFile(name) {
		return "", ""
	}
	// Test runners print a file's bare name, and reviewers quote them.
	if !strings.Contains(name, "/") {
		file = onlyFileNamed(root, name)
	}
	return name, file
}

// looksLikeFile tells the name of a missing file from a host, an image's tag or
// a number.
func looksLikeFile(name string) bool {
	if !strings.ContainsFunc(name, unicode.IsLetter) || strings.Contains(name, "@") && !strings.Contains(name, "/") {
		return false
	}
	base := path.Base(name)
	ext := strings.ToLower(path.Ext(base))
	switch {
	case ext == "":
		return hasAnySuffix(base, "file", "README", "LICENSE") && unicode.IsUpper(rune(base[0])) || hasAnyPrefix(name, "./", "../", "src/", "bin/", "scripts/")
	case !unicode.IsLetter(rune((ext + "0")[1])):
		return false
	case strings.Contains(name, "/"):
		return true
	}
	return isCode(base) || oneOf(ext, ".txt", ".md", ".rst", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".html", ".css", ".scss",
		".sql", ".csv", ".mod", ".lock", ".proto", ".tf", ".gradle", ".csproj", ".log", ".env", ".gitignore", ".mk", ".tmpl", ".golden", ".txtar")
}

// onlyFileNamed returns the path of the one file of that name, or "".
func onlyFileNamed(root, name string) string {
	var found []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(file string, e fs.DirEntry, err error) error {
		switch {
		case err != nil, e.IsDir() && oneOf(e.Name(), ".git", ".belay", ".venv", "node_modules", "target", "vendor"):
			return fs.SkipDir
		case e.Name() == name && e.Type().IsRegular():
			found = append(found, file)
		}
		return nil
	})
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// countLines counts the lines of a file, stopping once there are enough.
func countLines(name string, enough int) (int, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	lines, unended := 0, 0
	for buf := make([]byte, 32<<10); lines < enough; {
		n, err := f.Read(buf)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		lines, unended = lines+bytes.Count(buf[:n], []byte("\n")), 0
		if buf[n-1] != '\n' {
			unended = 1
		}
	}
	return lines + unended, nil
}
