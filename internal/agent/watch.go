package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"belay/internal/proc"
	"belay/internal/text"
)

// A reader follows the events of one program.
type reader interface {
	// read takes a line of standard output. It returns false if that is no event.
	read(line []byte, r *report) bool
	// exited takes the exit status of a program that ended by itself.
	exited(code int, r *report)
}

// A logReader is a reader that also takes the lines of standard error.
type logReader interface {
	readLog(line []byte, r *report) bool
}

// A report is what a program's events have said so far.
type report struct {
	began    bool // there has been an event
	finished bool // the last word was that the work is done
	usage    Usage
	said     string
	doing    string
	// trouble is the ending that the step has if it ends now. A program that
	// retries may yet get past it.
	trouble Result
	// fatal is an ending for which the program must be stopped.
	fatal Result
}

// progress notes that the model has answered, so that any trouble is over.
func (r *report) progress(doing string) {
	r.finished, r.trouble = false, Result{}
	if strings.TrimSpace(doing) != "" {
		r.doing = doing
	}
}

func (r *report) say(message string) {
	r.progress(message)
	r.said = message
}

func (r *report) finish() { r.finished, r.trouble = true, Result{} }

func (r *report) fail(ending Ending, detail string) {
	r.finished, r.trouble = false, Result{Ending: ending, Detail: detail}
}

// statusOverloaded is Anthropic's status for "come back later".
const statusOverloaded = 529

// endingOf says what an HTTP status from a model's service means for a step.
func endingOf(status int) Ending {
	switch status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound:
		return Unusable
	case http.StatusTooManyRequests, statusOverloaded:
		return RateLimited
	default:
		return Failed
	}
}

// mentions reports whether a program's own error message holds any of phrases,
// which are in lower case.
func mentions(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	for _, phrase := range phrases {
		if strings.Contains(message, phrase) {
			return true
		}
	}
	return false
}

// decode reads an event. A field of an unexpected type is passed over, because
// events of kinds that belay does not read use the same names for other things.
func decode[E any](line []byte) (event E, ok bool) {
	if !bytes.HasPrefix(line, []byte("{")) {
		return event, false
	}
	decoded := new(E) // only now, so that a flood of other lines costs no memory
	err := json.Unmarshal(line, decoded)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return *decoded, err == nil || mistyped
}

// A toolInput holds the arguments by which the programs name a tool's object.
type toolInput struct {
	Command     string `json:"command"`
	SnakePath   string `json:"file_path"`
	CamelPath   string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Query       string `json:"query"`
	URL         string `json:"url"`
	Description string `json:"description"`
}

func (in toolInput) describe(tool string) string {
	if in.Command != "" {
		return "$ " + in.Command
	}
	for _, object := range []string{in.SnakePath, in.CamelPath, in.Pattern, in.Query, in.URL, in.Description} {
		if object != "" {
			return tool + " " + object
		}
	}
	return tool
}

// activityPause is the least time between two calls of [Request.Activity].
const activityPause = 250 * time.Millisecond

// A watcher follows a running agent: it tells the caller what is going on, and
// stops an agent that cannot or must not go on.
type watcher struct {
	req    Request
	reader reader // nil for a shell line
	stop   func()
	other  *proc.Output // all output but events
	lines  []*proc.Lines

	mu     sync.Mutex
	report report
	latest []byte      // the activity that is yet to be shown
	pause  *time.Timer // set while the next one must wait
}

func newWatcher(req Request, a adapter, stop func()) *watcher {
	w := &watcher{req: req, stop: stop, other: proc.NewOutput(4 * detailLimit)}
	if a.newReader != nil {
		w.reader = a.newReader()
	}
	return w
}

// streams returns the writers for the agent's output, which also goes to log.
func (w *watcher) streams(log io.Writer) (stdout, stderr io.Writer) {
	if w.reader == nil {
		both := io.MultiWriter(log, w.other, w.split(4*activityLimit, w.show))
		return both, both
	}
	stdout = w.split(lineLimit, func(line []byte) { w.event(line, w.reader.read) })
	stderr = w.other
	if logs, ok := w.reader.(logReader); ok {
		stderr = w.split(detailLimit, func(line []byte) { w.event(line, logs.readLog) })
	}
	return io.MultiWriter(log, stdout), io.MultiWriter(log, stderr)
}

func (w *watcher) split(limit int, each func(line []byte)) io.Writer {
	lines := proc.NewLines(limit, func(line []byte, _ bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		each(line)
	})
	w.lines = append(w.lines, lines)
	return lines
}

func (w *watcher) event(line []byte, read func([]byte, *report) bool) {
	r := &w.report
	before, fatal := r.usage, r.fatal
	if !read(line, r) {
		if !bytes.HasPrefix(line, []byte("{")) { // not an event that was cut
			_, _ = w.other.Write(append(line, '\n'))
		}
		return
	}
	r.began = true
	if r.doing != "" {
		w.show([]byte(r.doing))
		r.doing = ""
	}
	// Nothing that was spent comes back, whatever a program says.
	r.usage = Usage{USD: max(r.usage.USD, before.USD), Tokens: max(r.usage.Tokens, before.Tokens)}
	if r.usage != before {
		if w.req.Spent != nil {
			w.req.Spent(r.usage)
		}
		if over := w.req.overBudget(r.usage); over != "" && !r.finished && r.trouble.Ending == "" {
			r.fatal = Result{Ending: OverBudget, Detail: over}
		}
	}
	if fatal.Ending != "" {
		r.fatal = fatal // the first cause stands
	} else if r.fatal.Ending != "" {
		w.stop()
	}
}

// overBudget says which limit u has reached, if any.
func (req Request) overBudget(u Usage) string {
	switch {
	case req.MaxUSD > 0 && u.USD >= req.MaxUSD:
		return fmt.Sprintf("spent $%.2f of $%.2f", u.USD, req.MaxUSD)
	case req.MaxTokens > 0 && u.USD == 0 && u.Tokens >= req.MaxTokens:
		return fmt.Sprintf("spent %d of %d tokens", u.Tokens, req.MaxTokens)
	default:
		return ""
	}
}

// show passes an activity on, now or after the pause. The last of a burst is
// the one that matters: it may be a command that runs for minutes.
func (w *watcher) show(activity []byte) {
	if activity = bytes.TrimSpace(activity); w.req.Activity == nil || len(activity) == 0 {
		return
	}
	w.latest = append(w.latest[:0], activity[:min(len(activity), 8*activityLimit)]...)
	if w.pause == nil {
		w.showLatest()
	}
}

func (w *watcher) showLatest() {
	line := string(w.latest)
	if w.req.Dir != "" {
		line = strings.ReplaceAll(line, " "+w.req.Dir+string(filepath.Separator), " ")
	}
	w.latest, w.pause = w.latest[:0], nil
	if line = text.Head(text.Line(line), activityLimit); line == "" {
		return
	}
	w.req.Activity(line)
	w.pause = time.AfterFunc(activityPause, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.showLatest()
	})
}

// close ends the watch, once the agent's output has ended.
func (w *watcher) close() {
	for _, lines := range w.lines {
		lines.Flush()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.latest = nil // so that the timer finds nothing to show
}

func (w *watcher) said() string {
	if w.reader == nil {
		return w.other.String()
	}
	return w.report.said
}
