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
	case "site-packages", "dist-packages":
		made = !isFixture(dir)
	case "venv":
		made = hasAnyPrefix(rest, "bin/", "lib/python", "lib64/", "Lib/", "Scripts/") && !isFixture(dir)
	case "target":
		made = has("CACHEDIR.TAG") || has(".rustc_info.json") ||
			hasAnyPrefix(rest, "debug/", "release/") && has("../Cargo.toml") || has("../pom.xml")
	case "Pods":
		made = has("Manifest.lock") || has("../Podfile")
	case "vendor":
		made = has("autoload.php") || strings.HasPrefix(rest, "bundle/")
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

// namesCredential reports whether a path, in lower case, is one where a tool
// keeps credentials.
func namesCredential(file string) bool {
	name := path.Base(file)
	return re(`^\.env$|^\.env([._-].*)?[._-](local|prod|production|dev|development|staging|secrets?|bak|backup|old)$|^(local|prod|production|secrets?)\.env$|^id_(rsa|dsa|ecdsa|ed25519)([_-]\w+)?$`).MatchString(name) ||
		oneOf(name, ".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".vault-token", "master.key") ||
		hasAnySuffix(file, ".aws/credentials", ".tfstate", ".tfstate.backup")
}

// namesKey reports whether a name is that of a private key, or of a store of them.
func namesKey(name string) bool {
	return !containsAny(name, "debug", "trust", "pub") && (hasAnySuffix(name, ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk") ||
		path.Ext(name) == ".pem" && containsAny(name, "priv", "key"))
}

// holdsOnlyCredentials reports whether a file is named for credentials, so that
// any that it sets is real, however it looks.
func holdsOnlyCredentials(name string) bool {
	return re(`^\.?(credentials?|secrets|client_secrets?.*|.*service[_-]?account.*)(\.(json|ya?ml|toml|ini))?$`).MatchString(name) ||
		oneOf(name, ".npmrc", ".yarnrc.yml", ".pypirc", ".dockercfg", "kubeconfig")
}

func isSecret(root, file string) bool {
	name := strings.ToLower(path.Base(file))
	sample := isFixture(file) || containsAny(name, "example", "sample", "template", ".tmpl", ".dist", ".default", ".schema", "dummy", "fake")
	env := re(`^\.env($|[._-])|\.env$`).MatchString(name) && !isCode(name)
	if !sample && (namesCredential(strings.ToLower(file)) || !IsTest(file) && namesKey(name)) {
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
	if !sample && !IsTest(file) && holdsOnlyCredentials(name) && secret.Sets(head) {
		return true
	}
	settings := env || name == ".envrc" || holdsOnlyCredentials(name) ||
		!isCode(name) && path.Ext(name) != ".md" && containsAny(name, "credential", "secret")
	return secret.Holds(head) || settings && !sample && secret.Assigns(head)
}
