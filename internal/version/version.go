// Package version names this build of belay.
package version

// Version is the release. A packaged build sets it at link time.
var Version = "0.1.0"
