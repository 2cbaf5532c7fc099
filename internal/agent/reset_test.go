package agent

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseReset(t *testing.T) {
	now := time.Date(2030, time.December, 30, 18, 56, 20, 0, time.UTC)
	for message, want := range map[string]string{
		"Please try again in 1.5s.":                    "2030-12-30 18:56:21.5",
		"Please try again in 500ms.":                   "2030-12-30 18:56:20.5",
		"Your quota will reset after 1h2m3s.":          "2030-12-30 19:58:23",
		"Try again in 2 days 3 hours and 4 minutes.":   "2031-01-01 22:00:20",
		"or try again at 7:30 PM.":                     "2030-12-30 19:31:00",
		"or try again at 6:56 PM.":                     "2030-12-30 18:57:00",
		"or try again at 6:54 PM.":                     "2030-12-30 18:55:00",
		"or try again at 12:05 AM.":                    "2030-12-31 00:06:00",
		"or try again at Jan 2nd, 2031 9:00 AM.":       "2031-01-02 09:01:00",
		"limit · resets 3pm (America/Los_Angeles)":     "2030-12-30 23:01:00",
		"weekly limit · resets Dec 31 at 3pm (UTC)":    "2030-12-31 15:01:00",
		"resets 3pm (Nowhere/Land)":                    "",
		"try again at 77:99 PM":                        "",
		"try again in 99999999999999999999999999 days": "",
		"try again in a moment":                        "",
	} {
		var got string
		if reset := parseReset(message, now); !reset.IsZero() {
			got = reset.UTC().Format("2006-01-02 15:04:05.999")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}
