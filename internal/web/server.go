package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"belay/internal/text"
)

// A Server serves the live page of one plan, on loopback.
type Server struct {
	socket *socket

	mu     sync.Mutex
	source *Source
	// changed is closed, and replaced, when the source has changed.
	changed chan struct{}
}

// Listen opens the plan's address: the one it had last, if that is free and port
// is 0. The source must be in a repository. Call [Server.Serve] next.
func Listen(source *Source, port int) (*Server, error) {
	if err := source.refresh(); err != nil {
		return nil, err
	}
	socket, err := listen(source.Repo.StateDir(), source.File.Name, port)
	if err != nil {
		return nil, err
	}
	return &Server{socket: socket, source: source, changed: make(chan struct{})}, nil
}

// URL returns the address of the page. Whoever has it can read the page.
func (s *Server) URL() string { return s.socket.url() }

// Serve serves until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	defer func() { _ = s.socket.lock.Unlock() }()
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() { s.watch(ctx) })

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.page)
	mux.HandleFunc("GET /events", s.events)
	server := &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(s.socket); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard lets through only the user's own browser. The token keeps out the
// machine's other users. The Host header gives away a site that has pointed its
// own name at loopback; its port is free, so that the page can be forwarded.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy(true)+"; frame-ancestors 'none'")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")

		host, _, _ := net.SplitHostPort(r.Host)
		token := r.URL.Query().Get("token")
		if host != loopback && host != "localhost" || subtle.ConstantTimeCompare([]byte(token), []byte(s.socket.Token)) != 1 {
			http.Error(w, "Open the whole address that belay serve printed.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// page serves the page. Only the phases that the query has as open come whole.
func (s *Server) page(w http.ResponseWriter, r *http.Request) {
	open := r.URL.Query()["open"]
	s.mu.Lock()
	d := drawing{Source: s.source, clean: text.Plain, now: time.Now(), whole: func(key string) bool { return slices.Contains(open, key) }}
	p := d.page(r.Context())
	s.mu.Unlock()

	p.Live = true
	d.clean.all(p)
	addDiffs(r.Context(), s.source.Repo, p.Phases, d.clean)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = pageTemplate().Execute(w, p) // only the connection can fail
}

// events sends an empty event at once, and another after each change.
func (s *Server) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if _, err := io.WriteString(w, "data:\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
