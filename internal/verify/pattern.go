package verify

import (
	"regexp"
	"sync"
)

var compiled sync.Map

// re compiles a constant pattern the first time that it is needed, so that a
// start of belay pays for none.
func re(pattern string) *regexp.Regexp {
	r, ok := compiled.Load(pattern)
	if !ok {
		r, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return r.(*regexp.Regexp)
}
