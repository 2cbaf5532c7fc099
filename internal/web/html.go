package web

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/clipperhouse/displaywidth"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/page.js
	pageJS string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"css":    func() template.CSS { return template.CSS(pageCSS) },
		"js":     func() template.JS { return template.JS(pageJS) },
		"policy": policy,
		"spans":  spans,
		"clip":   func(width int, s string) string { return displaywidth.TruncateString(s, width, "…") },
	}).Parse(pageHTML))
})

// policy is the page's Content-Security-Policy: its own style and script, known
// by their hashes, and nothing else. Only the live page may call its server.
func policy(live bool) string {
	hash := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hash(pageCSS) + "; script-src " + hash(pageJS)
	if live {
		p += "; connect-src 'self'"
	}
	return p
}

// A span is a piece of a sentence, which may be code.
type span struct {
	Text string
	Code bool
}

// spans splits a sentence at its backticks, if they pair up.
func spans(s string) []span {
	pieces := strings.Split(s, "`")
	if len(pieces)%2 == 0 || strings.Contains(s, "``") {
		return []span{{Text: s}}
	}
	all := make([]span, len(pieces))
	for i, piece := range pieces {
		all[i] = span{piece, i%2 == 1}
	}
	return all
}

// HTML writes the report as one HTML file, which needs nothing else. Values that
// look like secrets are masked, and absolute paths shortened.
func (s *Source) HTML(ctx context.Context, w io.Writer) error {
	p, clean, err := s.report(ctx)
	if err != nil {
		return err
	}
	if addDiffs(ctx, s.Repo, p.Phases, clean); ctx.Err() != nil {
		return ctx.Err()
	}
	return pageTemplate().Execute(w, p)
}

// report returns the whole page but for its diffs, cleaned for sharing.
func (s *Source) report(ctx context.Context) (*page, cleaner, error) {
	if err := s.refresh(); err != nil {
		return nil, nil, err
	}
	d := drawing{Source: s, clean: s.forSharing(), now: time.Now(), whole: func(string) bool { return true }}
	p := d.page(ctx)
	d.clean.all(p)
	return p, d.clean, nil
}
