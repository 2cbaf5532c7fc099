// Package agents tests belay with the real agent programs, at the versions in
// package.json, against a scripted model. No key and no network is involved.
//
//	test/agents/install DIR
//	BELAY_AGENTS=DIR go test -count=1 -tags agents ./test/agents
//
// The tests need Linux, and either root or unprivileged user namespaces.
package agents
