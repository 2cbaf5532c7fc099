package web

import (
	"context"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle lets a burst of changes become one update.
	settle = 100 * time.Millisecond
	// patrol is the time between looks that nothing prompted. A run that is
	// killed changes no file, and some file systems report no changes.
	patrol = 2 * time.Second
)

// watch keeps the source up to date until ctx ends.
func (s *Server) watch(ctx context.Context) {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
	} else {
		watcher = &fsnotify.Watcher{} // reports nothing, which leaves it to the patrol
	}
	ticker := time.NewTicker(patrol)
	defer ticker.Stop()

	for due := time.After(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-watcher.Events:
		case <-watcher.Errors: //nolint:errcheck // changes may have been missed, so look again
		case <-ticker.C:
		case <-due:
			due = nil
			for _, dir := range s.refresh() {
				if err == nil {
					_ = watcher.Add(dir)
				}
			}
			continue
		}
		if due == nil {
			due = time.After(settle)
		}
	}
}

// refresh tells the pages of any change, and returns the folders to watch. A
// plan is replaced whole when it is marked, so its file cannot be watched.
func (s *Server) refresh() (dirs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.source.stamp()
	_ = s.source.refresh() // the page shows the error
	if s.source.stamp() != before {
		close(s.changed)
		s.changed = make(chan struct{})
	}
	dirs = []string{s.source.Repo.StateDir()}
	for _, file := range s.source.File.Sources {
		dirs = append(dirs, filepath.Dir(file.Path))
	}
	return dirs
}
