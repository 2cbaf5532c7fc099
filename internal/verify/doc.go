// Package verify finds a project's checks, runs them, and audits a phase's
// changes.
//
// [Find] and [FindFor] read the checks off a project's files. [Run] runs a
// [Job] in this process, and [Delegate] in a worker that outlives it; both keep
// passes by tree and command. [AuditTests], [Classify] and [Evidence] judge
// what an agent left behind. The package reports; what follows from a report is
// the engine's business.
//
// Paths are slash-separated and relative to the root of the work tree unless a
// comment says otherwise.
package verify
