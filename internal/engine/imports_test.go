package engine

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func guidanceOf(t *testing.T, files map[string]string) Guidance {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	guidance, err := FindGuidance(tree, nil)
	if err != nil {
		t.Fatal(err)
	}
	return guidance
}

func pathsOf(documents []Document) string {
	var paths []string
	for _, document := range documents {
		paths = append(paths, document.Path)
	}
	return strings.Join(paths, " ")
}

func TestImportsOfRulesAreInThePromptOnce(t *testing.T) {
	guidance := guidanceOf(t, map[string]string{
		"AGENTS.md":       "Be brief. See @docs/style.md.",
		"CLAUDE.md":       "@AGENTS.md\n- @docs/my\\ git.md#commits\n- @docs/later.md",
		"docs/style.md":   "Tabs. @./names.md",
		"docs/names.md":   "Short. @style.md @../CLAUDE.md",
		"docs/my git.md":  "Rebase.",
		"web/AGENTS.md":   "@notes.md",
		"web/notes.md":    "Only for the web.",
		"docs/unnamed.md": "Not imported.",
	})
	equal(t, "rules", pathsOf(guidance.Rules), "AGENTS.md CLAUDE.md docs/style.md docs/names.md docs/my git.md")
	equal(t, "others", pathsOf(guidance.Others), "web/AGENTS.md")
	equal(t, "importers of a nested import", fmt.Sprint(guidance.Imported["docs/names.md"]), "[AGENTS.md CLAUDE.md]")
	equal(t, "importers of a folder's import", fmt.Sprint(guidance.Imported["web/notes.md"]), "[web/AGENTS.md]")
	equal(t, "an absent import is recorded", len(guidance.Imported["docs/later.md"]) > 0, true)
}

func TestWhatIsNotImported(t *testing.T) {
	guidance := guidanceOf(t, map[string]string{
		"CLAUDE.md": "@../a.md @/a.md @~/a.md me@a.md `see @a.md`\n```\n@a.md\n```\n@.loop/config.yaml @.git/config " +
			"@link.md @linked/b.md @docs",
		"a.md": "A.", "docs/b.md": "B.", ".loop/config.yaml": "holdout: x", ".git/config": "[core]",
		"link.md": "-> a.md", "linked": "-> docs",
	})
	equal(t, "rules", pathsOf(guidance.Rules), "CLAUDE.md")
	equal(t, "recorded", fmt.Sprint(slices.Sorted(maps.Keys(guidance.Imported))), "[docs link.md linked/b.md]")
}

func TestImportsBeyondTheBoundsAreOnlyNamed(t *testing.T) {
	deep := map[string]string{"CLAUDE.md": "@1.md"}
	for i := 1; i < 10; i++ {
		deep[fmt.Sprint(i, ".md")] = fmt.Sprintf("@%d.md", i+1)
	}
	guidance := guidanceOf(t, deep)
	equal(t, "rules", pathsOf(guidance.Rules), "CLAUDE.md 1.md 2.md 3.md 4.md 5.md")
	equal(t, "others", pathsOf(guidance.Others), "6.md")

	large := map[string]string{"CLAUDE.md": "@a @b @c"}
	for _, name := range []string{"a", "b", "c"} {
		large[name] = strings.Repeat(name, 60<<10)
	}
	guidance = guidanceOf(t, large)
	equal(t, "rules", pathsOf(guidance.Rules), "CLAUDE.md a b")
	equal(t, "others", pathsOf(guidance.Others), "c")
}
