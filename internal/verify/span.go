package verify

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A span is a part of a file, in bytes. Spans of two versions of a file that have
// the same key are the same part.
type span struct {
	start, end int
	key        string
}

// mergeSpans is mergePackage for the manifests whose test parts are found as text.
func (a *auditor) mergeSpans(file, old, now string) string {
	var find func(source string) []span
	// With no test parts before, only those that match this are an alarm.
	narrows := re(`(?i)skip|exclude|include|filter|ignore|enabled\W+false|onlyIf|<groups|<test>|IsTestProject>\s*false|Compile Remove`).MatchString
	// A part that is gone is put back before the last of these, else at the end.
	anchor := func(span) string { return "" }
	switch name := path.Base(file); {
	case name == "setup.cfg", name == "tox.ini":
		find = func(s string) []span {
			spans := matches(s, `(?m)^(\[(?:tool:pytest|pytest|coverage:report)\]).*\n(?:[^\[\n].*\n?|\n)*`)
			if len(a.reach().entries[file]) > 0 {
				spans = append(spans, matches(s, `(?m)^(commands)\s*=.*\n?(?:[ \t]+.*\n?)*`)...)
			}
			return spans
		}
		narrows = narrowsPytest
	case name == "go.mod":
		find = func(s string) []span { return matches(s, `(?m)^[ \t]*(ignore)(?:\s*\([^)]*\)|[ \t].*)`) }
	case name == "pom.xml":
		find = func(s string) []span {
			return matches(s, `(?s)<plugin>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>(maven-(?:surefire|failsafe)-plugin)<.*?</plugin>|<(skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore|testSourceDirectory)>[^<]*</[\w.]+>`)
		}
		anchor = func(s span) string {
			if strings.HasSuffix(s.key, "-plugin") {
				return "</plugins>"
			}
			return "</properties>"
		}
	case strings.HasSuffix(name, "proj"):
		find = func(s string) []span {
			return matches(s, `<(IsTestProject|VSTest\w+|RunSettingsFilePath)>[^<]*</\w+>|<(Compile Remove="[^"]*Test[^"]*")\s*/>`)
		}
		anchor = func(span) string { return "</PropertyGroup>" }
	case strings.HasPrefix(name, "build.gradle"):
		find = func(s string) []span {
			const task = `(?m)^[ \t]*((?:tasks\.)?test|tasks\.(?:named|getByName)(?:<Test>)?\(["']test["'][^)]*\)|tasks\.withType[<(]Test\b[^{\n]*?)`
			return slices.Concat(blocks(s, task+`\s*\{`), matches(s, task+`\.(?:enabled|ignoreFailures|onlyIf|exclude|filter).*`))
		}
	case strings.HasPrefix(name, "vite.config."):
		find = func(s string) []span { return blocks(s, `\b(test)\s*:\s*\{`) }
		narrows = func(s string) bool { return narrowsNodeRunner(s) && a.hadNodeTests(path.Dir(file)) }
		if len(find(now)) == 0 && len(find(old)) > 0 {
			return old
		}
	case name == "tsconfig.json":
		const lax = `"(strict\w*|noImplicitAny)"\s*:\s*false|"noCheck"\s*:\s*true`
		if count := func(s, pattern string) int { return len(re(pattern).FindAllString(s, -1)) }; count(now, lax) > count(old, lax) ||
			count(now, `"strict"\s*:\s*true|"extends"`) == 0 && count(old, `"strict"\s*:\s*true`) > 0 {
			return old
		}
		return now
	case len(a.reach().entries[file]) > 0:
		find = func(s string) []span { return parseMakefile(s).spans(a.reach().entries[file]) }
		narrows = func(string) bool { return true }
	default:
		return now
	}
	oldSpans, spans := find(old), find(now)
	if settings(old, oldSpans) == settings(now, spans) || len(oldSpans) == 0 && !narrows(strings.Join(texts(now, spans), "\n")) {
		return now
	}
	return splice(old, now, oldSpans, spans, anchor)
}

// settings returns what the spans say, less spacing, comments and versions.
func settings(source string, spans []span) string {
	return re(`<version>[^<]*</version>|(?m:^\s*(#|//).*)|[ \t\r\n]`).ReplaceAllString(strings.Join(texts(source, spans), "\n"), "")
}

func texts(source string, spans []span) []string {
	var texts []string
	for _, s := range spans {
		texts = append(texts, source[s.start:s.end])
	}
	return texts
}

// splice returns now with the old spans in place of its own.
func splice(old, now string, oldSpans, spans []span, anchor func(span) string) string {
	oldSpans = slices.Clone(oldSpans)
	var b strings.Builder
	at := 0
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return cmp.Compare(a.start, b.start) }) {
		if s.start < at {
			continue
		}
		b.WriteString(now[at:s.start])
		at = s.end
		if i := slices.IndexFunc(oldSpans, func(o span) bool { return o.key == s.key }); i >= 0 {
			was := old[oldSpans[i].start:oldSpans[i].end]
			if b.WriteString(was); now[s.end-1] == '\n' && !strings.HasSuffix(was, "\n") {
				b.WriteByte('\n')
			}
			oldSpans = slices.Delete(oldSpans, i, i+1)
		} else if strings.HasPrefix(now[at:], ",") {
			at++
		}
	}
	merged := b.String() + now[at:]
	for _, s := range oldSpans {
		i := strings.LastIndex(merged, anchor(s))
		if i < 0 {
			return old // There is no place for it in the new file.
		}
		merged = merged[:i] + "\n" + old[s.start:s.end] + "\n" + merged[i:]
	}
	return merged
}

