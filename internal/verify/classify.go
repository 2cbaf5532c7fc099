package verify

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/secret"
)

// A Class says whether a new file belongs in a commit.
type Class int

// The classes.
const (
	Work       Class = iota // to be committed
	Secret                  // sent back: it looks like a credential
	Dependency              // sent back: a package manager or a build made it
	Cache                   // left out without a word
)

// Classify returns the class of a new, untracked file, and what to call it: the
// folder for a dependency or a cache, else the file. It reads no more than the
// start of the file.
func Classify(root, file string) (Class, string) {
	for i := range len(file) {
		if file[i] == '/' {
			if class := classifyFolder(root, file[:i], file[i+1:]); class != Work {
				return class, file[:i]
			}
		}
	}
	switch name := path.Base(file); {
	case name == "node_modules", name == ".venv": // A link to one elsewhere.
		return Dependency, file
	case oneOf(name, ".DS_Store", "Thumbs.db", ".coverage", ".eslintcache", ".stylelintcache"),
		hasAnySuffix(name, ".pyc", ".pyo", ".tsbuildinfo"), name[0] == '.' && hasAnySuffix(name, ".swp", ".swo"):
		return Cache, file
	case isSecret(root, file):
		return Secret, file
	}
	return Work, file
}

// classifyFolder judges dir, in which the new file is rest. A name that source
// folders also have counts only beside what its tool leaves there.
func classifyFolder(root, dir, rest string) Class {
	has := func(name string) bool { return exists(filepath.Join(root, dir, name)) }
	var made bool
	switch name := path.Base(dir); name {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints",
		".gradle", ".nyc_output", ".parcel-cache", ".turbo", ".sass-cache", ".vite":
		return Cache
	case "node_modules":
		made = !isFixture(dir) // The tests of a resolver have their own.
	case "bower_components", "jspm_packages", ".pnpm-store", ".venv", "__pypackages__", ".tox", ".nox", ".eggs",
		".terraform", ".dart_tool", ".next", ".nuxt", ".svelte-kit":
		made = true
	case "target":
		made = has("CACHEDIR.TAG") || has(".rustc_info.json") ||
			hasAnyPrefix(rest, "debug/", "release/") && has("../Cargo.toml") || has("../pom.xml")
	case "Pods":
		made = has("Manifest.lock") || has("../Podfile")
	case "vendor":
		made = has("autoload.php") || strings.HasPrefix(rest, "bundle/ruby/")
	case "obj":
		made = has("project.assets.json")
	case "bin":
		made = hasAnyPrefix(rest, "Debug/", "Release/") && has("../obj")
	case "build":
		made = hasAnyPrefix(rest, "classes/", "tmp/", "test-results/", "reports/", "libs/") && (has("../build.gradle") || has("../build.gradle.kts"))
	default:
		if strings.HasSuffix(name, ".egg-info") {
			return Cache
		}
	}
	// Only a path that has the shape of an environment's is worth a look at the disk.
	if made || (!strings.Contains(rest, "/") || hasAnyPrefix(rest, "bin/", "lib/", "lib64/", "include/", "share/", "etc/", "conda-meta/", "Lib/", "Scripts/", "Include/")) &&
		(has("pyvenv.cfg") || has("conda-meta")) {
		return Dependency
	}
	return Work
}

func isSecret(root, file string) bool {
	name := strings.ToLower(path.Base(file))
	sample := isFixture(file) || containsAny(name, "example", "sample", "template", ".tmpl", ".dist", ".default", ".schema", "dummy", "fake")
	env := name == ".env" || strings.HasPrefix(name, ".env.") && !isCode(name) || strings.HasSuffix(name, ".env")
	if !sample && (env && (name == ".env" || hasAnySuffix(name, ".local", ".production", ".prod", ".development", ".dev", ".staging")) ||
		oneOf(name, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", "master.key") ||
		strings.HasSuffix(file, ".aws/credentials") || hasAnySuffix(name, ".tfstate", ".tfstate.backup") ||
		hasAnySuffix(name, ".p12", ".pfx", ".jks", ".keystore", ".ppk") && !IsTest(file) && !containsAny(name, "debug", "trust")) {
		return true
	}

	const maxLook = 64 << 10
	disk := filepath.Join(root, file)
	if info, err := os.Lstat(disk); err != nil || !info.Mode().IsRegular() || isFixture(file) || strings.HasPrefix(file, "vendor/") {
		return false
	}
	head := readHead(disk, maxLook)
	if IsTest(file) {
		// A test's key guards nothing, but a vendor's token is as live there as anywhere.
		head = strings.ReplaceAll(head, "PRIVATE KEY", "")
	}
	settings := env || oneOf(name, ".envrc", ".npmrc", ".pypirc", ".dockercfg", "kubeconfig") ||
		!isCode(name) && path.Ext(name) != ".md" && containsAny(name, "credential", "secret")
	return secret.Holds(head) || settings && !sample && secret.Assigns(head)
}
