package diffrule

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/testrig/changes"
	"github.com/loopbeat/loopbeat/spine"
)

const heldValue = "dummy-held-value"

var held = secret.NewSet(heldValue)

func testRules() Rules {
	return Rules{
		Deny:       sourced(strings.Fields(".env *.pem !public.pem secrets/** /infra/prod/ docs/* !docs/open.md café .github/FUNDING.yml"), "budget.md:7"),
		Forbidden:  sourced([]string{"eval(", `/^\s*debugger$/`}, "rules.md:3"),
		Allow:      []string{".github/dependabot.yml", ".github/FUNDING.yml", ".github/workflows/", "web/AGENTS.md", ".env", ".loop/"},
		SpineFiles: []string{"STATE.md"},
		MaxFiles:   3, MaxBytes: 200,
	}
}

// expect wants no violation for "", and otherwise one that holds want.
func expect(t *testing.T, name string, got []Violation, want string) {
	t.Helper()
	text := fmt.Sprint(got)
	if (want == "") != (len(got) == 0) || !strings.Contains(text, want) || strings.Contains(text, heldValue) {
		t.Errorf("%s: got %s, want %q", name, text, want)
	}
}

func TestTouchedPaths(t *testing.T) {
	for want, names := range map[string]string{
		"":            "main.go .envrc public.pem x/infra/prod/a docs/open.md .github/dependabot.yml web/AGENTS.md .gitignore x/.github/a",
		"budget.md:7": ".env a/.ENV a/key.pem Secrets/a/b infra/prod/a docs/a.md cafe\u0301 .github/FUNDING.yml",
		"workflow":    ".github/workflows/ci.yml .GitHub/Workflows/ci.yml",
		"spine":       ".loop/budget.md .LOOP/x STATE.md State.md",
		"git's own":   ".git/hooks/pre-push a/.GIT/config",
		"allow_paths": ".github/CODEOWNERS AGENTS.md a/b/claude.md a/.claude/settings.json s/SKILL.md .mcp.json opencode.json .husky/pre-commit .githooks/a",
	} {
		for name := range strings.FieldsSeq(names) {
			for _, c := range []gitrepo.Change{changes.Add(name, "a"), changes.Edit(name, "a", "b"), changes.Move(name, ""), changes.Move(name, "b"), changes.Move("b", name)} {
				expect(t, c.OldPath+" to "+c.Path, testRules().Diff([]gitrepo.Change{c}, held), want)
			}
			expect(t, "plan "+name, testRules().Paths([]string{name}, held), want)
		}
	}
}

func TestPlannedFoldersAndGlobs(t *testing.T) {
	for want, names := range map[string]string{
		"":         ". ** src/ src/**/*.go infra infra/** docs/ .github/ a/../b.go",
		"denied":   `secrets secrets/ secrets/** ./a/../.env infra/prod infra\prod\a *.pem`,
		"outside":  "/etc/passwd ../a a/../../b ~/.ssh C:/a",
		"workflow": ".github/workflows .github/workflows/*.yml",
		"allow_":   ".claude .claude/**",
	} {
		for name := range strings.FieldsSeq(names) {
			expect(t, name, testRules().Paths([]string{name}, held), want)
		}
	}
}

