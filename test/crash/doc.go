// Package crash tests that any crash resumes. It runs the built program with
// real git and shell agents, stops it from outside, gives the same command
// again, and compares the outcome with that of a run that nothing disturbed.
//
// The tests need Linux on amd64:
//
//	go test -tags crash ./test/crash            a sample of the writes
//	go test -tags crash ./test/crash -every 1   all of them
package crash
