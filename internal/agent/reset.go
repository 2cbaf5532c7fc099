package agent

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const resetLead = `(?i)\b(?:try again|retry|resets?) `

var (
	// "try again in 2 hours 5 minutes", "reset after 1h2m3.5s"
	resetSpan = lazyRegexp(resetLead + `(?:in|after) ((?:[\d.]+ ?[a-z]+[ ,]*(?:and )?)+)`)
	spanPart  = lazyRegexp(`(?i)([\d.]+) ?(ms|mil|[dhms])`)
	// "try again at Jan 5th, 2027 6:56 PM", "resets 7pm (Europe/Oslo)"
	resetClock = lazyRegexp(resetLead + `(?:at |on )?(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?` +
		`(\d\d?)(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// parseReset returns the time at which an error message says that a limit ends,
// or zero. A time of day with no zone is in the zone of now.
func parseReset(message string, now time.Time) time.Time {
	if m := resetSpan().FindStringSubmatch(message); m != nil {
		return afterSpan(m[1], now)
	}
	m := resetClock().FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	month, day, hour, minute, half, zoneName := m[1], m[2], m[3], m[4], m[5], m[6]
	if minute == "" {
		minute = "00"
	}
	clock, err := time.Parse("3:04pm", hour+":"+minute+strings.ToLower(half))
	if err != nil {
		return time.Time{}
	}
	if zoneName != "" {
		zone, err := time.LoadLocation(zoneName)
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	// The seconds were dropped, so only the end of that minute is sure.
	on := func(month time.Month, day int) time.Time {
		return time.Date(now.Year(), month, day, clock.Hour(), clock.Minute()+1, 0, 0, now.Location())
	}
	// A time just past is a slow clock or a slow exit, and not tomorrow.
	recently := now.Add(-10 * time.Minute)
	if month == "" {
		if reset := on(now.Month(), now.Day()); reset.After(recently) {
			return reset
		}
		return on(now.Month(), now.Day()+1)
	}
	date, err := time.Parse("Jan 2", month+" "+day)
	if err != nil {
		return time.Time{}
	}
	reset := on(date.Month(), date.Day())
	if reset.Before(now.AddDate(0, -6, 0)) {
		reset = reset.AddDate(1, 0, 0)
	}
	return reset
}

func afterSpan(span string, now time.Time) time.Time {
	units := map[string]time.Duration{
		"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond, "mil": time.Millisecond,
	}
	var seconds float64
	for _, part := range spanPart().FindAllStringSubmatch(span, -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		seconds += n * units[strings.ToLower(part[2])].Seconds()
	}
	return afterSeconds(seconds, now)
}

// afterSeconds returns zero for a wait that cannot be meant.
func afterSeconds(seconds float64, now time.Time) time.Time {
	const year = 365 * 24 * 60 * 60
	if seconds > 0 && seconds < year {
		return now.Add(time.Duration(seconds * float64(time.Second)))
	}
	return time.Time{}
}