func TestDiff(t *testing.T) {
	link := func(name, target string) gitrepo.Change { return changes.AddAs(symlinkMode, name, target) }
	type diff = []gitrepo.Change
	for name, c := range map[string]struct {
		diff
		want string
	}{
		"link within":             {diff{link("a/l", "../b/c"), link("a/root", "..")}, ""},
		"link to a denied file":   {diff{link("a/l", "../.env")}, "denied"},
		"link to a denied folder": {diff{link("l", "secrets")}, "denied"},
		"link to the spine":       {diff{link("l", ".loop")}, "spine"},
		"link out":                {diff{link("a/l", "../../x")}, "outside"},
		"absolute link":           {diff{link("l", "/etc/passwd")}, "outside"},
		"link out through a link": {diff{link("here", "."), link("l", "here/..")}, "outside"},
		"link in through a link":  {diff{link("here", "."), link("l", "here/infra/prod/a")}, "denied"},
		"circle":                  {diff{link("l", "l")}, "circle"},
		"link as a parent":        {diff{link("infra", "mine")}, "stands in"},
		"submodule":               {diff{changes.AddAs(submoduleMode, "lib", "")}, ""},
		"denied submodule":        {diff{changes.AddAs(submoduleMode, "infra/prod", "")}, "denied"},
		"forbidden text":          {diff{changes.Edit("a", "x\n", "x\neval(y)\n")}, `"eval(" (rules.md:3) at line 2`},
		"forbidden expression":    {diff{changes.Add("a", "  debugger\r\n")}, "rules.md:3"},
		"already there":           {diff{changes.Edit("a", "eval(y)\n"+heldValue, "x\n"+heldValue+"\neval(y)\n")}, ""},
		"a second copy":           {diff{changes.Edit("a", "eval(y)\n", "eval(y)\neval(y)\n")}, "forbidden"},
		"removed":                 {diff{changes.Edit("a", "eval(y)\n"+heldValue, "")}, ""},
		"held secret":             {diff{changes.Add("a.bin", "\x00"+heldValue)}, "program holds"},
		"shaped secret":           {diff{changes.Add("a", "ghp_"+strings.Repeat("a1", 18))}, "GitHub token"},
		"secret name":             {diff{changes.Add(heldValue+".txt", "")}, "in its name"},
		"unreadably large":        {diff{{Path: "a", Mode: "100644", Size: 5 << 20}}, "too large"},
		"many files":              {diff{changes.Add("a", ""), changes.Add("b", ""), changes.Add("c", ""), changes.Add("d", "")}, "4 files, over the limit of 3; split the item, or raise max_files"},
		"many bytes":              {diff{changes.Add("a", strings.Repeat("a\n", 101))}, "202 bytes, over the limit of 200; split the item, or raise max_bytes"},
		"small edit, large file":  {diff{changes.Edit("a", strings.Repeat("a\n", 500), strings.Repeat("a\n", 501))}, ""},
	} {
		expect(t, name, testRules().Diff(c.diff, held), c.want)
	}
}

func TestAllowPathsAdmitsAThrowAwayKeyInATest(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1", 18)
	heldKey := "ghp_" + strings.Repeat("b2", 18)
	rules := Rules{
		Deny:  sourced([]string{"*.pem"}, "budget.md:7"),
		Allow: []string{"testdata/keys/", "tests/test_login.py", "AGENTS.md", "src/"},
	}
	for _, c := range []struct{ path, text, want string }{
		{"testdata/keys/a.txt", key, ""},
		{"tests/test_login.py", key, ""},
		{"testdata/other.txt", key, "name the file in allow_paths"},
		{"AGENTS.md", key, "GitHub token"},
		{"src/login.py", key, "GitHub token"},
		{"testdata/keys/a.pem", key, "denied"},
		{"testdata/keys/" + key, "", "in its name"},
		{"testdata/keys/a.txt", heldKey, "program holds"},
		{"testdata/keys/a.txt", key + "\n" + heldValue, "program holds"},
		{"testdata/keys/a.txt", key + hex.EncodeToString([]byte(heldValue)), "program holds"},
	} {
		diff := []gitrepo.Change{changes.Add(c.path, c.text)}
		expect(t, c.path, rules.Diff(diff, secret.NewSet(heldValue, heldKey)), c.want)
	}
}

