// Package bench measures the built program as users call it, with scripted
// agents. Each figure is a count, or a ratio of two times taken in the same run.
// The script run, beside this file, runs them all.
package bench
