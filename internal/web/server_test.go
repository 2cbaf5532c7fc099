package web

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/exit"
	"belay/internal/journal"
	"belay/internal/view/viewtest"
)

func (p project) serve() (s *Server, stop func()) {
	s, err := Listen(p.source(), 0)
	if err != nil {
		p.Fatal(err)
	}
	ctx, cancel := context.WithCancel(p.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := s.Serve(ctx); err != nil {
			p.Error(err)
		}
	})
	stop = func() { cancel(); wg.Wait() }
	p.Cleanup(stop)
	return s, stop
}

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

func request(t *testing.T, method, url, host string) (status int, body string) {
	t.Helper()
	req, err := http.NewRequest(method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Host = host
	reply, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	holds(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "!unsafe")
	data, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(data)
}

func TestOnlyTheOwnerReadsThePage(t *testing.T) {
	s, _ := newProject(t, onePhase).serve()
	bare, _, _ := strings.Cut(s.URL(), "?")
	for _, c := range []struct {
		method, url, host string
		want              int
	}{
		{"GET", s.URL(), "", 200},
		{"GET", s.URL(), "localhost:8000", 200},
		{"GET", s.URL(), "example.com:80", 403},
		{"GET", s.URL() + "x", "", 403},
		{"GET", bare, "", 403},
		{"GET", bare + "events", "", 403},
		{"POST", s.URL(), "", 405},
	} {
		if status, body := request(t, c.method, c.url, c.host); status != c.want || strings.Contains(body, "Features") != (c.want == 200) {
			t.Errorf("%+v gave %d", c, status)
		}
	}
}

func TestAddressOutlivesTheServer(t *testing.T) {
	p := newProject(t, onePhase)
	first, stop := p.serve()
	if _, err := Listen(p.source(), 0); exit.CodeOf(err) != exit.Busy || !strings.Contains(err.Error(), first.URL()) {
		t.Errorf("a second server gave %v", err)
	}
	stop()
	second, stop := p.serve()
	if stop(); second.URL() != first.URL() {
		t.Errorf("%s became %s", first.URL(), second.URL())
	}
	files, _ := filepath.Glob(filepath.Join(p.StateDir(), "serve", "*.json"))
	if info, err := os.Stat(files[0]); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token is kept as %v, %v", info, err)
	}

	other, err := net.Listen("tcp", first.socket.host())
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	if _, err := Listen(p.source(), first.socket.Port); exit.CodeOf(err) != exit.Refused {
		t.Errorf("asking for a port in use gave %v", err)
	}
	if third, _ := p.serve(); third.socket.Token == first.socket.Token {
		t.Error("the token was kept, though another program has had the port")
	}
}

func TestPageFollowsTheJournalAndThePlan(t *testing.T) {
	p := newProject(t, onePhase)
	s, _ := p.serve()
	stream, err := client.Get(strings.Replace(s.URL(), "?", "events?", 1))
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)
	await := func(words string) {
		t.Helper()
		for events.Scan() {
			if _, body := request(t, "GET", s.URL()+"&open=phase-1", ""); events.Text() == "data:" && strings.Contains(body, words) {
				return
			}
		}
		t.Fatalf("no event brought %q: %v", words, events.Err())
	}

	viewtest.Start().Begin("1").Check("1", "--- FAIL: TestExpiry").Save(t, p.StateDir())
	await("--- FAIL: TestExpiry")
	_, closed := request(t, "GET", s.URL(), "")
	holds(t, closed, "!--- FAIL")

	p.write(viewtest.Name, "no plan at all")
	await("This page is out of date")
	p.write(viewtest.Name, strings.Replace(onePhase, "Features", "Renamed", 1))
	await("Renamed")

	if err := os.Remove(journal.Path(p.StateDir())); err != nil {
		t.Fatal(err)
	}
	await("No step is on record")
}
