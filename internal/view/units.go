package view

import (
	"fmt"
	"strings"
	"time"

	"belay/internal/engine"
)

// Cost is a sum of steps: dollars for those whose agent reported them, and
// tokens for the others. Neither is ever turned into the other.
type Cost engine.Cost

// CostOf returns the cost of one step.
func CostOf(reported engine.Cost) Cost {
	if reported.USD > 0 {
		return Cost{USD: reported.USD}
	}
	return Cost(reported)
}

// Plus returns the sum of two costs.
func (c Cost) Plus(d Cost) Cost { return Cost(engine.Cost(c).Plus(engine.Cost(d))) }

// String returns "$1.20", "35.2k tokens" or both, and "" if nothing was reported.
func (c Cost) String() string {
	var parts []string
	switch {
	case c.USD >= 0.005:
		parts = append(parts, fmt.Sprintf("$%.2f", c.USD))
	case c.USD > 0:
		parts = append(parts, "<$0.01")
	}
	switch {
	case c.Tokens >= 999_950:
		parts = append(parts, fmt.Sprintf("%.1fM tokens", float64(c.Tokens)/1e6))
	case c.Tokens >= 1000:
		parts = append(parts, fmt.Sprintf("%.1fk tokens", float64(c.Tokens)/1e3))
	case c.Tokens > 0:
		parts = append(parts, fmt.Sprintf("%d tokens", c.Tokens))
	}
	return strings.Join(parts, " + ")
}

// Took writes a duration to the precision that a reader wants: "0.4s", "3m 05s".
func Took(d time.Duration) string {
	switch s := int(d.Seconds()); {
	case d < 100*time.Millisecond:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds()))
	case s < 10:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm %02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh %02dm", s/3600, s/60%60)
	}
}

// Clock writes a duration as a stopwatch does: "0:07", "1:02:03".
func Clock(d time.Duration) string {
	s := max(0, int(d.Seconds()))
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

// Short abbreviates the id of a commit.
func Short(id string) string { return id[:min(len(id), 7)] }

// Join joins those of the parts that are not empty.
func Join(separator string, parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" && b.Len() > 0 {
			b.WriteString(separator)
		}
		b.WriteString(part)
	}
	return b.String()
}
