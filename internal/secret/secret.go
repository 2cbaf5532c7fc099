// Package secret recognises text that looks like a credential, so that it can
// be kept out of a commit and masked in a report.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Masked stands in for a secret.
const Masked = "[masked]"

// A token is a shape that only one vendor's credentials have.
type token struct {
	// A token is one of the prefixes and then the rest. Looking for literals is
	// many times quicker than one pattern for both.
	prefixes []string
	rest     *regexp.Regexp
}

var tokens = sync.OnceValue(func() []token {
	shape := func(prefixes, rest string) token {
		return token{strings.Fields(prefixes), regexp.MustCompile("^" + rest)}
	}
	return []token{
		shape("AKIA ASIA", `[A-Z0-9]{16}\b`),
		shape("ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ gsk_ xai- dop_v1_ shpat_", `[A-Za-z0-9]{30,}`),
		shape("github_pat_ glpat- sk-ant- sk-proj- sk-or- sk-svcacct- pypi-AgE GOCSPX- ya29.", `[\w-]{20,}`),
		shape("sk-", `[A-Za-z0-9]{20,}`),
		shape("sk_live_ rk_live_ whsec_", `[A-Za-z0-9]{16,}`),
		shape("xoxb- xoxp- xoxa- xoxs- xapp-", `\d[A-Za-z0-9-]{10,}`),
		shape("AIza", `[\w-]{35}`),
		shape("SG.", `[\w-]{20,}\.[\w-]{20,}`),
		shape("AGE-SECRET-KEY-1", `[A-Z0-9]{50,}`),
		shape("hooks.slack.com/services/ discord.com/api/webhooks/", `[\w/-]{24,}`),
	}
})

// findTokens returns the vendors' tokens in s.
func findTokens(s string) []string {
	var found []string
	for _, t := range tokens() {
		for _, prefix := range t.prefixes {
			for at := 0; ; {
				i := strings.Index(s[at:], prefix)
				if i < 0 {
					break
				}
				start := at + i
				at = start + len(prefix)
				if start > 0 && unicode.In(rune(s[start-1]), unicode.Letter, unicode.Digit) && s[start-1] < utf8.RuneSelf {
					continue
				}
				if rest := t.rest.FindString(s[at:]); rest != "" {
					at += len(rest)
					found = append(found, s[start:at])
				}
			}
		}
	}
	return found
}

var patterns = sync.OnceValue(func() (p struct{ key, keyBlock, jwt, url, header, setting, flag *regexp.Regexp }) {
	const (
		begin = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
		name  = `(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|auth|signing|encryption|account|master)[_-]?key|_auth|_pass|_pwd|secret_key_base)`
		value = `("[^"\n]+"|'[^'\n]+'|[^\s"'&,;=` + "`" + `][^\s"'&,;` + "`" + `]*)`
	)
	p.key = regexp.MustCompile(begin + `(?:\s|\\[rn]|["'+]|[\w-]+: .*)*(?:[A-Za-z0-9+/]{40}|(?:[A-Za-z0-9+/=]+(?:\s|\\[rn])+)+-----END)`)
	// Output is often cut short, so a block need not end.
	p.keyBlock = regexp.MustCompile(begin + `(?:(?s:.*?)-----END [A-Z0-9 ]*-----|(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{16,})*)`)
	p.jwt = regexp.MustCompile(`\beyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*`)
	p.url = regexp.MustCompile(`(://[^\s/:@]*:)([^\s/"']+)@`)
	p.header = regexp.MustCompile(`(?i)(authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token|digest|apikey)[ \t]+)([\w.~+/=-]+)|((?:authorization["']?[ \t]*[:=][ \t]*["']?|\bbearer[ \t]+))([\w.~+/=-]{16,})`)
	p.setting = regexp.MustCompile(`(?i)([\w.-]*` + name + `)(["']?[ \t]*[:=][ \t]*)` + value)
	p.flag = regexp.MustCompile(`(?i)(--[\w-]*` + name + `)( )` + value)
	return p
})

// Holds reports whether s holds a private key, or a vendor's token that is not
// plainly made up.
func Holds(s string) bool {
	if strings.Contains(s, "PRIVATE KEY") && patterns().key.MatchString(s) {
		return true
	}
	return slices.ContainsFunc(findTokens(s), looksRandom)
}

