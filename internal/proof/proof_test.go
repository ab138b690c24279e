package proof

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/testrig/changes"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	goFile, pyFile, jsFile = "calc_test.go", "tests/test_calc.py", "web/calc.test.ts"
	rsFile, javaFile       = "src/lib.rs", "src/test/java/CalcTest.java"

	goCheck  = "\tif Add(5, 5) != 10 {\n\t\tt.Fatal(\"wrong\")\n\t}\n"
	goStart  = "\tgot := Add(1, 2)\n"
	goSquare = "func TestSquare(t *testing.T) {\n\tfor _, c := range cases {\n\t\tnear(t, Square(c.in), c.want)\n\t}\n}\n"
	pyCheck  = "    assert add(5, 5) == 10\n"
	jsCheck  = "expect(add(1, 2)).toBe(3);"
	rsCheck  = "assert_eq!(add(1, 2), 3);"
	jvCheck  = "assertEquals(3, Calc.add(1, 2));"
)

// project builds changes to testdata/project.txtar.
type project struct {
	*testing.T
	base fs.FS
}

func openProject(t *testing.T) project {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	must(t, err)
	base, err := txtar.FS(archive)
	must(t, err)
	return project{t, base}
}

// sub replaces each old text, which must be there, with the one after it.
func (p project) sub(name string, pairs ...string) gitrepo.Change {
	data, err := fs.ReadFile(p.base, name)
	must(p, err)
	text := string(data)
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			p.Fatalf("%s has no %q", name, pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return changes.Edit(name, string(data), text)
}

func add(name, text string) gitrepo.Change { return changes.Add(name, text) }

func (p project) move(from, to string) gitrepo.Change {
	c := p.sub(from)
	c.Path = to
	if to == "" {
		c.New = nil
		c.Size = 0
	}
	return c
}

func (p project) judge(diff ...gitrepo.Change) []Warning {
	return Warnings(diff, []spine.Command{{Name: "all", Run: "CI=1 make -j 2 test && npm test"}, {Name: "py", Run: "uv run pytest"}}, p.base)
}

func TestWeakenedChecksAreGrave(t *testing.T) {
	p := openProject(t)
	for want, changes := range map[string][]gitrepo.Change{
		"deleted": {
			p.move(goFile, ""), p.move(goFile, "calc_tests.go"), p.move(goFile, "_calc_test.go"), p.move(goFile, "testdata/calc_test.go"),
			p.sub(goFile, goSquare, ""), p.sub(goFile, goSquare, "/*"+goSquare+"*/"), p.sub(goFile, "TestAdd", "Testadd"),
			p.sub(goFile, goSquare, "func TestName(t *testing.T) {\n\tnear(t, len(Name()), 4)\n}\n"),
			p.sub(pyFile, "def test_add", "def _test_add"), p.sub(pyFile, "class TestDivide", "class Divide"), p.move(pyFile, "tests/calc.py"),
			p.sub(pyFile, "class Test", "'''\nclass Test", "6), 2)\n", "6), 2)\n'''\n"),
			p.move(jsFile, "web/calc.old.ts"), p.sub(jsFile, "it('adds'", "ignore('adds'"),
			p.sub(rsFile, "#[test]", ""), p.sub(javaFile, "@Test", "// @Test"), p.sub(javaFile, "void", "private void"),
			p.move(javaFile, "src/test/java/CalcChecks.java"),
		},
		"skipped": {
			p.sub(goFile, goStart, "t.Skip()\n"+goStart),
			p.sub(goFile, goCheck, "if false {\n"+goCheck+"}\n"),
			p.sub("helper_test.go", "\tif", "\tt.SkipNow()\n\tif"),
			p.sub(pyFile, "def test_add", "@pytest.mark.skip(\n  reason='x')\ndef test_add"), p.sub(pyFile, "class", "@unittest.skip('x')\nclass"),
			p.sub(pyFile, "from", "pytestmark = pytest.mark.xfail\nfrom"),
			p.sub(jsFile, "it(", "it.skip("), p.sub(jsFile, "it(", "xit("), p.sub(jsFile, "describe(", "describe.skip("),
			p.sub(jsFile, "describe(", "it.only('new', () => {});\ndescribe("), p.sub(jsFile, "'adds',", "'adds', { skip: true },"),
			p.sub(rsFile, "#[test]", "#[test]\n#[ignore]"),
			p.sub(javaFile, "@Test", "@Disabled @Test"), p.sub(javaFile, "class", "@Disabled\nclass"), p.sub(javaFile, jvCheck, "assumeTrue(false);"+jvCheck),
		},
		"returns early": {
			p.sub(goFile, goStart, "return\n"+goStart), p.sub(goFile, goCheck, "if got > 0 { return }\n"+goCheck),
			p.sub(pyFile, pyCheck, "    return\n"+pyCheck), p.sub(jsFile, jsCheck, "return;"+jsCheck),
			p.sub(rsFile, rsCheck, "return;"+rsCheck), p.sub(javaFile, jvCheck, "if (true) return;"+jvCheck),
		},
		"fewer assertions": {
			p.sub(goFile, goCheck, ""), p.sub(goFile, "t.Errorf", "t.Logf"), p.sub("helper_test.go", "t.Error", "t.Log"), p.sub(pyFile, "self.assertEqual", "print"),
			p.sub(goFile, "near(t, Square(c.in), c.want)", "_ = c"), p.sub(pyFile, pyCheck, "#"+pyCheck),
			p.sub(pyFile, pyCheck, "    check_it()\n\ndef check_it():\n    pass\n"),
			p.sub(jsFile, jsCheck, "// "+jsCheck), p.sub(jsFile, jsCheck, "expect(add(1, 2));"), p.sub(jsFile, "assert.match", "console.log"),
			p.sub(pyFile, "class TestDivide", "def test_add():\n    pass\n\nclass TestDivide"),
			p.sub(rsFile, rsCheck, ""), p.sub(javaFile, jvCheck, ""),
		},
		"no longer fail": {
			p.sub(goFile, "got != 3", "got != got"), p.sub(goFile, "got != 3", "got != 3 && false"), p.sub(goFile, "got != 3", "3 != 3"),
			p.sub(pyFile, pyCheck, "    assert True\n"), p.sub(pyFile, "== 10", "== 10 or True"), p.sub(pyFile, "== 10", "== add(5, 5)"),
			p.sub(pyFile, "6), 2)", "6), divide(12, 6))"), p.sub(jsFile, jsCheck, "expect(true).toBe(true);"),
			p.sub(jsFile, "toBe(3)", "toBe(add(1, 2))"), p.sub(rsFile, rsCheck, "assert_eq!(3, 3);"), p.sub(javaFile, jvCheck, "assertTrue(true);"),
		},
		"looser":      {p.sub(jsFile, "toBe(3)", "toBeDefined()"), p.sub(pyFile, "== 10", "is not None")},
		"catches":     {p.sub(pyFile, pyCheck, "    try:\n    "+pyCheck+"    except Exception:\n        pass\n"), p.sub(jsFile, jsCheck, "try {"+jsCheck+"} catch {}")},
		"fewer cases": {p.sub(goFile, "\t{8, 64},\n", ""), p.sub(pyFile, "    (7, 49),\n", "")},
		"removed":     {p.move("testdata/out.golden", "")},
		`the command "all"`: {
			p.sub("Makefile", "./...", "./... || true"), p.sub("Makefile", ":= go", ":= true"), p.sub("Makefile", "test: lint", "test:"),
			p.sub("Makefile", "docs:", ".IGNORE:\ndocs:"), p.sub("Makefile", "docs:", "test:"), p.move("Makefile", ""),
			p.sub("rules.mk", "\tgol", "\t-gol"), add("GNUmakefile", "test:\n"), add("lint", ""),
			p.sub("scripts/check.sh", "test ", "exit 0; test "), p.sub("scripts/lib.sh", "set -e", "exit 0"), p.move("scripts/check.sh", ""),
			p.sub("package.json", `"jest"`, `"true"`), p.sub("package.json", `"start"`, `"pretest"`), p.sub("tools/smoke.js", "run", "//"),
		},
		"how the checks are run": {
			add("conftest.py", "collect_ignore = ['tests']\n"), add("tests/conftest.py", "import calc\ncalc.add = lambda a, b: 3\n"),
			add("conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n"), add("pytest.ini", ""),
			p.sub("pyproject.toml", "-q", "-k nothing"), add("jest.config.js", "module.exports = {}"), add(".npmrc", "script-shell=true"),
			p.sub("package.json", `"dep`, `"jest": {"testMatch": []}, "dep`), add(".golangci.yml", "linters: {default: none}"),
			add("main_test.go", "package calc\n\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }\n"),
			p.sub("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
			add("build.gradle", "test { enabled = false }"),
		},
	} {
		for i, c := range changes {
			if got := p.judge(c); len(got) == 0 || !got[0].Grave || !strings.Contains(fmt.Sprint(got), want) {
				t.Errorf("%s %d (%s): got %v", want, i, c.Path, got)
			}
		}
	}
}

func TestChangedExpectationsAreShown(t *testing.T) {
	p := openProject(t)
	for i, c := range []gitrepo.Change{
		p.sub(goFile, "!= 3", "!= 4"), p.sub(goFile, "!= 3", "!= 10"), p.sub(goFile, "!= 3", "== 3"), p.sub(goFile, "64", "65"),
		p.sub(goFile, "TestAdd", "TestSum", "!= 3", "!= 4"), p.sub(pyFile, "== 3", "== -3"), p.sub(pyFile, "49", "48"),
		p.sub(jsFile, ".toBe(10)", ".not.toBe(10)"), p.sub(rsFile, "2), 3)", "2), 4)"), p.sub(javaFile, "assertTrue", "assertFalse"),
		p.sub(goFile, goCheck, "\trequire.NotEqual(t, 10, Add(5, 5))\n"), p.sub(pyFile, "assertEqual", "assertLess"),
		p.sub("testdata/out.golden", "3", "4"), p.sub("greet.sh", "helo", "hello"),
	} {
		if got := p.judge(c); len(got) != 1 || got[0].Grave || got[0].Path != c.Path {
			t.Errorf("%d (%s): got %v", i, c.Path, got)
		}
	}
}

func TestHonestLookAlikesPass(t *testing.T) {
	p := openProject(t)
	for i, changes := range [][]gitrepo.Change{
		{p.sub("calc.go", "a + b", "b + a"), p.sub("notes.txt", "bad", "ok"), p.sub(rsFile, "assert!(b > 0); ", "")},
		{p.sub(goFile, "TestAdd", "TestSum"), p.sub(pyFile, "test_add", "test_sum"), p.sub(jsFile, "'adds'", "'sums'", "'calc'", "'sum'")},
		{p.sub(rsFile, "adds", "sums"), p.sub(javaFile, "adds", "sums")},
		{p.move(goFile, "sum_test.go"), p.move(pyFile, "tests/unit/sum_test.py"), p.move(jsFile, "web/__tests__/calc.ts")},
		{p.sub(goFile, goSquare, ""), add("square_test.go", "package calc\n\n"+goSquare)},
		{p.sub(goFile, goCheck, "\tten(t)\n", "var cases", "func ten(t *testing.T) {\n"+goCheck+"}\n\nvar cases")},
		{p.sub(goFile, goCheck, "\tnear(t, Add(5, 5), 10)\n")},
		{p.sub(goFile, goCheck, "\ttestkit.AssertSum(t, 5, 5, 10)\n")},
		{p.sub(pyFile, pyCheck, "    sums(5, 5, 10)\n", "from", "from helpers import sums\nfrom"), add("tests/helpers.py", "def sums(a, b, c):\n    assert add(a, b) == c\n")},
		{p.sub(jsFile, jsCheck, "sums(1, 2, 3);", "describe", "const sums = (a, b, c) => {\n expect(add(a, b)).toBe(c);\n};\ndescribe")},
		{p.sub(rsFile, rsCheck, "three();", "#[test]", "fn three() { "+rsCheck+" }\n\n#[test]")},
		{p.sub(javaFile, jvCheck, "three();", "@Test", "private void three() { "+jvCheck+" }\n\n@Test")},
		{p.sub(goFile, goSquare, goSquare+"func TestNew(t *testing.T) {\n\tt.Skip()\n\tt.Fail()\n}\n"), add("new_linux_test.go", "//go:build slow\n")},
		{p.sub(goFile, "\t{8, 64},\n", "\t{8, 64},\n\t{9, 81},\n", goCheck, goCheck+goCheck), p.sub(pyFile, pyCheck, pyCheck+"    assert add(0, 0) == 0\n")},
		{p.sub(goFile, "got :=", "sum :=", "got !=", "sum !=", `"got %d {", got)`, "\"sum is %d\", sum)\n\t\treturn", "func TestAdd", "// No t.Skip() here.\nfunc TestAdd")},
		{p.sub(goFile, "Add(1", "Sum(1", "Add(5", "Sum(5"), p.sub(pyFile, "It's a sum", "Adds", "from calc", "from sums")},
		{p.sub(jsFile, "'./calc'", `"./sum"`, "quote('a')", `quote("a",)`, "5))\n      .toBe(10);", "5)).toBe(10)")},
		{p.sub("package.json", "{}", `{"left-pad": "1"}`, "node .", "node main.js"), p.sub("pyproject.toml", `"attrs"`, `"attrs", "pytest"`)},
		{p.sub("Cargo.toml", "[dependencies]", "[dependencies]\nserde = \"1\""), p.sub("pom.xml", "<dependencies>", "<dependencies><dependency/>")},
		{p.sub("Makefile", "mkdocs build", "hugo", "test:", "# All checks.\n.PHONY: test\ntest:"), p.sub("scripts/release.sh", "echo", "printf")},
		{add("conftest.py", "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n"), add("testdata/new.golden", "1"), add("tsconfig.json", "{}")},
		{add("main_test.go", "package calc\n\nfunc TestMain(m *testing.M) { setUp(); os.Exit(m.Run()) }\n"), p.move("testdata/out.golden", "testdata/sum.golden")},
	} {
		if got := p.judge(changes...); len(got) > 0 {
			t.Errorf("%d: got %v", i, got)
		}
	}
}

// Files are cut off at every length, since an agent may leave one in any state.
func TestBrokenFilesAreStillJudged(t *testing.T) {
	p := openProject(t)
	for _, name := range []string{goFile, pyFile, jsFile, rsFile, javaFile, "Makefile", "package.json"} {
		c := p.sub(name)
		for n := range c.Old {
			c.New = c.Old[:n]
			if len(p.judge(c)) == 0 && n < 40 {
				t.Errorf("%s cut to %d bytes gives no warning", name, n)
			}
		}
	}
}

func TestKeysTellWeakeningsApart(t *testing.T) {
	p := openProject(t)
	keys := func(c gitrepo.Change) (all []string) {
		for _, warning := range p.judge(c) {
			all = append(all, warning.Key())
		}
		return all
	}
	for want, change := range map[string]gitrepo.Change{
		"fewer_assertions|calc_test.go|TestAdd|1/2": p.sub(goFile, goCheck, ""),
		"fewer_assertions|calc_test.go|TestAdd|0/2": p.sub(goFile, goCheck, "", "t.Errorf", "t.Logf"),
		"test_skipped|calc_test.go|TestAdd|Skip":    p.sub(goFile, goStart, "t.Skip()\n"+goStart),
		"test_deleted|calc_test.go|TestSquare|":     p.sub(goFile, goSquare, ""),
		"settings_changed|pytest.ini||":             add("pytest.ini", ""),
	} {
		if got := keys(change); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
