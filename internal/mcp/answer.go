package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"

	"belay/internal/engine"
	"belay/internal/text"
)

// read turns a submitted result into the step's answer. If a verdict was due and
// there is none, unread says why; the engine then asks again.
func (t task) read(result string) (a engine.Answer, unread string, err error) {
	a.Outcome = engine.Done
	switch word, rest := firstWord(result); {
	case word == "blocked" && rest == "":
		return a, "", errors.New("a block needs its reason, as in: blocked: the API key is missing")
	case word == "blocked":
		a.Outcome, a.Reason = engine.GaveUp, rest
	case t.Kind == engine.CrossCheck:
		a.Verdict, unread = crossCheck(result, t.keys())
	case t.Kind.Judges() && (word == "passed" || word == "failed"), t.Kind == engine.Final && word == "done":
		a.Verdict = &engine.Verdict{Passed: word != "failed"}
		if rest != "" {
			const longest = 16 << 10
			a.Verdict.Evidence = []string{text.Head(rest, longest)}
		}
	case t.Kind.Judges():
		unread = "its first word was neither `passed` nor `failed`"
	case word == "defer":
		a.Outcome = engine.Deferred
	// Where tests must fail, "failed" may well mean that they did.
	case word == "failed" && len(t.MustFail) == 0:
		a.Outcome, a.Reason = engine.Failed, "you reported a failure: "+cmp.Or(rest, word)
	case word == "done":
		a.Summary = rest
	}
	return a, unread, nil
}

// firstWord splits off a result's first word, in lower case and without the
// white space, quotes or emphasis around it.
func firstWord(result string) (word, rest string) {
	result = strings.TrimLeft(result, " \t\r\n*_`\"'")
	rest = strings.TrimLeftFunc(result, unicode.IsLetter)
	word = strings.ToLower(result[:len(result)-len(rest)])
	rest = strings.TrimLeft(rest, "*_`\"'.!")
	return word, strings.TrimSpace(strings.TrimLeft(rest, " :,;-–—"))
}

// crossCheck reads the JSON in a result, which must say true or false for each key.
func crossCheck(result string, keys []string) (v *engine.Verdict, unread string) {
	var said map[string]json.RawMessage
	start, end := strings.Index(result, "{"), strings.LastIndex(result, "}")
	if start < 0 || end < start || json.Unmarshal([]byte(result[start:end+1]), &said) != nil {
		return nil, "it held no JSON object"
	}
	v = &engine.Verdict{Passed: true}
	var unanswered []string
	for _, key := range keys {
		switch string(said[key]) {
		case "true":
		case "false":
			v.Passed, v.Evidence = false, append(v.Evidence, "This test is missing: "+key)
		default:
			unanswered = append(unanswered, key)
		}
	}
	if unanswered != nil {
		return nil, "it gave neither true nor false for " + text.List(unanswered)
	}
	return v, ""
}
