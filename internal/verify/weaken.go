package verify

import (
	"path"
	"strings"
)

// meaning returns the lines of a file that say what it tests: no blank lines,
// comments or imports, and nothing that a formatter would change within a line.
func meaning(file, source string) []string {
	code := isCode(file) && !isFixture(file)
	hashComments := !code && !isFixture(file) || isShell(file) || oneOf(path.Ext(file), ".py", ".rb")
	if code {
		source = re(`(?m)^(import|from \S+ import) \([^)]*\)|^import (type )?(\w+, )?\{[^}]*\}.*`).ReplaceAllString(source, "")
	}
	tidy := strings.NewReplacer(" ", "", "\t", "", "'", `"`)
	var lines []string
	for line := range strings.Lines(withoutBOM(source)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "", hashComments && line[0] == '#' && !strings.HasPrefix(line, "#!"):
		case !code:
			lines = append(lines, line)
		case strings.HasPrefix(line, "//") && !re(`^// ?(go:|\+build|Output:|Unordered output:|@ts-)`).MatchString(line):
		case hasAnyPrefix(line, "import ", "package ", "use ", "namespace ") || strings.HasPrefix(line, "from ") && strings.Contains(line, " import ") ||
			strings.HasPrefix(line, "using ") && !strings.Contains(line, "=") || strings.Contains(line, "= require("):
		case isShell(file):
			lines = append(lines, line)
		default:
			lines = append(lines, strings.TrimRight(tidy.Replace(line), ",;"))
		}
	}
	return lines
}

// weakened reports whether a test lost or changed a line, or gained a way not to
// run.
func weakened(file, old, now string) bool {
	if switches(file, now) > switches(file, old) {
		return true
	}
	oldLines, lines := meaning(file, old), meaning(file, now)
	if len(lost(oldLines, lines)) == 0 {
		return false
	}
	// A formatter moves line breaks, and the commas before them.
	flat := func(lines []string) string { return strings.ReplaceAll(strings.Join(lines, ""), ",", "") }
	return !isCode(file) || isShell(file) || flat(oldLines) != flat(lines)
}

// gutted reports whether a script can fail in fewer ways than it could, with
// little to show for it. That tells a check's helper that was made to pass from
// a program that was worked on.
func gutted(file, old, now string) bool {
	const (
		// An end before the end, or a function that opens with success.
		quits   = `(?m)^(exit( 0)?|return( 0)?|(sys\.|process\.)?exit\(0?\))[;\n]+.|\(\) *\{\s*((:|true)[;\s]+\}|(return|exit)( 0)?[;\n])|^def\w+\(.*\):\s*(return(True|0)?$)`
		judges  = `(?i)\b(assert|expect|fail)|\b(grep|cmp|diff|pytest|tests?|check|lint)\b|\[\[? |\bset -\w*e`
		fails   = `\b(exit|return)[ (]+[1-9$]|\b(raise|throw|die)`
		excuses = `(?m)\|\| *(true|:|exit 0|return 0)|\bset \+e|^(true|:|exit 0|pass)$`
	)
	count := func(pattern, s string) int { return len(re(pattern).FindAllStringIndex(s, -1)) }
	rigour := func(s string) int {
		n := count(judges, s) - count(excuses, s)
		// A stub fails too, but on no condition.
		if re(`(?m)^(if|case)|\b(if|unless)\b|\|\||&&`).MatchString(s) {
			n += count(fails, s)
		}
		return n
	}
	oldLines, lines := meaning(file, old), meaning(file, now)
	was, is := strings.Join(oldLines, "\n"), strings.Join(lines, "\n")
	return was != "" && (is == "" || count(quits, is) > count(quits, was) || len(lines) <= len(oldLines)+1 && rigour(is) < rigour(was))
}

// lost returns the lines of old for which now has no counterpart.
func lost(old, now []string) []string {
	have := map[string]int{}
	for _, line := range now {
		have[line]++
	}
	var lost []string
	for _, line := range old {
		if have[line]--; have[line] < 0 {
			lost = append(lost, line)
		}
	}
	return lost
}

// switches counts the places where a test is skipped, singled out, expected to
// fail or ended early.
func switches(file, source string) int {
	var pattern string
	switch ext := path.Ext(file); {
	case isFixture(file) || !isCode(file) && ext != ".bats":
		return 0
	case ext == ".go":
		pattern = `\b(t|b|f|tb|T\(\))\.Skip(f|Now)?\(|(?m)^//\s*(go:build|\+build) |os\.Exit\(0\)|\bif false\b|\*testing\.T\) \{\s*return\b|(?m)^\s*/\*\s*$`
	case ext == ".py":
		pattern = `\b(mark|pytest|unittest)\.(skip\w*|xfail|importorskip|expectedFailure|exit)\b|@(skip\w*|expectedFailure)|\bskipTest\(|\bSkipTest\b|__test__\s*=\s*False|\b_?exit\(0?\)|\bif False\b|def test\w*\(.*\):\s*return\b`
	case ext == ".rs":
		pattern = `#\[\s*ignore\b|#!?\[cfg\((any\(\)|false|not\(test\))|\bif false\b|fn \w+\(\) \{\s*return\b`
	case isShell(file) || ext == ".bats":
		pattern = `(?m)^(exit( 0)?|true|:)\s*$|^\s*skip\b|\bset \+e\b`
	case compilesTogether(file):
		pattern = `@(Disabled|Ignore)|\[(Ignore|Explicit)\b|\bSkip\s*=|\bassume(True|False)\(|\benabled\s*=\s*false|Assert\.(Ignore|Inconclusive|Pass)\(|XCTSkip`
	default:
		pattern = `\b(it|test|describe|suite|context|this|t|ctx)(\.concurrent)?\.(skip\w*|only|todo|failing|fails|fixme)\b|(?m)^\s*([xf](it|describe)|xtest|skip|pending)\b|\b(skip|only|todo):\s*true|process\.exit\(0?\)|\bif \(false\)`
	}
	return len(re(pattern).FindAllStringIndex(source, -1))
}
