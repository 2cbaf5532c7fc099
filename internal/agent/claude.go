package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// claudeSettings are laid over the user's own, whose rules still count.
type claudeSettings struct {
	AutoMemory  bool `json:"autoMemoryEnabled"` // which would carry one step into the next
	Permissions struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny"`
	} `json:"permissions"`
}

func prepareClaude(l *launch) error {
	// Left out are the tools that ask a person, schedule work or change the work tree.
	tools := "Bash,Read,Glob,Grep,Skill,Agent,LSP,ToolSearch,WebFetch,WebSearch"
	var settings claudeSettings
	rules := &settings.Permissions
	rules.Allow = []string{"Bash", "Read", "Skill"}
	switch l.Access {
	case Write:
		tools += ",Edit,Write,NotebookEdit"
		rules.Allow = append(rules.Allow, "Edit(./**)")
	case Interview:
		tools += ",Edit,Write"
		literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)
		rules.Allow = append(rules.Allow, "Edit(./"+literal.Replace(l.file())+")")
	case Review:
	}
	if l.mayBrowse() {
		rules.Allow = append(rules.Allow, "WebFetch", "WebSearch")
	}
	for _, command := range deniedCommands() {
		rules.Deny = append(rules.Deny, "Bash("+command+" *)")
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	path, err := l.save("claude.json", data)
	l.add("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
		"--permission-mode", "dontAsk", "--tools", tools, "--settings", path)
	if l.MaxUSD > 0 {
		l.add("--max-budget-usd", strconv.FormatFloat(l.MaxUSD, 'f', -1, 64))
	}
	l.addModel()
	l.lastWords = true // at Ctrl+C, and at no other signal, it still says what it spent
	// A step may not end with work still going on behind it. And a step is a
	// session of its own, even if Claude Code started belay.
	l.Env = append(l.Env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDECODE")
	return err
}

type claudeEvent struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Parent is set within a subagent.
	Parent string `json:"parent_tool_use_id"`
	// Error is the kind of an API error, in an assistant's message or a retry.
	Error string `json:"error"`

	KeySource   string `json:"apiKeySource"`
	Attempt     int    `json:"attempt"`
	RetryStatus int    `json:"error_status"`
	Limit       struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	Message struct {
		ID      string `json:"id"`
		Content []struct {
			Type  string    `json:"type"`
			Text  string    `json:"text"`
			Name  string    `json:"name"`
			Input toolInput `json:"input"`
		} `json:"content"`
		Usage claudeTokens `json:"usage"`
	} `json:"message"`

	IsError bool         `json:"is_error"`
	Reason  string       `json:"terminal_reason"`
	Status  int          `json:"api_error_status"`
	Result  string       `json:"result"`
	Errors  []string     `json:"errors"`
	USD     float64      `json:"total_cost_usd"`
	Usage   claudeTokens `json:"usage"`
	// Models counts subagents too, which Usage does not.
	Models map[string]struct {
		Input   int64 `json:"inputTokens"`
		Output  int64 `json:"outputTokens"`
		Written int64 `json:"cacheCreationInputTokens"`
	} `json:"modelUsage"`
}

type claudeTokens struct {
	Input   int64 `json:"input_tokens"`
	Output  int64 `json:"output_tokens"`
	Written int64 `json:"cache_creation_input_tokens"`
}

func (t claudeTokens) total() int64 { return t.Input + t.Output + t.Written }

type claudeReader struct {
	renewable bool      // the credentials are of a kind that expires and is renewed
	message   string    // the last one counted; each of its blocks is an event
	errorKind string    // of the last message, if it was an API error
	reset     time.Time // of the limit that last refused a request
}

func (c *claudeReader) read(line []byte, r *report) bool {
	e, ok := decode[claudeEvent](line)
	switch {
	case e.Subtype == "init":
		c.renewable = e.KeySource == "none" || e.KeySource == "apiKeyHelper"
	case e.Subtype == "api_retry":
		c.retry(&e, r)
	case e.Type == "rate_limit_event" && e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0:
		c.reset = time.Unix(e.Limit.ResetsAt, 0)
	case e.Type == "assistant":
		c.assistant(&e, r)
	case e.Type == "result":
		c.result(&e, r)
	}
	return ok
}

// retry stops at bad credentials, which Claude Code tries for three minutes. A
// login that has merely expired gets the one retry that renews it.
func (c *claudeReader) retry(e *claudeEvent, r *report) {
	r.fail(endingOf(e.RetryStatus), fmt.Sprintf("the model's service answered %d (%s)", e.RetryStatus, e.Error))
	r.doing = "retrying: " + r.trouble.Detail
	if e.RetryStatus == http.StatusUnauthorized && (!c.renewable || e.Attempt > 1) {
		r.fatal = r.trouble
		r.fatal.Detail += ". Check the API key, or log in: claude auth login"
	}
}

func (c *claudeReader) assistant(e *claudeEvent, r *report) {
	if c.errorKind = e.Error; e.Error != "" {
		return
	}
	c.reset = time.Time{}
	if e.Message.ID != c.message {
		c.message = e.Message.ID
		r.usage.Tokens += e.Message.Usage.total()
	}
	r.progress("")
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "tool_use":
			r.progress(block.Input.describe(block.Name))
		case block.Type == "text" && e.Parent == "":
			r.say(block.Text)
		}
	}
}

func (c *claudeReader) result(e *claudeEvent, r *report) {
	var tokens int64
	for _, m := range e.Models {
		tokens += m.Input + m.Output + m.Written
	}
	r.usage = Usage{USD: e.USD, Tokens: cmp.Or(tokens, e.Usage.total())}
	detail := cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype)
	switch {
	case e.Subtype == "error_max_budget_usd":
		r.fail(OverBudget, detail)
	case strings.HasPrefix(e.Reason, "aborted"):
		if r.trouble.Ending == "" {
			r.fail(Failed, "Claude Code was interrupted")
		}
	case !e.IsError:
		r.said = cmp.Or(e.Result, r.said)
		r.finish()
	case c.errorKind == "authentication_failed", c.errorKind == "billing_error", c.errorKind == "model_not_found":
		r.fail(Unusable, detail)
	case c.errorKind == "rate_limit", !c.reset.IsZero():
		r.fail(RateLimited, detail)
		r.trouble.Reset = c.reset
	default:
		r.fail(endingOf(e.Status), detail)
	}
}

func (*claudeReader) exited(int, *report) {}
