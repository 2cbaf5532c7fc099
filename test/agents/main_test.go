//go:build agents && linux

package agents

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"belay/internal/agent"
)

const (
	// envAgents names the folder in which ./install put the agent programs.
	envAgents = "BELAY_AGENTS"
	// envRig is set within the namespaces. It names a folder that holds belay in
	// belay/, each agent in a folder of its name, and all other tools in system/.
	envRig = "BELAY_RIG"
)

// TestMain runs the tests in a second process, which has an empty environment
// and namespaces of its own. An agent there can reach only the scripted model,
// finds no login of the machine's, and cannot outlive the tests.
func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(envRig) != "":
		if err = furnish(); err == nil {
			m.Run()
			return
		}
	case os.Getenv(envAgents) != "":
		err = isolate()
	case os.Getenv("CI") != "":
		err = errors.New(envAgents + " is not set, and in CI these tests may not be skipped")
	default:
		fmt.Println("skipped: run test/agents/install DIR, and set " + envAgents + "=DIR")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func rigPath(elem ...string) string {
	return filepath.Join(append([]string{os.Getenv(envRig)}, elem...)...)
}

func isolate() error {
	// Not in /tmp, all of which Codex's sandbox may write.
	rig, err := os.MkdirTemp("/var/tmp", "belay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(rig)
	if err := linkPrograms(rig); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", filepath.Join(rig, "belay", "belay"), "belay/cmd/belay").CombinedOutput(); err != nil {
		return fmt.Errorf("build belay: %w\n%s", err, out)
	}

	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = []string{envRig + "=" + rig, "HOME=" + rig, "TMPDIR=" + rig, "PATH=" + filepath.Join(rig, "system")}
	for _, name := range agent.Names() {
		cmd.Env[len(cmd.Env)-1] += ":" + filepath.Join(rig, name)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd.Run()
}

func linkPrograms(rig string) error {
	modules, err := filepath.Abs(filepath.Join(os.Getenv(envAgents), "node_modules"))
	if err != nil {
		return err
	}
	platform := "linux-" + map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	links := map[string]string{
		"claude/claude":     filepath.Join(modules, "@anthropic-ai/claude-code-"+platform, "claude"),
		"codex/codex":       filepath.Join(modules, "@openai/codex/bin/codex.js"),
		"gemini/gemini":     filepath.Join(modules, "@google/gemini-cli/bundle/gemini.js"),
		"opencode/opencode": filepath.Join(modules, "opencode-"+platform, "bin/opencode"),
	}
	for _, path := range links {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%w; run test/agents/install", err)
		}
	}
	// The system's tools, but for any agent or belay among them.
	for _, pattern := range []string{"/bin/*", "/usr/bin/*"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if name := filepath.Base(path); name != "belay" && !slices.Contains(agent.Names(), name) {
				links["system/"+name] = path
			}
		}
	}
	for _, name := range []string{"node", "git", "rg"} {
		if links["system/"+name], err = exec.LookPath(name); err != nil {
			return err
		}
	}
	for link, target := range links {
		link = filepath.Join(rig, link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	return nil
}

// furnish gives the new namespaces a /proc and a loopback, having made sure that
// they are new.
func furnish() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	if os.Getpid() != 1 || slices.ContainsFunc(links, func(link net.Interface) bool { return link.Flags&net.FlagUp != 0 }) {
		return errors.New("not in new namespaces; unset " + envRig)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}
