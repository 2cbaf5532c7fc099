package config

import (
	"bytes"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"belay/internal/exit"
)

// set reads the value of the named setting into its field.
func (f file) set(name string, field reflect.Value, n *yaml.Node) (err error) {
	if list, ok := reflect.TypeAssert[*[]string](field.Addr()); ok {
		*list, err = f.commands(name, n)
		return err
	}
	if n.Tag == "!!null" {
		return nil
	}
	value, err := f.scalar(name, n)
	if err != nil {
		return err
	}
	var want string
	switch field := field.Addr().Interface().(type) {
	case *string:
		*field = value
	case *bool:
		want = "true or false"
		err = (&yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(value)}).Decode(field)
	case *int:
		want = "a whole number"
		*field, err = strconv.Atoi(value)
	case *float64:
		want = "dollars, such as 20 or 7.50"
		*field, err = strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64)
	case *time.Duration:
		if _, err := strconv.ParseFloat(value, 64); err == nil && value != "0" {
			return f.errorf(n, "%s: %s is ambiguous. Give the unit: %[2]ss, %[2]sm or %[2]sh", name, value)
		}
		want = "a time such as 90s, 45m or 1h30m"
		*field, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(value, " ", "")))
	}
	if err != nil {
		return f.errorf(n, "%s takes %s, not %q", name, want, value)
	}
	return nil
}

// commands reads one command or a list of them.
func (f file) commands(name string, n *yaml.Node) ([]string, error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	var commands []string
	for _, item := range items {
		command, err := f.scalar(name, resolve(item))
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(command, "-"):
			return nil, f.errorf(item, "%s: %q is no command. Put a space after a list's dash, and quotes around a command that starts with [", name, command)
		case command != "" && item.Tag != "!!null":
			commands = append(commands, command)
		}
	}
	return commands, nil
}

// scalar returns a value as it was typed, so that `true` is still a command.
func (f file) scalar(name string, n *yaml.Node) (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", f.errorf(n, "%s has a list or a map where text belongs. If that is a command, put quotes around it", name)
	case f.startsWithBang(n):
		return "", f.errorf(n, "%s: YAML drops a leading \"!\". Put quotes around the whole command", name)
	}
	return strings.TrimSpace(n.Value), nil
}

// startsWithBang looks at the source, because the parser keeps no trace of the
// tag in `! grep -q TODO x`, without which the check means its opposite.
func (f file) startsWithBang(n *yaml.Node) bool {
	number := 0
	for line := range bytes.Lines(f.data) {
		if number++; number == n.Line {
			runes := bytes.Runes(line)
			return n.Column <= len(runes) && runes[n.Column-1] == '!'
		}
	}
	return false
}

// Validate returns an [exit.Refused] error for the first setting that is out of
// range.
func (s Settings) Validate() error {
	refuse := exit.Refused.Errorf
	switch {
	case s.Review != "auto" && s.Review != "always" && s.Review != "never":
		return refuse("review is auto, always or never, not %q", s.Review)
	case s.Attempts < 1:
		return refuse("attempts must be 1 or more, not %d", s.Attempts)
	case s.Jobs < 1:
		return refuse("jobs must be 1 or more, not %d", s.Jobs)
	case s.Timeout <= 0:
		return refuse("timeout must be more than zero, so that every run ends. Try 60m")
	case s.IdleTimeout <= 0:
		return refuse("idle_timeout must be more than zero, so that every run ends. Try 20m")
	case s.CheckTimeout <= 0:
		return refuse("check_timeout must be more than zero, so that every run ends. Try 30m")
	case !isDollars(s.Budget):
		return refuse("budget is dollars, such as 20 or 7.50, not %v", s.Budget)
	case !isDollars(s.PhaseBudget):
		return refuse("phase_budget is dollars, such as 20 or 7.50, not %v", s.PhaseBudget)
	case !startsBranchName(s.BranchPrefix):
		return refuse("branch_prefix %q cannot start the name of a git branch. Try belay/", s.BranchPrefix)
	}
	for _, check := range s.Checks {
		if strings.TrimSpace(check) == "" {
			return refuse("a check is empty, and would always pass. Give a command")
		}
	}
	return nil
}

func isDollars(v float64) bool { return v >= 0 && !math.IsInf(v, 0) }

// startsBranchName applies the rules of git-check-ref-format.
func startsBranchName(prefix string) bool {
	for _, bad := range []string{"..", "//", "/.", "@{", ".lock/"} {
		if strings.Contains("/"+prefix, bad) {
			return false
		}
	}
	return !strings.HasPrefix(prefix, "-") && !strings.ContainsFunc(prefix, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", r)
	})
}