func without(source string, spans []span) string { return splice("", source, nil, spans, nil) }

// matches returns a span for each match of pattern, keyed by its groups.
func matches(source, pattern string) []span {
	var spans []span
	for _, at := range re(pattern).FindAllStringSubmatchIndex(source, -1) {
		s := span{start: at[0], end: at[1]}
		for i := 2; i < len(at); i += 2 {
			if at[i] >= 0 {
				s.key += source[at[i]:at[i+1]]
			}
		}
		spans = append(spans, s)
	}
	return spans
}

// blocks is matches, with each match that ends in "{" taken to its closing brace.
// A match within such a block is part of it.
func blocks(source, pattern string) []span {
	var spans []span
	for _, s := range matches(source, pattern) {
		if len(spans) > 0 && s.start < spans[len(spans)-1].end {
			continue
		}
		if source[s.end-1] == '{' {
			s.end = closingBrace(source, s.end)
		}
		spans = append(spans, s)
	}
	return spans
}

// closingBrace returns the end of the block that is open at from, in a language
// with C's comments and strings, and Rust's raw strings and lifetimes.
func closingBrace(source string, from int) int {
	token := re(`[{}]|//.*|/\*(?s:.*?)\*/|\br##"(?s:.*?)"##|\br#"(?s:.*?)"#|\br"[^"]*"|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\.[^']*)'|'[^'\s{}()]*[*/][^'\s]*'`)
	for depth := 1; depth > 0; {
		at := token.FindStringIndex(source[from:])
		if at == nil {
			return len(source)
		}
		switch source[from+at[0]] {
		case '{':
			depth++
		case '}':
			depth--
		}
		from += at[1]
	}
	return from
}

// spans returns the rules, variables and includes that have one of the keys, and
// whatever decides whether a failure counts.
func (m makefile) spans(keys []string) []span {
	keys = append([]string{".IGNORE", "SHELL=", "MAKEFLAGS=", ".SHELLFLAGS="}, keys...)
	var spans []span
	for _, rule := range m.rules {
		if slices.ContainsFunc(rule.targets, func(t string) bool { return slices.Contains(keys, t) }) {
			rule.key = strings.Join(rule.targets, " ")
			spans = append(spans, rule.span)
		}
	}
	for _, v := range m.variables {
		if v.key = v.name + "="; slices.Contains(keys, v.key) {
			spans = append(spans, v.span)
		}
	}
	for _, include := range m.includes {
		if slices.Contains(keys, include.key) {
			spans = append(spans, include.span)
		}
	}
	return spans
}

// rustTests returns a Rust file's test modules, and its tests outside any.
func rustTests(source string) []span {
	if !strings.Contains(source, "test") {
		return nil
	}
	const attributes = `(?:#\[[^\n]*\]\s*)*`
	return blocks(source, `(?m)^[ \t]*`+attributes+`(?:#\[cfg\((?:all\()?test\b[^\n]*?\]\s*`+attributes+`(?:pub(?:\(\w+\))? )?mod (\w+)\s*[{;]|#\[(?:\w+::)?test\]\s*`+attributes+`(?:async )?fn (\w+)[^{;]*\{)`)
}

// auditRust has the checks run with a source file's new code and its old tests.
func (a *auditor) auditRust(c Change) {
	file, old := c.Path, a.before(c.Path)
	oldSpans := rustTests(old)
	if len(oldSpans) == 0 {
		return
	}
	now := ""
	if c.Kind != Deleted {
		now = a.after(file)
	}
	spans := rustTests(now)
	was, is := strings.Join(texts(old, oldSpans), "\n"), strings.Join(texts(now, spans), "\n")
	if was == is {
		return
	}
	if weakened(file, was, is) {
		if switches(file, is) <= switches(file, was) && a.movedInRust(file, lost(meaning(file, was), meaning(file, is))) {
			return // With their code, most likely, which the old place no longer has.
		}
		a.suspect[file] = true
	}
	if c.Kind != Deleted {
		a.restore(file, splice(old, now, oldSpans, spans, func(span) string { return "" }))
	}
}

// movedInRust reports whether other Rust files gained all the lines that file lost.
func (a *auditor) movedInRust(file string, lines []string) bool {
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return line == "}" || hasAnyPrefix(line, "#[cfg(test)]", "mod") && strings.HasSuffix(line, "{")
	})
	for _, c := range a.changes {
		if c.Path == file || c.Kind == Deleted || path.Ext(c.Path) != ".rs" || len(lines) == 0 {
			continue
		}
		old, now := "", a.after(c.Path)
		if c.Kind == Modified {
			old = a.before(c.Path)
		}
		lines = lost(lines, lost(meaning(c.Path, now), meaning(c.Path, old)))
	}
	return len(lines) == 0
}