// Assigns reports whether s, a file of settings, gives a real-looking value to
// a name such as password.
func Assigns(s string) bool {
	for _, m := range patterns().setting.FindAllStringSubmatch(s, -1) {
		if value := strings.Trim(m[3], `"'`); len(value) >= 8 && !isReference(value) && looksRandom(value) {
			return true
		}
	}
	return slices.ContainsFunc(patterns().url.FindAllStringSubmatch(s, -1), func(m []string) bool {
		return !isReference(m[2]) && looksRandom(m[2])
	})
}

// Sets reports whether s, a file that is meant for credentials, gives a name such
// as password any value but a reference or a placeholder.
func Sets(s string) bool {
	return slices.ContainsFunc(patterns().setting.FindAllStringSubmatch(s, -1), func(m []string) bool {
		value := strings.Trim(m[3], `"'`)
		return !isReference(value) && !isSwitch(value) && !strings.HasPrefix(value, "ENC[") && !isPlaceholder(value)
	})
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"true", "false", "null", "nil", "none"}, strings.ToLower(value))
}

func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return slices.ContainsFunc([]string{"example", "sample", "dummy", "fake", "placeholder", "changeme", "your", "test", "xxxx", "redacted"},
		func(word string) bool { return strings.Contains(lower, word) })
}

// looksRandom tells a real value from one typed for a test or a manual.
func looksRandom(value string) bool {
	lower := strings.ToLower(value)
	if isPlaceholder(value) || strings.Contains(lower, "0000") || strings.Contains(lower, "123456") || strings.Contains(lower, "abcdef") {
		return false
	}
	distinct := map[rune]bool{}
	for _, r := range value[len(value)/2:] {
		distinct[r] = true
	}
	return len(distinct) >= min(6, len(value)/2) && strings.ToLower(value) != value || len(distinct) >= 4 && strings.ContainsFunc(value, unicode.IsDigit)
}

// isReference reports whether a value only says where the secret is.
func isReference(value string) bool {
	return value == "" || strings.ContainsAny(value[:1], "$<{%*[(") || strings.Contains(value, "(") ||
		strings.HasPrefix(value, "process.env") || strings.HasPrefix(value, "os.environ")
}

// Mask replaces each value in s that looks like a secret with [Masked]. Commit
// ids and ordinary text are left alone.
func Mask(s string) string {
	p := patterns()
	s = p.keyBlock.ReplaceAllLiteralString(s, Masked)
	var pairs []string
	// Longest first, lest one that starts another leave its end showing.
	for _, token := range slices.SortedFunc(slices.Values(findTokens(s)), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, token, Masked)
	}
	s = strings.NewReplacer(pairs...).Replace(s)
	if strings.Contains(s, "eyJ") {
		s = p.jwt.ReplaceAllLiteralString(s, Masked)
	}
	s = p.url.ReplaceAllString(s, "${1}"+Masked+"@")

	var b strings.Builder
	for line := range strings.Lines(s) {
		if namesSecret(line) {
			line = p.header.ReplaceAllString(line, "${1}${3}"+Masked)
			line = maskValues(p.flag, maskValues(p.setting, line))
		}
		b.WriteString(line)
	}
	return b.String()
}

// namesSecret spares most lines the slow patterns, which ignore case.
func namesSecret(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "credential", "key", "auth", "bearer"},
		func(word string) bool { return strings.Contains(line, word) })
}

// maskValues masks the values that pattern finds as name, separator, value.
func maskValues(pattern *regexp.Regexp, line string) string {
	return pattern.ReplaceAllStringFunc(line, func(match string) string {
		m := pattern.FindStringSubmatch(match)
		name, separator, value := m[1], m[2], strings.Trim(m[3], `"'`)
		quoted := value != m[3]
		if isReference(value) && (!quoted || !strings.Contains(value, "(")) || isSwitch(value) {
			return match
		}
		// In "unexpected token: identifier" nothing is being set.
		set := separator == "=" || quoted && len(value) >= 6 && !strings.EqualFold(name, "token") ||
			separator != " " && name == strings.ToUpper(name)
		if !set && (len(value) < 6 || !strings.ContainsFunc(value, unicode.IsDigit)) {
			return match
		}
		return name + separator + strings.Replace(m[3], value, Masked, 1)
	})
}
