package git

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"belay/internal/atomicfile"
)

//go:embed guard.sh
var guardHook []byte

//go:embed guard.gitconfig
var guardConfig []byte

// Guard returns the environment under which git refuses to move a ref of this
// repository or to reach a remote from it. Other repositories, such as those
// that a test suite makes, work as ever.
func (r Repo) Guard() ([]string, error) {
	dir := filepath.Join(r.StateDir(), "guard")
	config := fmt.Appendf(slices.Clip(guardConfig), "[core]\n\thooksPath = \"%s\"\n",
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(filepath.ToSlash(dir)))
	if err := atomicfile.Write(filepath.Join(dir, "config"), config, 0o600); err != nil {
		return nil, err
	}
	if err := atomicfile.Write(filepath.Join(dir, "reference-transaction"), guardHook, 0o700); err != nil {
		return nil, err
	}

	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := append(slices.Clone(ownRepo), "GIT_ALLOW_PROTOCOL")
	for _, gitDir := range slices.Compact([]string{r.GitDir, r.commonDir()}) {
		env = append(env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=includeIf.gitdir:%s.path", n, globEscape(filepath.ToSlash(gitDir))),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, filepath.Join(dir, "config")))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n)), nil
}

func (r Repo) rewoundPath() string { return filepath.Join(r.StateDir(), "guard", "rewound") }

// Rewound returns the commit to which a command under [Repo.Guard] last turned
// the files before it was stopped from moving HEAD, or "".
func (r Repo) Rewound() string {
	data, _ := os.ReadFile(r.rewoundPath())
	return strings.TrimSpace(string(data))
}

// ForgetRewound clears what [Repo.Rewound] reports.
func (r Repo) ForgetRewound() { _ = os.Remove(r.rewoundPath()) }

// Guarded reports whether the files that [Repo.Guard] wrote are still there.
func (r Repo) Guarded() bool {
	_, err := os.Stat(filepath.Join(r.StateDir(), "guard", "reference-transaction"))
	return err == nil
}
