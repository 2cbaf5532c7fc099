package planfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/plan"
	"belay/internal/plan/blocks"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func states(f *File) string {
	var all []plan.State
	for _, p := range f.Phases {
		all = append(all, p.State)
	}
	return fmt.Sprint(all)
}

func TestSaveAndReload(t *testing.T) {
	f := must(Load(project(t, map[string]string{"docs/shop_plan.md": tablePlan(1)}), "docs/shop_plan.md"))
	equal(t, f.Name+" "+f.Slug, "docs/shop_plan.md shop")
	equal(t, must(f.Reload()), f)
	equal(t, mark(t, f, plan.Mark{Phase: "1", State: plan.Done}).Save(), nil)
	equal(t, states(f)+states(must(f.Reload())), "[open][done]")
}

func TestProgressBelongsToItsPlan(t *testing.T) {
	root := project(t, map[string]string{"a.md": blocksPlan(3), "b.md": blocksPlan(3)})
	progress := resolve(root, blocks.ProgressFile)
	a := mark(t, must(Load(root, "a.md")), plan.Mark{Phase: "01-part-1", State: plan.Done},
		plan.Mark{Phase: "01-part-2", State: plan.Skipped, Reason: "no"}, plan.Mark{Phase: "01-part-3", State: plan.Started})
	equal(t, a.Save(), nil)
	equal(t, string(must(os.ReadFile(progress))), `["01-part-1"]`)
	equal(t, string(must(os.ReadFile(resolve(root, ".cvm/.gitignore")))), "*\n")

	// Each write is a moment at which the machine could stop.
	for _, write := range must(must(Load(root, "b.md")).Claim()).progressWrites() {
		equal(t, write.write(), nil)
		equal(t, states(must(a.Reload()))+states(must(Load(root, "b.md"))), "[done skipped open][open open open]")
	}
	equal(t, string(must(os.ReadFile(progress))), `[]`)

	equal(t, must(must(a.Reload()).Claim()).Save(), nil)
	equal(t, os.Remove(progress), nil)
	again := must(a.Reload())
	equal(t, states(again), "[open open open]")
	equal(t, again.Blocks, a.Blocks)
}

func TestProgressLeftByCVM(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"[done started]": {blocks.ProgressFile: `["01-part-1"]`},
		"[open open]":    {blocks.ProgressFile: `["01-part-1"]`, ".cvm/uplan.json": `{"sourceFile": "./b.md"}`},
		"[started open]": {".cvm/metadata.json": `{"currentExecutionId": "r"}`, ".cvm/executions/r.json": `{"state": "AWAITING_COGNITIVE_RESULT"}`},
	} {
		files["a.md"] = blocksPlan(2)
		f := must(Load(project(t, files), "a.md"))
		equal(t, states(f), want)
		equal(t, must(f.Claim()).Save(), nil)
		equal(t, states(must(f.Reload())), want)
	}
}

func TestDamagedProgress(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{blocks.ProgressFile, "", "empty or damaged"},
		{blocks.ProgressFile, `["01-`, "empty or damaged"},
		{blocks.LedgerFile, `{"version": 2}`, "Upgrade belay"},
	} {
		_, err := Load(project(t, map[string]string{"a.md": blocksPlan(1), c.file: c.text}), "a.md")
		failsWith(t, err, c.want)
	}
}

func TestIndex(t *testing.T) {
	_, block, _ := strings.Cut(blocksPlan(1), "</mission>")
	files := map[string]string{
		"shop/index.md": "<mission>A shop.</mission>\n<files>\n- a.md\n- b.md\n</files>",
		"shop/a.md":     block,
		"shop/b.md":     strings.NewReplacer("01-part-1", "02-b", "It adds up.", "足す", "It rounds.", "丸める").Replace(block),
	}
	f := must(Load(project(t, files), "shop/index.md"))
	equal(t, f.Valid(), nil)
	equal(t, fmt.Sprintln(f.Slug, f.Preamble, f.Phases[1].File, f.Blocks.Type(), f.Blocks.Blocks[0].RedKeys, f.Blocks.Blocks[1].RedKeys),
		"shop A shop. shop/b.md tddab [it_adds_up it_rounds] [item_1 item_2]\n")

	files["shop/b.md"] = block
	failsWith(t, must(Load(project(t, files), "shop/index.md")).Valid(), "shop/b.md:3: Duplicate block id")
}

func TestFind(t *testing.T) {
	const open, done = "## Phase 1\n- [ ] a", "## Phase 1\n- [x] a"
	root := project(t, map[string]string{
		"docs/old_plan.md": open, "docs/new_plan.md": open, "docs/done_plan.md": done, "docs/notes_plan.md": "Prose.",
		"old.md": "Prose.", "docs/plans/new.md": open, "tie/docs/a_plan.md": open, "tie/docs/b_plan.md": open, "kit/specs/1/tasks.md": open,
	})
	for name, age := range map[string]time.Duration{"docs/old": 2 * time.Hour, "docs/new": time.Hour, "tie/docs/a": time.Second, "tie/docs/b": 0} {
		equal(t, os.Chtimes(resolve(root, name+"_plan.md"), noon, noon.Add(-age)), nil)
	}
	for _, c := range []struct {
		q             Query
		want, refusal string
	}{
		{q: Query{}, want: "docs/new_plan.md"},
		{q: Query{Dir: "kit"}, want: "docs/new_plan.md"},
		{q: Query{UnderWay: "docs/old_plan.md"}, want: "docs/old_plan.md"},
		{q: Query{UnderWay: "docs/done_plan.md"}, want: "docs/new_plan.md"},
		{q: Query{Dir: "kit", Root: "kit", Last: "specs/1/tasks.md"}, want: "kit/specs/1/tasks.md"},
		{q: Query{Arg: "old", Dir: "tie"}, want: "docs/old_plan.md"},
		{q: Query{Arg: "new.md", Dir: "docs/plans"}, want: "docs/plans/new.md"},
		{q: Query{Dir: "tie"}, refusal: "docs/a_plan.md\n  docs/b_plan.md"},
		{q: Query{Dir: "kit", Root: "kit"}, refusal: "specs/1/tasks.md"},
		{q: Query{Arg: "new"}, refusal: "more than one plan"},
		{q: Query{Arg: "gone"}, refusal: "there is no plan gone"},
		{q: Query{Arg: ".."}, refusal: "neither a path nor a slug"},
	} {
		c.q.Dir, c.q.Root = resolve(root, c.q.Dir), resolve(root, c.q.Root)
		if path, err := Find(c.q); c.refusal != "" {
			failsWith(t, err, c.refusal)
		} else {
			equal(t, must(path, err), resolve(root, c.want))
		}
	}
}

func TestSlugs(t *testing.T) {
	root := t.TempDir()
	for path, want := range map[string]string{
		"plan.md": "plan", "specs/001-Shop/tasks.md": "001-shop", "My Big_Idea.MD": "my-big-idea", "docs/plan.md": "plan", "-x;y.md": "x-y",
	} {
		equal(t, slugOf(root, filepath.Join(root, path)), want)
	}
	a, b := slugOf(root, "計画.md"), slugOf(root, "план.md")
	equal(t, ValidSlug(a) && ValidSlug(b) && a != b, true)
}
