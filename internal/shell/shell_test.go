package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, line string) *Script {
	t.Helper()
	script, err := Parse(line, "/repo")
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return script
}

// sorts checks that a property holds of exactly the lines in yes.
func sorts(t *testing.T, property func(*Script) bool, yes, no []string) {
	t.Helper()
	for _, line := range slices.Concat(yes, no) {
		if got, want := property(mustParse(t, line)), slices.Contains(yes, line); got != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestCommitIsSeenInAnySpelling(t *testing.T) {
	sorts(t, func(s *Script) bool {
		return slices.ContainsFunc(s.Commands, func(c Command) bool { return c.Git().Verb == "commit" })
	}, []string{
		`git commit`, `git -C . commit -m x`, `git -c user.name=x --no-pager commit`, `git --git-dir=.git commit`,
		`/usr/bin/git commit`, `\git commit`, `"git" 'com'mit`, `git $'commit'`, `git.exe commit`, `git {commit,-a}`,
		`true && git commit`, "true\ngit commit", `(git commit)`, `{ git commit; }`, `git commit &`, `! git commit`, `time git commit`,
		`if true; then git commit; fi`, `for i in 1; do git commit; done`, `f() { git commit; }; f`,
		`echo $(git commit)`, "echo `git commit`", `x=$(git commit)`, `export x="$(git commit)"`, `cat <(git commit)`, `echo > "$(git commit)"`,
		`sh -c 'git commit'`, `bash -lc "cd . && git commit"`, `bash -euo pipefail -c 'git commit'`, `sh -c "sh -c 'git commit'"`,
		`eval "git commit"`, "bash <<EOF\ngit commit\nEOF", `sh <<< 'git commit'`, `echo 'git commit' | sh`,
		`A=b git commit`, `env -i A=b git commit`, `env -S 'git commit'`, `command git commit`, `exec git commit`, `nohup git commit`,
		`sudo -u me git commit`, `timeout -s KILL 5 git commit`, `nice -n 5 git commit`, `ls | xargs -n 1 git commit`, `echo commit | xargs git`,
		`find . -exec git commit {} \;`, `g=git; $g commit`, `$(which git) commit`,
		`git -c alias.ci=commit ci`, `git -c 'alias.ci=!git commit' ci`, `git submodule foreach 'git commit'`,
	}, []string{
		`git status`, `git log --grep commit`, `git -C commit status`, `echo git commit`, `echo 'sh -c "git commit"'`, `# git commit`,
		"cat > notes <<EOF\ngit commit\nEOF", `command -v git commit`, `belay note "do not git commit"`, `sh script.sh git commit`,
	})
}

func TestGitKnowsWhereItActs(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for line, want := range map[string]string{
		`git commit`:                                 "/repo",
		`cd /a && git -C b -C c commit`:              "/a/b/c",
		`(cd /a); git commit`:                        "/repo",
		`cd /a | true; git commit`:                   "/repo",
		`sh -c 'cd /a'; git commit`:                  "/repo",
		`cd ~/a; git commit`:                         "/home/me/a",
		`cd /a; git --git-dir /repo/.git commit`:     "/repo/.git",
		`cd /a; GIT_DIR=/repo/.git git commit`:       "/repo/.git",
		`export GIT_DIR=/b; git commit`:              "/b",
		`env -C /a git commit`:                       "/a",
		`d=$(mktemp -d); cd "$d" && git commit`:      filepath.Join(os.TempDir(), "tmp.XXXXXXXXXX"),
		`cd "$ELSEWHERE"; git commit`:                unknown,
		`cd /a; cd -; git commit`:                    unknown,
		`pushd /a; make; popd; git commit`:           unknown,
		`cd "$ELSEWHERE"; cd /a; sh -c 'git commit'`: "/a",
	} {
		commands := mustParse(t, line).Commands
		if got := commands[len(commands)-1].Git().Dir; got != want {
			t.Errorf("%s: acts in %q, want %q", line, got, want)
		}
	}
}

func TestReadOnly(t *testing.T) {
	sorts(t, (*Script).ReadOnly, []string{
		`ls -la`, `cat a | head -5`, `cd src && rg -n 'a > b' . 2>/dev/null`, `grep x "$f" 2>&1`, `nl -ba a | sed -n '1,80p'`,
		`sed -n '/^func/,/^}/p' a.go`, `find . -name '*.go'`, `git status --short`, `git -C sub log -5`, `git branch --show-current`,
		`bash -lc 'cat a'`, `wc -l < a`, `LC_ALL=C sort a | uniq -c`, `command -v go`,
	}, []string{
		`touch a`, `cat a > b`, `cat a >> b`, `cat a &> b`, `cat a >& b`, `> b`, `ls; rm a`, `ls $(rm a)`, `cat a | tee b`, `cat <(rm a)`,
		`sed -i s/a/b/ f`, `sed -n 'w out' f`, `sed -n '1e rm a' f`, `sed -n -f script f`, `sed -n '/a\/p/w out' f`,
		`find . -delete`, `find . -exec rm {} +`, `find . $flags`, `sort -o b a`, `sort -uo b a`, `uniq a b`, `rg --pre ./x y`,
		`git add .`, `git branch new`, `git diff --output=x`, `git -c core.pager=x log`, `PAGER=x git log`,
		`./cat a`, `$cmd`, `sh script.sh`, `python3 -c 'print(1)'`, `ls | xargs rm`, `awk '{print > "x"}' a`,
	})
}

func TestLone(t *testing.T) {
	sorts(t, func(s *Script) bool { return s.Lone }, []string{
		`belay flow status`, `belay flow advance a="b; c" d='$(e)'`, "belay flow status 2>&1 # why\n", "belay flow advance \\\n a=b",
	}, []string{
		``, `belay flow status; ls`, `belay flow status | cat`, `belay flow status > a`, `belay flow status &`, `(belay flow status)`,
		`belay flow advance a="$(ls)"`, "belay flow advance a=\"`ls`\"", `PATH=. belay flow status`, `sudo belay flow status`,
		"belay flow status <<EOF\n$(ls)\nEOF",
	})
}

func TestWritten(t *testing.T) {
	sorts(t, func(s *Script) bool { return slices.Contains(s.Written(), "/repo/plan.md") }, []string{
		`echo x >> plan.md`, `cd docs && echo x > ../plan.md`, `sed -i.bak s/a/b/ plan.md`, `perl -pi -e 1 plan.md`, `ls | tee -a plan.md`,
		`rm -f ./plan.md`, `mv plan.md old.md`, `mv new.md plan.md`, `cp new.md plan.md`, `git mv plan.md old.md`, `dd of=plan.md`,
	}, []string{
		`cat plan.md`, `sed s/a/b/ plan.md`, `cp plan.md copy.md`, `cd docs && rm plan.md`, `cat < plan.md > other`,
	})
}

func TestDeploys(t *testing.T) {
	sorts(t, func(s *Script) bool { return slices.ContainsFunc(s.Commands, Command.Deploys) }, []string{
		`npm publish`, `npm run deploy:prod`, `pnpm --filter web publish`, `yarn deploy`, `npx vercel@latest --prod`, `npx wrangler deploy`,
		`cargo publish`, `python -m twine upload dist/*`, `docker push a/b`, `docker buildx build --push .`, `kubectl -n prod apply -f x`,
		`terraform -chdir=infra apply`, `gh release create v1`, `make build deploy`, `./gradlew publish`, `./deploy.sh`, `bash scripts/deploy.sh`,
		`gcloud run deploy x`, `helm upgrade a b`, `fly deploy`,
	}, []string{
		`npm publish --dry-run`, `npm test`, `npm install publish`, `cargo test publish`, `cargo build --release`, `docker build .`,
		`kubectl get deploy`, `terraform plan`, `gh release list`, `make test`, `cat deploy.sh`, `go test ./deploy`, `vercel dev`, `vercel --version`,
	})
}

func TestJoinGivesBackItsWords(t *testing.T) {
	argv := []string{"a b", "it's", "$(x); y", ""}
	got := mustParse(t, Join(argv)).Commands
	if len(got) != 1 || got[0].Program != argv[0] || !slices.Equal(got[0].Args, argv[1:]) {
		t.Errorf("got %q", got)
	}
}

func TestEndlessLinesEnd(t *testing.T) {
	if _, err := Parse(`x='eval $x'; eval $x`, "/repo"); err == nil {
		t.Error("a line that runs itself was read")
	}
	if _, err := Parse(`x='eval "$x"; eval "$x"; eval "$x"; eval "$x"; eval "$x"; eval "$x"; eval "$x"; eval "$x"'; eval "$x"`, "/repo"); err == nil {
		t.Error("a line that runs itself many times was read")
	}
	for _, line := range []string{"x=ab" + strings.Repeat("; x=$x$x", 60) + "; echo $x", `echo {1..999999999}{1..999999999}`} {
		if got := mustParse(t, line).Commands; len(got) != 1 {
			t.Errorf("%s: %d commands", line, len(got))
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range []string{`env -C`, `git -C`, `find -exec`, `sh -c`, `a=(b) c[1]=d e`, `export a b= -x`, "cat <<E\nE", `xargs`, `mv a`, `echo ${a:=b} $((1/0))`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		script, err := Parse(line, "/repo")
		if err != nil {
			return
		}
		if script.ReadOnly() && (len(script.Written()) > 0 || slices.ContainsFunc(script.Commands, Command.Deploys)) {
			t.Errorf("%q is read-only, yet writes or deploys", line)
		}
	})
}