func TestUnreadableRulesRefuseEverything(t *testing.T) {
	for _, r := range []Rules{
		{Deny: sourced([]string{"a[b"}, "f:1")}, {Deny: sourced([]string{`a\`}, "f:1")}, {Deny: sourced([]string{"[z-a]"}, "f:1")},
		{Deny: sourced([]string{"../a"}, "f:1")}, {Deny: sourced([]string{"!"}, "f:1")},
		{Forbidden: sourced([]string{"/(/"}, "f:1")}, {Forbidden: sourced([]string{""}, "f:1")},
	} {
		if err := r.Validate(); err == nil || !strings.HasPrefix(err.Error(), "f:1: ") {
			t.Errorf("%v: got %v", r, err)
		}
		expect(t, "diff", r.Diff(nil, nil), "f:1")
		expect(t, "plan", r.Paths(nil, nil), "f:1")
	}
	must(t, testRules().Validate())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPatternsAgreeWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	dir := t.TempDir()
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	join := func(parts ...string) string {
		return pick(parts...) + pick("", "/"+pick(parts...), "/"+pick(parts...)+"/"+pick(parts...))
	}
	var names, ours []string
	for round := range 500 { // each round has a folder, so that git is asked once
		var lines []string
		for range 1 + random.IntN(4) {
			glob := join("a", "b", "A", "*", "**", "?", "*.x", "a*", "**b", "[ab]", "[!a]", "[^-b]", "[]a]", "[a-c].x", "[[:digit:]]", `\*`, "{a,b}", `a\ `)
			lines = append(lines, pick("", "", "!")+pick("", "", "/")+glob+pick("", "", "/", " "))
		}
		folder := fmt.Sprint(round, "/")
		must(t, os.Mkdir(filepath.Join(dir, folder), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, folder, ".gitignore"), []byte(strings.Join(lines, "\n")), 0o644))
		list, err := compilePatterns(sourced(lines, "test"))
		must(t, err)
		for range 30 {
			name := join("a", "a", "b", "B", "ab", "a.x", "c.X", "1", "*", "]", "-", "{a,b}", "a ")
			names = append(names, folder+name)
			if _, ok := list.match(name); ok {
				ours = append(ours, folder+name)
			}
		}
	}
	git := func(input string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir = dir
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		cmd.Stdin = strings.NewReader(input)
		out, err := cmd.Output()
		must(t, err)
		return strings.TrimSuffix(string(out), "\x00")
	}
	git("", "init")
	theirs := strings.Split(git(strings.Join(names, "\x00"), "-c", "core.ignoreCase=true", "check-ignore", "--no-index", "--stdin", "-z"), "\x00")
	ignored := map[string]bool{}
	for _, name := range theirs {
		ignored[name] = true
	}
	agreed := map[string]bool{}
	for _, name := range ours {
		agreed[name] = ignored[name]
	}
	for _, name := range slices.Concat(ours, theirs) {
		if agreed[name] {
			continue
		}
		folder, _, _ := strings.Cut(name, "/")
		lines, _ := os.ReadFile(filepath.Join(dir, folder, ".gitignore"))
		t.Fatalf("%q under %q: git says %v", name, lines, slices.Contains(theirs, name))
	}
}

func TestAnImportedFileIsGuardedLikeTheRulesThatImportIt(t *testing.T) {
	imported := map[string][]string{"docs/Style.md": {"AGENTS.md", "CLAUDE.md"}, "src": {"AGENTS.md"}}
	for _, c := range []struct{ path, allow, want string }{
		{"docs/style.md", "", "is imported by AGENTS.md"},
		{"docs/Style.md", "AGENTS.md", "is imported by CLAUDE.md"},
		{"docs/Style.md", "AGENTS.md CLAUDE.md", ""},
		{"docs/Style.md", "docs/Style.md", ""},
		{"docs/other.md", "", ""},
		{"src/main.go", "", ""},
	} {
		found := Rules{Imported: imported, Allow: strings.Fields(c.allow)}.Paths([]string{c.path}, secret.NewSet())
		if (len(found) == 0) != (c.want == "") || len(found) > 0 && !strings.Contains(found[0].Message, c.want) {
			t.Errorf("%+v gives %v", c, found)
		}
	}
}

func TestTheFirstDenylistLetsExamplesOfEnvFilesThrough(t *testing.T) {
	files := fstest.MapFS{}
	created := spine.Read(files, files, spine.Paths{}, time.Now())
	created.Create("r", spine.Conventions{})
	for name, content := range created.Changes() {
		files[name] = &fstest.MapFile{Data: content}
	}
	rules := Rules{Deny: spine.Read(files, files, spine.Paths{}, time.Now()).Constraints.Deny}
	for name, denied := range map[string]bool{
		".env": true, "web/.env.local": true, ".env.example.bak": true, "secrets/.env.example": true,
		".env.example": false, "web/.env.sample": false, ".env.local.template": false, ".env.dist": false,
	} {
		if found := rules.Diff([]gitrepo.Change{changes.Add(name, "A=\n")}, secret.NewSet()); (found != nil) != denied {
			t.Errorf("%s: got %v", name, found)
		}
	}
}
