package agent

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"belay/internal/proc"
	"belay/internal/text"
)

// A replay is the output of an agent program, and how it ended.
type replay struct {
	name, agent    string
	stdout, stderr string
	ended          proc.Result
	req            Request

	want    Result // its Detail need only be part of the real one
	stopped bool
}

func (r replay) run() (got Result, stopped bool) {
	i := slices.IndexFunc(adapters(), func(a adapter) bool { return a.name == r.agent })
	w := newWatcher(r.req, adapters()[i], func() { stopped = true })
	stdout, stderr := w.streams(io.Discard)
	_, _ = io.WriteString(stdout, r.stdout)
	_, _ = io.WriteString(stderr, r.stderr)
	w.close()
	if stopped {
		return w.complete(w.report.fatal), true
	}
	return w.complete(w.judge(r.ended)), false
}

func lines(each ...string) string { return strings.Join(each, "\n") }

// alarming is prose that must never be taken for an error.
const alarming = "unexpected status 401: rate limit, usage limit, quota exceeded, API key not valid"

var (
	exit1    = proc.Result{Code: 1}
	wentIdle = proc.Result{Code: 143, Limit: proc.WentIdle}
	timedOut = proc.Result{Code: 143, Limit: proc.TimedOut}
)

func claudeReplays() []replay {
	const (
		prose   = `{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"` + alarming + `"}],"usage":{"input_tokens":7,"cache_read_input_tokens":900}}}`
		success = `{"is_error":false,"result":"All done.","total_cost_usd":0.5,"modelUsage":{"a":{"inputTokens":10,"outputTokens":5,"cacheReadInputTokens":900},"b":{"cacheCreationInputTokens":3}},"type":"result"}`
		login   = `{"type":"system","subtype":"init","apiKeySource":"none"}`
		first   = `{"type":"system","subtype":"api_retry","attempt":1,"error_status":401,"error":"authentication_failed"}`
		second  = `{"type":"system","subtype":"api_retry","attempt":2,"error_status":401,"error":"authentication_failed"}`
		limited = `{"type":"system","subtype":"api_retry","attempt":1,"error_status":429,"error":"rate_limit"}`
		aborted = `{"type":"result","is_error":false,"terminal_reason":"aborted_tools","total_cost_usd":2}`
	)
	failure := func(kind, status string) string {
		return lines(`{"type":"assistant","error":"`+kind+`","message":{"content":[{"type":"text","text":"Cause"}]}}`,
			`{"type":"result","subtype":"success","is_error":true,"result":"Cause","api_error_status":`+status+`}`)
	}
	done := Result{Ending: Finished, Said: "All done.", Usage: Usage{0.5, 18}}
	return []replay{
		{name: "success", stdout: lines(prose, `{"type":"user","message":{"content":"text"}}`, success), want: done},
		{name: "line ends", stdout: prose + "\r\n\r\n" + success + "\r\n", want: done},
		{name: "event past the limit", stdout: lines(`{"type":"user","x":"`+strings.Repeat("x", lineLimit)+`"}`, success), want: done},
		{name: "limit that passed", stdout: lines(limited, success), want: done},
		{name: "hangs when done", stdout: success, ended: wentIdle, want: done},
		{name: "renewed login", stdout: lines(login, first, success), want: done},
		{name: "bad login", stdout: lines(login, first, second), stopped: true, want: Result{Ending: Unusable, Detail: "401"}},
		{name: "bad key", stdout: first, stopped: true, want: Result{Ending: Unusable, Detail: "401"}},
		{name: "no credit", stdout: failure("billing_error", "400"), ended: exit1, want: Result{Ending: Unusable, Detail: "Cause"}},
		{name: "bad model", stdout: failure("model_not_found", "404"), ended: exit1, want: Result{Ending: Unusable, Detail: "Cause"}},
		{name: "overloaded", stdout: failure("server_error", "529"), ended: exit1, want: Result{Ending: RateLimited, Detail: "Cause"}},
		{name: "server error", stdout: failure("server_error", "500"), ended: exit1, want: Result{Ending: Failed, Detail: "Cause"}},
		{
			name: "usage limit", ended: exit1,
			stdout: lines(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":2000000000}}`, failure("rate_limit", "429")),
			want:   Result{Ending: RateLimited, Detail: "Cause", Reset: time.Unix(2000000000, 0)},
		},
		{
			name: "warning of a limit", ended: exit1,
			stdout: lines(`{"type":"rate_limit_event","rate_limit_info":{"status":"allowed_warning","resetsAt":2000000000}}`, failure("server_error", "500")),
			want:   Result{Ending: Failed, Detail: "Cause"},
		},
		{
			name: "budget", ended: exit1, req: Request{MaxUSD: 1},
			stdout: `{"type":"result","subtype":"error_max_budget_usd","is_error":true,"errors":["Spent"],"total_cost_usd":1.5}`,
			want:   Result{Ending: OverBudget, Detail: "Spent", Usage: Usage{USD: 1.5}},
		},
		{name: "done at the budget", stdout: success, req: Request{MaxUSD: 0.1}, want: done},
		{name: "timeout", stdout: aborted, ended: timedOut, want: Result{Ending: TimedOut, Usage: Usage{USD: 2}}},
		{name: "timeout in a limit", stdout: lines(limited, aborted), ended: timedOut, want: Result{Ending: RateLimited, Usage: Usage{USD: 2}}},
		{
			name: "crash", stdout: lines(prose, prose), stderr: "\x1b[31mout of memory", ended: exit1,
			want: Result{Ending: Failed, Detail: "exit status 1\nout of memory", Said: alarming, Usage: Usage{Tokens: 7}},
		},
		{name: "too old", stderr: "unknown option", ended: exit1, want: Result{Ending: Unusable, Detail: "unknown option"}},
		{name: "killed at the start", ended: proc.Result{Code: 137}, want: Result{Ending: Failed, Detail: "137"}},
	}
}

func codexReplays() (all []replay) {
	for message, want := range map[string]Ending{
		"Quota exceeded. See your plan.":                      Unusable,
		"Missing environment variable: `OPENAI_API_KEY`.":     Unusable,
		"unexpected status 404 Not Found":                     Unusable,
		"You’ve hit your usage limit.":                        RateLimited,
		"exceeded retry limit, last status: 429":              RateLimited,
		"unexpected status 400: no rate limit field expected": Failed,
		"high demand": Failed,
	} {
		all = append(all, replay{
			name: message, stdout: `{"type":"turn.failed","error":{"message":"` + message + `"}}`, ended: exit1,
			want: Result{Ending: want, Detail: message},
		})
	}
	prose := lines(`{"type":"item.completed","item":{"type":"command_execution","aggregated_output":"`+alarming+`"}}`,
		`{"type":"item.completed","item":{"type":"agent_message","text":"`+alarming+`"}}`)
	const retry = `{"type":"error","message":"Reconnecting... 1/5 (rate limit exceeded)"}`
	return append(all,
		replay{
			name:   "success",
			stdout: lines(retry, prose, `{"type":"turn.completed","usage":{"input_tokens":100,"cached_input_tokens":80,"output_tokens":5}}`),
			want:   Result{Ending: Finished, Said: alarming, Usage: Usage{Tokens: 25}},
		},
		replay{name: "crash after a limit that passed", stdout: lines(retry, prose), ended: exit1, want: Result{Ending: Failed, Said: alarming}},
		replay{
			name: "bad key", stdout: `{"type":"error","message":"Reconnecting... 1/5 (unexpected status 401 Unauthorized)"}`,
			stopped: true, want: Result{Ending: Unusable, Detail: "codex login"},
		},
	)
}

func geminiReplays() []replay {
	failure := func(message string, code int, want Ending) replay {
		return replay{
			name: message, stdout: `{"type":"result","status":"error","error":{"message":"[API Error: ` + message + `]"}}`,
			ended: proc.Result{Code: code}, want: Result{Ending: want, Detail: message},
		}
	}
	say := func(words string) string { return `{"type":"message","role":"assistant","content":"` + words + `"}` }
	return []replay{
		{
			name: "success",
			stdout: lines(`{"type":"message","role":"user","content":"brief"}`, say(alarming), `{"type":"tool_use","tool_name":"ls"}`,
				say("All "), say("done."), `{"type":"result","status":"success","stats":{"total_tokens":100,"cached":60}}`),
			want: Result{Ending: Finished, Said: "All done.", Usage: Usage{Tokens: 40}},
		},
		failure("who are you", 401%256, Unusable),
		failure("API key not valid", 400%256, Unusable),
		failure("too long", 400%256, Failed),
		failure("models/x is not found", 1, Unusable),
		failure("slow down", 429%256, RateLimited),
		failure("busy", 503%256, RateLimited),
		failure("oops", 500%256, Failed),
		{name: "not logged in", stderr: "Set an auth method", ended: proc.Result{Code: 41}, want: Result{Ending: Unusable, Detail: "auth method"}},
		{name: "a signal like a status", stdout: `{"type":"init"}`, ended: proc.Result{Code: 401 % 256}, want: Result{Ending: Failed}},
	}
}

func openCodeReplays() []replay {
	step := func(reason, cost string) string {
		return `{"type":"step_finish","part":{"reason":"` + reason + `","cost":` + cost + `,"tokens":{"input":5,"output":2,"reasoning":1,"cache":{"write":2,"read":900}}}}`
	}
	failure := func(status, message string, want Ending) replay {
		return replay{
			name: message, stdout: `{"type":"error","error":{"name":"APIError","data":{"statusCode":` + status + `,"message":"` + message + `"}}}`,
			ended: exit1, want: Result{Ending: want, Detail: message},
		}
	}
	logged := func(cause string) string {
		return `timestamp=now level=ERROR run=1 message="stream error" agent=build error.error="` + cause + `"`
	}
	return []replay{
		{
			name: "success", stderr: logged("Rate limit"), req: Request{MaxUSD: 0.5, MaxTokens: 5},
			stdout: lines(step("tool-calls", "0.25"), `{"type":"text","part":{"text":"`+alarming+`"}}`, step("stop", "0.5")),
			want:   Result{Ending: Finished, Said: alarming, Usage: Usage{0.75, 20}},
		},
		{name: "silent early end", stdout: step("tool-calls", "1"), want: Result{Ending: Failed, Detail: "permission", Usage: Usage{1, 10}}},
		{name: "dollars", stdout: step("tool-calls", "1"), req: Request{MaxUSD: 1}, stopped: true, want: Result{Ending: OverBudget, Usage: Usage{1, 10}}},
		{name: "tokens", stdout: step("tool-calls", "0"), req: Request{MaxTokens: 9}, stopped: true, want: Result{Ending: OverBudget, Usage: Usage{0, 10}}},
		failure("401", "who are you", Unusable),
		failure("400", "Your credit balance is too low", Unusable),
		failure("429", "insufficient_quota", Unusable),
		failure("429", "slow down", RateLimited),
		failure("500", "oops", Failed),
		{name: "silent wait", stderr: logged("Rate limit reached"), ended: wentIdle, want: Result{Ending: RateLimited, Detail: "Rate limit"}},
		{name: "silence", stderr: logged("socket closed"), ended: wentIdle, want: Result{Ending: WentIdle}},
		{name: "bad model", stderr: logged("Model not found: x"), stopped: true, want: Result{Ending: Unusable, Detail: "not found: x"}},
	}
}

func replays() (all []replay) {
	for i, some := range [][]replay{claudeReplays(), codexReplays(), geminiReplays(), openCodeReplays()} {
		for _, r := range some {
			r.agent = Names()[i]
			all = append(all, r)
		}
	}
	return all
}

func TestEndings(t *testing.T) {
	for _, r := range replays() {
		t.Run(r.agent+"/"+r.name, func(t *testing.T) {
			got, stopped := r.run()
			if strings.Contains(got.Detail, r.want.Detail) && (got.Detail == "") == (got.Ending == Finished) {
				r.want.Detail = got.Detail
			}
			if got != r.want || stopped != r.stopped || got.Ending != Finished && got.Detail == "" {
				t.Errorf("got  %+v, stopped %v\nwant %+v, stopped %v", got, stopped, r.want, r.stopped)
			}
		})
	}
}

func TestResetComesFromTheMessageOrAHeader(t *testing.T) {
	for agent, stdout := range map[string]string{
		"codex":    `{"type":"turn.failed","error":{"message":"Rate limit reached. Please try again in 2h."}}`,
		"opencode": `{"type":"error","error":{"data":{"statusCode":429,"responseHeaders":{"retry-after":"7200"}}}}`,
	} {
		earliest := time.Now().Add(2 * time.Hour)
		got, _ := replay{agent: agent, stdout: stdout, ended: exit1}.run()
		if got.Reset.Before(earliest) || got.Reset.After(time.Now().Add(2*time.Hour)) {
			t.Errorf("%s: got %+v", agent, got)
		}
	}
}

func TestActivity(t *testing.T) {
	for _, c := range []struct{ agent, event, want string }{
		{"claude", `{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Edit","input":{"file_path":"a.go"}}]}}`, "Edit a.go"},
		{"claude", `{"type":"assistant","message":{"content":[{"type":"text","text":"one\n\u001b[2Jtwo"}]}}`, "one two"},
		{"codex", `{"type":"item.started","item":{"type":"command_execution","command":"/bin/bash -c 'go test'"}}`, "$ go test"},
		{"codex", `{"type":"item.started","item":{"type":"file_change","changes":[{"path":"a.go"}]}}`, "edit a.go"},
		{"gemini", `{"type":"tool_use","tool_name":"glob","parameters":{"command":7,"pattern":"*.go"}}`, "glob *.go"},
		{"opencode", `{"type":"tool_use","part":{"tool":"read","state":{"input":{"filePath":"a.go"}}}}`, "read a.go"},
	} {
		var got []string
		replay{agent: c.agent, stdout: c.event, req: Request{Activity: func(line string) { got = append(got, line) }}}.run()
		if !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", c.agent, got, c.want)
		}
	}
}

func FuzzEvents(f *testing.F) {
	for _, r := range replays() {
		if len(r.stdout) < lineLimit {
			f.Add(uint8(slices.Index(Names(), r.agent)), r.stdout, r.stderr, uint8(r.ended.Code))
		}
	}
	f.Fuzz(func(t *testing.T, agent uint8, stdout, stderr string, code uint8) {
		var shown []string
		got, _ := replay{
			agent: Names()[int(agent)%len(Names())], stdout: stdout, stderr: stderr, ended: proc.Result{Code: int(code)},
			req: Request{Activity: func(line string) { shown = append(shown, line) }},
		}.run()
		if got.Ending == "" || got.Ending == Finished && code != 0 || got.Ending != RateLimited && !got.Reset.IsZero() {
			t.Errorf("exit status %d gave %+v", code, got)
		}
		if got.Usage.USD < 0 || got.Usage.Tokens < 0 {
			t.Errorf("usage is %+v", got.Usage)
		}
		for _, s := range append(shown, got.Detail, got.Said) {
			if len(s) > 3*detailLimit || !utf8.ValidString(s) || s != text.Plain(s) {
				t.Errorf("unsafe text %q", s)
			}
		}
	})
}
