package shell

import (
	"slices"
	"strings"
)

// Deploys reports whether the command is a common way to deploy or publish.
func (c Command) Deploys() bool {
	if hasFlag(c.Args, "", "--dry-run --dryrun --snapshot --help -h") {
		return false
	}
	name, _, _ := strings.Cut(c.Name(), "@") // npx vercel@latest
	switch name {
	case "make", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew", "gcloud", "az", "cap":
		// These take the verb at any place.
		return slices.ContainsFunc(c.Operands(), func(word string) bool { return ships(strings.TrimPrefix(word, ":")) })
	case "npm", "pnpm", "yarn", "bun":
		return c.hasVerb(func(words []string) bool {
			if len(words) > 1 && among(words[0], "run run-script npm") {
				words = words[1:]
			}
			return ships(words[0]) || among(words[0], "unpublish release")
		})
	case "sh", "bash", "zsh":
		return len(c.Args) > 0 && !isFlag(c.Args[0]) && Command{Program: c.Args[0]}.Deploys()
	case "deploy", "deploy.sh", "publish.sh", "release.sh", "semantic-release", "gh-pages":
		return true
	case "vercel":
		if len(c.Operands()) == 0 {
			return !hasFlag(c.Args, "v", "--version")
		}
	case "docker", "podman":
		if hasFlag(c.Args, "", "--push") {
			return true
		}
	}
	return c.hasVerb(func(words []string) bool {
		for verb := range strings.SplitSeq(deployVerbs(name), ", ") {
			if want := strings.Fields(verb); len(want) > 0 && len(words) >= len(want) && slices.Equal(words[:len(want)], want) {
				return true
			}
		}
		return false
	})
}

// ships reports whether a script or a target is named for deploying, as are
// "deploy" and "deploy:prod".
func ships(target string) bool {
	if i := strings.IndexAny(target, ":-_"); i >= 0 {
		target = target[:i]
	}
	return target == "deploy" || target == "publish"
}

// hasVerb reports whether match accepts the operands from the verb on. A word
// that follows a flag may be its value or the verb, so both are tried.
func (c Command) hasVerb(match func(words []string) bool) bool {
	operands := c.Operands()
	for i, arg := range c.Args {
		if isFlag(arg) {
			continue
		}
		if match(operands) {
			return true
		}
		if i == 0 || !isFlag(c.Args[i-1]) {
			break
		}
		operands = operands[1:]
	}
	return false
}

func deployVerbs(program string) string {
	switch program {
	case "cargo", "poetry", "uv", "hatch", "flit", "pdm", "lerna", "changeset", "vsce", "deno", "jsr":
		return "publish"
	case "twine":
		return "upload"
	case "gem", "nuget":
		return "push"
	case "dotnet":
		return "nuget push"
	case "docker", "podman":
		return "push, image push, compose push, manifest push, stack deploy"
	case "gh":
		return "release create, release upload, pr create, pr merge, workflow run"
	case "goreleaser":
		return "release, publish"
	case "kubectl", "oc":
		return "apply, create, replace, delete, patch, scale, set, rollout restart, rollout undo"
	case "helm":
		return "install, upgrade, uninstall, rollback, push"
	case "terraform", "tofu", "terragrunt":
		return "apply, destroy"
	case "pulumi":
		return "up, destroy"
	case "aws":
		return "deploy, cloudformation deploy, s3 sync, lambda update-function-code, ecs update-service"
	case "vercel", "netlify", "firebase", "fly", "flyctl", "serverless", "sls", "sam", "cdk", "sst", "eb", "kamal":
		return "deploy, destroy, promote"
	case "wrangler":
		return "deploy, publish, pages deploy"
	case "railway":
		return "up"
	case "heroku":
		return "container:push, container:release"
	case "supabase":
		return "db push, functions deploy"
	}
	return ""
}
