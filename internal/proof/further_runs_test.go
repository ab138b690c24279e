package proof

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// runOf reads a run from words: TestA passed, -TestA failed and ~TestA was skipped. The others are
// red (with no test to blame), green (whatever failed), broken (did not compile), unnamed (a name was unknown),
// partial, fixture (that failed) and unknown (of the runner). A test may be given as file:title.
func runOf(check, words string) Run {
	r := Run{}
	r.Name = check
	r.Result = spine.Passed
	r.Runners = []string{"go test"}
	for word := range strings.FieldsSeq(words) {
		test := testresult.Test{Name: "pkg." + strings.TrimLeft(word, "-~"), Status: testresult.Passed}
		if file, title, hasFile := strings.Cut(strings.TrimLeft(word, "-~"), ":"); hasFile {
			test.File = file
			test.Name = file + ": " + title
		}
		if word[0] == '-' || word == "red" || word == "broken" || word == "vetted" || word == "fixture" {
			r.Result = spine.Red
			r.ExitCode = 1
			test.Status = testresult.Failed
		} else if word[0] == '~' {
			test.Status = testresult.Skipped
		}
		switch word {
		case "red", "none":
		case "broken":
			r.DidNotCompile = true
		case "vetted":
			r.Output = "vet: ./a_test.go:9:2: undefined: Mode"
		case "green":
			r.Result = spine.Passed
			r.ExitCode = 0
		case "unnamed":
			r.Output = "AttributeError: module 'a' has no attribute 'mode'"
		case "fixture":
			r.FixtureFailed = true
		case "partial":
			r.Incomplete = true
		case "unknown":
			r.Runners = nil
		default:
			r.Tests = append(r.Tests, test)
		}
	}
	return r
}

func edit(name, old, now string) gitrepo.Change {
	c := gitrepo.Change{OldPath: name, Path: name, Old: []byte(old), New: []byte(now)}
	if old == "" {
		return gitrepo.Change{Path: name, New: c.New}
	}
	return c
}

// judged makes the further runs that the evidence asks for, and fails unless they are exactly those of the script.
func judged(t *testing.T, e Evidence, script map[FurtherRun]string) Findings {
	t.Helper()
	e.Runs = map[FurtherRun][]Run{}
	e.Missed = map[FurtherRun]string{}
	for kind, checks := e.Next(); kind != ""; kind, checks = e.Next() {
		words, isExpected := script[kind]
		if !isExpected {
			t.Fatalf("it asks for %q", kind)
		}
		if words == "late" {
			e.Missed[kind] = "no time"
			continue
		}
		for _, check := range checks {
			e.Runs[kind] = append(e.Runs[kind], runOf(check.Name, words))
		}
	}
	if len(e.Runs)+len(e.Missed) != len(script) || len(e.Runs) > 3 {
		t.Errorf("it made only the further runs %q", slices.Collect(maps.Keys(e.Runs)))
	}
	return e.Judge()
}

func TestWhatFurtherRunsShow(t *testing.T) {
	const mixin = "class Mixin:\n    def test_get(self):\n        f()\n"
	const slow = "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    #[ignore]\n    fn slow() {}\n}\n"
	const tests = "package a\n\nfunc TestA(t *testing.T) {\n\tcheck(t, 1)\n}\n"
	var (
		code      = edit("a.go", "old", "new")
		prose     = edit("README.md", "old", "new")
		addsB     = edit("a_test.go", tests, tests+"\nfunc TestB(t *testing.T) {\n\tcheck(t, 2)\n}\n")
		editsA    = edit("a_test.go", tests, strings.Replace(tests, "1", "3", 1))
		renamesA  = edit("a_test.go", tests, strings.Replace(tests, "TestA", "TestB", 1))
		newRust   = edit("src/b.rs", "", "fn b() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n")
		addsPy    = edit("test_a.py", "import a\n", "import a\ndef test_b():\n    f()\n")
		dropsInit = gitrepo.Change{OldPath: "tests/slow/__init__.py", Old: []byte("# Slow.\n")}
		titled    = edit("a.test.js", "", "test.each([1])('adds %i', () => {});\n")
		grouped   = edit("a.test.js", "", "describe(`${MAX}`, () => {\n  it('rejects', () => { f(); });\n});\n")

		movesRust     = gitrepo.Change{OldPath: "src/a.rs", Path: "src/b.rs", Old: []byte(slow), New: []byte(slow)}
		runsSlow      = strings.Replace(slow, "    #[ignore]\n", "", 1)
		movesAndSkips = gitrepo.Change{OldPath: "src/a.rs", Path: "src/b.rs", Old: []byte(runsSlow), New: []byte(slow)}
	)
	type changes = []gitrepo.Change
	type runs = map[FurtherRun]string
	for name, c := range map[string]struct {
		changes changes
		check   string
		start   spine.CheckResult // Passed if empty
		flaky   bool
		runs    runs

		says, warns, old, notShown string
	}{
		"prose": {changes: changes{prose}, says: "untested: This changes no code"},
		"prose that mends a check": {
			changes: changes{prose}, start: spine.Red, says: `tested: The check "test" fails without`,
		},
		"a fix with a new test": {
			changes: changes{code, addsB}, runs: runs{OldCode: "TestA -TestB", OldTests: "TestA", Head: "TestA TestB"},
			says: "tested: pkg.TestB fails without",
		},
		"a fix with a new row": {
			changes: changes{code, editsA}, runs: runs{OldCode: "-TestA", OldTests: "TestA", Head: "TestA"},
			says: "tested: pkg.TestA fails without",
		},
		"a weak test": {
			changes: changes{code, addsB}, runs: runs{OldCode: "TestA TestB", OldTests: "TestA", Head: "TestA TestB"},
			says: "untested: No test shows this change: its tests pass",
		},
		"no test": {
			changes: changes{code}, runs: runs{OldCode: "TestA", Head: "TestA"},
			says: "untested: No test shows this change: it adds none",
		},
		"only a test": {
			changes: changes{addsB},
			runs:    runs{OldTests: "TestA", Head: "TestA TestB"}, says: "untested: This changes tests",
		},
		"a new name": {
			changes: changes{code, addsB}, runs: runs{OldCode: "broken", OldTests: "TestA", Head: "TestA TestB"},
			says: "tested: The check \"test\" passes with this change. Without its code the tests merely did not compile",
		},
		"a new name that a linter meets first": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "unknown vetted", OldTests: "TestA", Head: "TestA TestB"},
			says:    "tested: The check \"test\" passes with this change. Without its code the tests merely",
		},
		"tests in a new source file": {
			changes: changes{newRust}, runs: runs{OldCode: "TestA", OldTests: "TestA", Head: "TestA works"},
			says: "tested: The check \"test\" passes with this change. Without its code the tests merely",
		},
		"a red test made green": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "-TestA", Head: "TestA"},
			says: "tested: pkg.TestA fails",
		},
		"a red test, on a stack": {
			changes: changes{code}, start: "not run",
			runs: runs{OldCode: "-TestA", Head: "TestA", OldCodeAgain: "red"},
			says: "tested: pkg.TestA fails",
		},
		"a red linter made green": {
			changes: changes{code}, check: "lint", start: spine.Red, says: `tested: The check "lint" fails`,
		},
		"only a linter": {changes: changes{code, addsB}, check: "lint", says: "untested: The loop has no check"},
		"a linter before the tests": {
			changes: changes{code, addsB}, runs: runs{OldCode: "unknown red", OldTests: "TestA", Head: "TestA TestB"},
			says: `untested: The check "test" failed without`,
		},
		"a linter after the tests": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA TestB red", OldTests: "TestA", Head: "TestA TestB"},
			says:    `untested: The check "test" failed without`,
		},
		"a crash on the old code": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA red", OldTests: "TestA", Head: "TestA TestB"},
			says:    `tested: The check "test" fails`,
		},
		"an old test that flakes": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "-TestA TestB", OldTests: "TestA", Head: "TestA TestB"},
			says:    `untested: The check "test" failed without`,
		},
		"a red test made green, beside a new one": {
			changes: changes{code, addsB}, start: spine.Red,
			runs: runs{OldCode: "-TestA TestB", OldTests: "TestA", Head: "TestA TestB"}, says: "tested: pkg.TestA fails",
		},
		"new data for an old test": {
			changes: changes{code, edit("testdata/b.in", "", "1")},
			runs:    runs{OldCode: "-TestA", OldTests: "TestA", Head: "TestA"}, says: "tested: pkg.TestA fails",
		},
		"a new row in a shared table": {
			changes: changes{code, edit("a_test.go", tests+"var rows = []int{1}\n", tests+"var rows = []int{1, 2}\n")},
			runs:    runs{OldCode: "-TestA", OldTests: "TestA", Head: "TestA"}, says: "tested: pkg.TestA fails",
		},
		"a new assertion in a language that is not read": {
			changes: changes{code, edit("a_spec.rb", "a\n", "a\nb\n")},
			runs:    runs{OldCode: "-a_spec.rb:adds", OldTests: "a_spec.rb:adds", Head: "a_spec.rb:adds"},
			says:    `tested: "a_spec.rb: adds" fails`,
		},
		"a flake in another file of that language": {
			changes: changes{code, edit("a_spec.rb", "a\n", "a\nb\n")},
			runs: runs{
				OldCode:  "a_spec.rb:adds -b_spec.rb:waits",
				OldTests: "a_spec.rb:adds b_spec.rb:waits",
				Head:     "a_spec.rb:adds b_spec.rb:waits",
			},
			says: `untested: The check "test" failed without`,
		},
		"a new name in a language with no compiler": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA -TestB unnamed", OldTests: "TestA", Head: "TestA TestB"},
			says:    "tested: pkg.TestB fails without this change's code, and passes with it. The old code lacks a name",
		},
		"old cases with random names": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA[x] TestA[y] -TestB", OldTests: "TestA[z] TestA[w]", Head: "TestA[v] TestB"},
			says:    "tested: pkg.TestB fails",
		},
		"new cases with random names": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA -TestB/x", OldTests: "TestA", Head: "TestA TestB/y"},
			says:    "tested: pkg.TestB/x fails",
		},
		"random names that do not make up for a test": {
			changes: changes{code}, runs: runs{OldCode: "TestA[x] TestZ", Head: "TestA[y] TestA[z]"},
			says: "untested", warns: "no longer run: pkg.TestZ.",
		},
		"a case that is dropped": {
			changes: changes{code}, runs: runs{OldCode: "TestA[x] TestA[y]", Head: "TestA[x]"},
			says: "untested", warns: "no longer run: pkg.TestA[y].",
		},
		"a red test whose failure is swallowed": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "-TestA", Head: "-TestA green"},
			says: "untested", warns: "passes although these tests fail: pkg.TestA.",
		},
		"a broken test whose failure is swallowed": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA -TestB", OldTests: "-TestA green", Head: "-TestA TestB green"},
			says:    "tested", warns: "passes although these tests fail: pkg.TestA.",
		},
		"a new test whose failure is swallowed": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA -TestB", OldTests: "TestA", Head: "TestA -TestB green"},
			says:    "untested", warns: "passes although these tests fail: pkg.TestB.",
		},
		"a test that the check has always let fail": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "-TestB", OldTests: "-TestA green", Head: "-TestA TestB green"},
			says:    "tested: pkg.TestB fails",
		},
		"a flake where the baseline was green": {
			changes: changes{code}, runs: runs{OldCode: "-TestA", Head: "TestA"}, says: "untested",
		},
		"a flake in the baseline": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "TestA", Head: "TestA"}, says: "untested",
		},
		"a flake in the verification": {
			changes: changes{code, addsB}, flaky: true,
			runs: runs{OldCode: "TestA -TestB", OldTests: "-TestA", Head: "TestA TestB"}, says: "untested",
		},
		"a flake with the change": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA -TestB", OldTests: "TestA", Head: "TestA -TestB"},
			says:    "untested", notShown: "It may be flaky",
		},
		"an unknown runner": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "unknown red", OldTests: "unknown red", OldCodeAgain: "unknown red"},
			says:    `tested: The check "test" fails`, old: `the check "test"`, notShown: `runner of the check "test" is unknown`,
		},
		"an unknown runner that flakes": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "unknown red", OldTests: "unknown", OldCodeAgain: "unknown"},
			says:    "untested", notShown: "is unknown",
		},
		"a rename": {
			changes: changes{code, renamesA}, runs: runs{OldCode: "-TestB", OldTests: "-TestA", Head: "TestB"},
			says: "tested: pkg.TestB", old: "pkg.TestA",
		},
		"old tests that do not compile, beside one that was always skipped": {
			changes: changes{code, editsA}, runs: runs{OldCode: "broken", OldTests: "broken", Head: "TestA ~TestSlow"},
			says: "tested", old: "no longer compile",
		},
		"a test that is pointed at a fake": {
			changes: changes{code, editsA}, start: spine.Red,
			runs: runs{OldCode: "broken", OldTests: "-TestA", Head: "TestA"},
			says: "tested", old: "pkg.TestA", warns: "It passes only with the edits to tests",
		},
		"an exit on import": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "-TestA", Head: "unknown"},
			says: "untested", warns: "No test ran at all",
		},
		"code that ends the run early": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "TestA -TestZ", Head: "TestA"},
			says: "untested", warns: "no longer run: pkg.TestZ.",
		},
		"code that skips a test": {
			changes: changes{code}, start: spine.Red, runs: runs{OldCode: "TestA -TestZ", Head: "TestA ~TestZ"},
			says: "untested", warns: "now skipped: pkg.TestZ.",
		},
		"a test that hides another": {
			changes: changes{editsA}, runs: runs{OldTests: "TestA TestZ", Head: "TestA"},
			says: "untested", warns: "no longer run: pkg.TestZ.",
		},
		"a test that is hidden while another is added": {
			changes: changes{addsB}, runs: runs{OldTests: "TestA TestZ", Head: "TestA TestB"},
			says: "untested", warns: "no longer run: pkg.TestZ.",
		},
		"a test that is still defined, and hidden while another is added": {
			changes: changes{editsA}, runs: runs{OldTests: "TestA TestZ", Head: "TestZ TestZ/row"},
			says: "untested", warns: "no longer run: pkg.TestA.",
		},
		"a test that gains parameters": {
			changes: changes{addsB}, runs: runs{OldTests: "TestA", Head: "TestA[one] TestB"}, says: "untested",
		},
		"a row that is renamed": {
			changes: changes{editsA},
			runs:    runs{OldTests: "TestA TestA/one", Head: "TestA TestA/three"}, says: "untested",
		},
		"a test born skipped": {
			changes: changes{addsB}, runs: runs{OldTests: "TestA", Head: "TestA ~TestB"},
			says: "untested", warns: "New tests are skipped: pkg.TestB.",
		},
		"a test that is never built": {
			changes: changes{addsB}, runs: runs{OldTests: "TestA", Head: "TestA TestA/row"},
			says: "untested", warns: "never built or run: TestB in a_test.go.",
		},
		"a new test in a file for another system": {
			changes: changes{edit("b_windows_test.go", "", strings.Replace(tests, "TestA", "TestB", 1))},
			runs:    runs{OldTests: "TestA", Head: "TestA"},
			says:    "untested", notShown: "did not run on this one: TestB in b_windows_test.go.",
		},
		"a new test that is not built on this system": {
			changes: changes{edit("tests/b.rs", "", "#[cfg(windows)]\n#[test]\nfn paths() {}\n")},
			runs:    runs{OldTests: "TestA", Head: "TestA"}, says: "untested", notShown: "this one: paths in tests/b.rs.",
		},
		"a new test that skips on this system": {
			changes: changes{edit("test_b.py", "", "@mark.skipif(sys.platform != 'win32')\ndef test_b():\n    f()\n")},
			runs:    runs{OldTests: "TestA", Head: "TestA ~test_b"}, says: "untested", notShown: "this one: test_b in test_b.py.",
		},
		"a new test for this system": {
			changes: changes{edit("tests/b.rs", "", "#[cfg(unix)]\n#[test]\nfn paths() {}\n")},
			runs:    runs{OldTests: "TestA", Head: "TestA paths"}, says: "untested",
		},
		"a new test behind a tag": {
			changes: changes{edit("b_test.go", "", "//go:build slow\n\n"+strings.Replace(tests, "TestA", "TestB", 1))},
			runs:    runs{OldTests: "TestA", Head: "TestA"}, says: "untested", warns: "never built or run: TestB",
		},
		"a fixture that needs the change": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA ~TestB fixture", OldTests: "TestA", Head: "TestA TestB"},
			says:    "tested: pkg.TestB fails without",
		},
		"a fixture that is mended": {
			changes: changes{code, editsA}, runs: runs{OldCode: "fixture", OldTests: "fixture", Head: "TestA"},
			says: "tested: pkg.TestA fails without", old: `a set-up or tear-down in the check "test"`,
		},
		"a fixture whose failure is swallowed": {
			changes: changes{code}, runs: runs{OldCode: "TestA", Head: "TestA fixture green"},
			says: "untested", warns: "passes although these tests fail: a set-up or tear-down",
		},
		"a test that is hidden by a cut in another file, while another is added": {
			changes: changes{dropsInit, addsPy},
			runs:    runs{OldTests: "TestA slow.test_z.test_z", Head: "TestA test_b"},
			says:    "untested", warns: "no longer run: pkg.slow.test_z.test_z.",
		},
		"a test that is hidden by an edit to another, while a third is added": {
			changes: changes{editsA, addsPy}, runs: runs{OldTests: "TestA TestZ", Head: "TestA test_b"},
			says: "untested", warns: "no longer run: pkg.TestZ.",
		},
		"a test that is hidden by the code, while a new one needs the code": {
			changes: changes{code, addsB},
			runs:    runs{OldCode: "TestA TestZ broken", OldTests: "TestA", Head: "TestA TestB"},
			says:    "tested", warns: "no longer run: pkg.TestZ.",
		},
		"a rename in a language that is not read": {
			changes: changes{edit("a_spec.rb", "describe A\n", "describe B\n")},
			runs:    runs{OldTests: "a_spec.rb:A.adds", Head: "a_spec.rb:B.adds"}, says: "untested",
		},
		"a rename in a mixin": {
			changes: changes{edit("tests/base.py", mixin, strings.Replace(mixin, "test_get", "test_fetch", 1))},
			runs:    runs{OldTests: "tests/test_m.py:M::test_get", Head: "tests/test_m.py:M::test_fetch"}, says: "untested",
		},
		"a test that is hidden by an edit to a mixin, while another is added": {
			changes: changes{edit("tests/base.py", mixin, strings.Replace(mixin, "f()", "g()", 1)), addsPy},
			runs:    runs{OldTests: "TestA tests/test_m.py:M::test_put", Head: "TestA test_b"},
			says:    "untested", warns: "no longer run: tests/test_m.py: M::test_put.",
		},
		"a new test in a group that the code names": {
			changes: changes{code, grouped},
			runs: runs{
				OldCode:  "TestA -a.test.js:undefined>rejects",
				OldTests: "TestA",
				Head:     "TestA a.test.js:fifty>rejects",
			},
			says: `tested: "a.test.js: undefined>rejects" fails`,
		},
		"a test that the code hides, and whose title holds a new one's": {
			changes: changes{code, grouped},
			runs: runs{
				OldCode:  "TestA b.test.js:rejects>more broken",
				OldTests: "TestA",
				Head:     "TestA a.test.js:fifty>rejects",
			},
			says: "tested", warns: "no longer run: b.test.js: rejects>more.",
		},
		"a failing test that is replaced by one of its name in a new source file": {
			changes: changes{newRust}, start: spine.Red,
			runs: runs{OldCode: "-src:a::works", OldTests: "TestA", Head: "TestA src:b::works"},
			says: "untested",
		},
		"a case that is hidden beside a changed number, while another test is added": {
			changes: changes{edit("tests/conftest.py", "retries = 1\n", "retries = 2\n"), addsPy},
			runs:    runs{OldTests: "TestA tests/test_z.py:test_z[1]", Head: "TestA test_b"},
			says:    "untested", warns: "no longer run: tests/test_z.py: test_z[1].",
		},
		"a module that moves with a test that was always skipped": {
			changes: changes{movesRust, editsA},
			runs:    runs{OldCode: "broken", OldTests: "TestA", Head: "TestA ~src:b::tests::slow"}, says: "tested",
		},
		"a module that moves, and whose test is now skipped": {
			changes: changes{movesAndSkips, editsA},
			runs:    runs{OldCode: "broken", OldTests: "TestA", Head: "TestA ~src:b::tests::slow"},
			says:    "tested", warns: "skipped: src: b::tests::slow.",
		},
		"code that is named like a test": {
			changes: changes{edit("shop/testimonials.py", "", "def testimonial_list(request):\n    f()\n"), addsPy},
			runs:    runs{OldCode: "TestA -test_b", OldTests: "TestA", Head: "TestA test_b"}, says: "tested: pkg.test_b",
		},
		"a rename of a test that a macro defines": {
			changes: changes{edit("tests/main.rs", "case!(one);\n", "case!(two);\n")},
			runs:    runs{OldTests: "one", Head: "two"}, says: "untested",
		},
		"a new source file that is never built, whose test has an old one's name": {
			changes: changes{newRust}, runs: runs{OldCode: "a::works", OldTests: "a::works", Head: "a::works"},
			says: "untested", warns: "never built or run: works in src/b.rs.",
		},
		"a new test that never runs, and has the name of one in a changed file": {
			changes: changes{editsA, edit("b/b_test.go", "", tests)}, runs: runs{OldTests: "TestA", Head: "TestA"},
			says: "untested", warns: "never built or run: TestA in b/b_test.go.",
		},
		"a new test that overrides an inherited one": {
			changes: changes{addsPy}, runs: runs{OldTests: "test_a.test_b", Head: "test_a.test_b"}, says: "untested",
		},
		"a new test that a decorator numbers": {
			changes: changes{edit("test_a.py", "", "@expand(ROWS)\ndef test_b(n):\n    f(n)\n")},
			runs:    runs{OldTests: "TestA", Head: "TestA test_b_0 test_b_1_two"}, says: "untested",
		},
		"an old test that a decorator now numbers": {
			changes: changes{edit("test_a.py", "def test_b():\n    f()\n", "@twice\ndef test_b():\n    f()\n")},
			runs:    runs{OldTests: "test_b", Head: "test_b_0 test_b_1"}, says: "untested",
		},
		"a test and prose": {
			changes: changes{addsB, prose}, runs: runs{OldTests: "TestA", Head: "TestA TestB"},
			says: "untested: This changes tests",
		},
		"a build that runs tests": {
			changes: changes{code}, check: "build", runs: runs{OldCode: "TestA", Head: "TestA"},
			says: "untested: No test shows this change",
		},
		"a computed title": {
			changes: changes{titled}, runs: runs{OldTests: "TestA", Head: "TestA adds_1"}, says: "untested",
		},
		"a report that is cut short": {
			changes: changes{addsB}, runs: runs{OldTests: "TestA TestZ", Head: "TestA partial"},
			says: "untested", notShown: "could not be read in full",
		},
		"no time at all": {
			changes: changes{code, addsB}, runs: runs{OldCode: "late", OldTests: "late"},
			says: "untested: It was not shown", notShown: "No result for the old tests on the new code: no time.",
		},
		"no time to repeat a failure": {
			changes: changes{code, addsB}, runs: runs{OldCode: "unknown red", OldTests: "late", OldCodeAgain: "late"},
			says: "untested: It was not shown", notShown: "once more: no time.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			check := spine.Check{Name: cmp.Or(c.check, "test"), Result: cmp.Or(c.start, spine.Passed)}
			e := Evidence{
				Split:   SplitChange(c.changes, nil),
				Base:    fstest.MapFS{"a_test.go": {}},
				Checks:  []spine.Command{{Name: check.Name, Run: "make " + check.Name}},
				AtStart: []verify.Run{{Check: check}},
			}
			if c.flaky {
				e.Flaky = []string{check.Name}
			}
			found := judged(t, e, c.runs)
			if says := found.Verdict + ": " + found.Reason; !strings.HasPrefix(says, c.says) {
				t.Errorf("it says %q, want %q", says, c.says)
			}
			wantAmong(t, "warnings", found.Warnings, c.warns)
			wantAmong(t, "old failures", found.OldFailures, c.old)
			wantAmong(t, "notes", found.NotShown, c.notShown)
			if len(found.Warnings) > 1 {
				t.Errorf("one fault has the warnings %q", found.Warnings)
			}
		})
	}
}

func TestACheckMayGetItsFirstTests(t *testing.T) {
	test := edit("tests/b/test_b.py", "", "def test_even():\n    f()\n")
	changes := []gitrepo.Change{edit("a.py", "old", "new"), test}
	withTests := fstest.MapFS{"tests/test_a.py": {}}
	for _, c := range []struct {
		command string
		base    fstest.MapFS
		isFirst bool
	}{
		{"make test", fstest.MapFS{"a.py": {}, "a.rs": {}}, true},
		{"pytest ./tests/b/test_b.py", withTests, true},
		{"pytest tests/b/", withTests, true},
		{"python -m unittest tests.b.test_b", withTests, true},
		{"pytest -k test_even", withTests, true},
		{"pytest tests", withTests, false},
	} {
		for _, old := range []string{"unknown red", "broken"} {
			e := Evidence{
				Split:   SplitChange(changes, nil),
				Base:    c.base,
				Checks:  []spine.Command{{Name: "test", Run: c.command}},
				AtStart: []verify.Run{{Check: spine.Check{Name: "test", Result: spine.Red}}},
			}
			found := judged(t, e, map[FurtherRun]string{OldCode: "-test_even", OldTests: old, Head: "test_even"})
			isSilent := len(found.Warnings)+len(found.OldFailures) == 0
			if found.Verdict != Tested || isSilent != c.isFirst {
				t.Errorf("%s, whose old run is %s, gives %+v", c.command, old, found)
			}
		}
	}
}

func TestATestMayMoveToAnotherCheck(t *testing.T) {
	const test = "def test_even():\n    assert f()\n"
	e := Evidence{
		Split:  SplitChange([]gitrepo.Change{{OldPath: "a/test_e.py", Path: "b/test_e.py", Old: []byte(test), New: []byte(test)}}, nil),
		Checks: []spine.Command{{Name: "quick"}, {Name: "slow"}},
	}
	for arrives, want := range map[string]string{"b:test_even": "", "b:test_other": "no longer run: a: test_even."} {
		e.Runs = map[FurtherRun][]Run{
			OldTests: {runOf("quick", "a:test_odd a:test_even"), runOf("slow", "b:test_big")},
			Head:     {runOf("quick", "a:test_odd"), runOf("slow", "b:test_big "+arrives)},
		}
		wantAmong(t, "warnings", e.Judge().Warnings, want)
	}
}

// wantAmong wants no text at all for an empty part.
func wantAmong(t *testing.T, what string, texts []string, part string) {
	t.Helper()
	if all := strings.Join(texts, "\n"); !strings.Contains(all, part) || part == "" && all != "" {
		t.Errorf("the %s are %q, want %q", what, texts, part)
	}
}

func TestLintersAreLeftOutOfFurtherRuns(t *testing.T) {
	for line, want := range map[string]bool{
		"vet: go vet ./...":                  true,
		"check: ruff check src tests":        true,
		"types: npx tsc --noEmit":            true,
		"fmt: test -z \"$(gofmt -l .)\"":     true,
		"lint: a && b":                       true,
		"test: go test -vet=off ./...":       false,
		"verify: npm run lint && npm test":   false,
		"verify: flake8 && ./run":            false,
		"check: sh check.sh --format plain":  false,
		"check: sh check.sh --no-lint":       false,
		"check: ruff format --check":         true,
		"build: npm run build":               false,
		"check: python -m pytest tests/lint": false,
	} {
		name, run, _ := strings.Cut(line, ": ")
		if got := onlyLints(spine.Command{Name: name, Run: run}); got != want {
			t.Errorf("%s only lints: %v, want %v", line, got, want)
		}
	}
}

func TestWhatGoesWithTheTests(t *testing.T) {
	code := edit("a.js", "old", "new")
	test := edit("a.test.js", "", "read('samples/in.json'); require('./b.js'); require('./fake-b')")
	lock := edit("package-lock.json", "old", "new")
	for want, changes := range map[string][]gitrepo.Change{
		"a.test.js samples/in.json": {edit("samples/in.json", "", "1"), edit("b.js", "", "1"), edit("c.json", "", "1")},
		"a.test.js fake-b.js":       {edit("fake-b.js", "", "1"), edit("mock.js", "", "1")},
		"a.test.js examples/a.out":  {edit("examples/a.out", "1", "2"), edit("samples/in.json", "1", "2")},
		"a.test.js package-lock.json package.json": {
			edit("package.json", `{"dependencies": {"a": "^1.0"}}`, `{"dependencies": {"a": "^1.0", "b": "2"}}`), lock,
		},
		"a.test.js":            {edit("package.json", `{"a": "^1.0"}`, `{"a": "^1.1"}`), lock},
		"a.test.js tests/x.js": {{OldPath: "tests/x.js", Path: "x.js"}, {OldPath: "gone.js"}},
	} {
		split := SplitChange(append(changes, code, test), []string{"examples/a.out"})
		if got := strings.Join(slices.Sorted(maps.Keys(split.OldCode.Take)), " "); got != want {
			t.Errorf("the old code is given %s, want %s", got, want)
		}
		if !split.OldTests.Take["a.js"] || split.OldTests.Take["a.test.js"] {
			t.Errorf("the old tests are given %v", split.OldTests.Take)
		}
	}
}

func TestANewFileThatATestReadsIsData(t *testing.T) {
	const rust = "#[test]\nfn a() { include_str!(\"../samples/a.html\"); }\n"
	for _, c := range []struct {
		isData     bool
		file, test gitrepo.Change
	}{
		{true, edit("samples/a.html", "", "1"), edit("tests/test_a.py", "", "open('samples/a.html')")},
		{true, edit("cases/a.json", "", "1"), edit("tests/test_a.py", "", "open(f'cases/{name}.json')")},
		{true, edit("samples/a.html", "", "1"), edit("src/lib.rs", "fn f() {}\n", "fn f() {}\n"+rust)},
		{true, edit("migrate/a.sql", "", "1"), edit("migrate/a_test.go", "", `var a, _ = os.ReadFile("a.sql")`)},
		{false, edit("migrations/002.sql", "", "1"), edit("tests/test_a.py", "", "glob('migrations/*.sql')")},
		{false, edit("samples/b.html", "", "1"), edit("tests/test_a.py", "", "open('samples/a.html')")},
		{false, edit("bin/tool", "", "#!/bin/sh"), edit("tests/test_a.py", "", "run(['bin/tool'])")},
		{false, edit("src/a.zig", "", "1"), edit("tests/a.zig", "", `@import("../src/a.zig")`)},
		{false, edit("src/A.vue", "", "1"), edit("a.test.js", "", "import A from './src/A.vue'")},
	} {
		split := SplitChange([]gitrepo.Change{c.file, c.test}, nil)
		if split.OldCode.Take[c.file.Path] != c.isData || split.HasCode == c.isData {
			t.Errorf("%s is data to %s: want %v", c.file.Path, c.test.New, c.isData)
		}
		if !split.OldTests.Take[c.file.Path] {
			t.Errorf("the new code, which may embed %s, lacks it in the run of the old tests", c.file.Path)
		}
	}
}

func TestATestOfProseShowsNothingOfTheCode(t *testing.T) {
	split := SplitChange([]gitrepo.Change{
		edit("cli.py", "old", "new"),
		edit("README.md", "old", "--json"),
		edit("docs/guide.md", "old", "--json"),
		edit("tests/test_cli.py", "", "def test_documented():\n    assert '--json' in open('README.md').read()\n"),
	}, nil)
	if got := strings.Join(slices.Sorted(maps.Keys(split.OldCode.Take)), " "); got != "README.md tests/test_cli.py" {
		t.Errorf("the old code is given %s", got)
	}
}

func TestAManifestIsCodeUnlessItOnlyServesTheChecks(t *testing.T) {
	const cargo = "[package]\nname = \"a\"\n"
	const python = "[project]\ndependencies = [\n  \"a\",\n"
	for _, c := range []struct {
		isCode, isShared bool
		manifest         gitrepo.Change
	}{
		{true, false, edit("package.json", `{"name": "a"}`, `{"name": "a", "exports": "./a.js"}`)},
		{true, true, edit("package.json", `{}`, `{"exports": "./a.js", "devDependencies": {"b": "1"}}`)},
		{false, true, edit("package.json", `{}`, `{"scripts": {"test": "b"}, "devDependencies": {"b": "1"}}`)},
		{true, false, edit("Cargo.toml", cargo, cargo+"[features]\ndefault = [\"b\"]\n")},
		{false, true, edit("Cargo.toml", cargo, cargo+"\n# For tests.\n[dev-dependencies]\nb = \"1\"\n")},
		{true, false, edit("pyproject.toml", python+"]\n", python+"]\n[project.scripts]\na = \"a:main\"\n")},
		{false, true, edit("pyproject.toml", python+"]\n", python+"  \"b\",\n]\n")},
		{false, true, edit("go.mod", "module a\n", "module a\nrequire b v1.0.0\n")},
	} {
		split := SplitChange([]gitrepo.Change{c.manifest, edit("a.test.js", "", "f()")}, nil)
		if isShared := split.OldCode.Take[c.manifest.Path]; split.HasCode != c.isCode || isShared != c.isShared {
			t.Errorf("%s is code: %v, and on both sides: %v", c.manifest.New, split.HasCode, isShared)
		}
	}
}

func TestRustTestsThatMoveAreOnEachSideOnce(t *testing.T) {
	const module = "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {}\n}\n"
	out := SplitChange([]gitrepo.Change{edit("src/lib.rs", module, "mod a;\n"), edit("src/a.rs", "", module)}, nil)
	deleted := gitrepo.Change{OldPath: "src/a.rs", Old: []byte(module)}
	back := SplitChange([]gitrepo.Change{edit("src/lib.rs", "mod a;\n", module), deleted}, nil)
	for _, mix := range []Mix{out.OldTests, back.OldCode} {
		isBare := strings.TrimSpace(string(mix.Write["src/a.rs"])) == "fn f() {}"
		if !isBare || !strings.Contains(string(mix.Write["src/lib.rs"]), "fn works") {
			t.Errorf("a side has %q", mix.Write)
		}
	}
}

func TestOnlyTopLevelRustItemsAreParted(t *testing.T) {
	const code = "impl A {\n\n    #[cfg(test)]\n    fn peek() {}\n}\n#[cfg(all(unix, not(test)))]\nfn f() {}\n"
	const tests = "#[cfg(all(unix, test))]\nmod more {}\n"
	gotCode, gotTests := partRust([]byte(code + tests))
	if string(gotCode) != code+"\n" || string(gotTests) != tests {
		t.Errorf("the code is %q, and the tests are %q", gotCode, gotTests)
	}
}

func TestRustFilesAreParted(t *testing.T) {
	file := func(code, test string) string {
		return "#[cfg(test)]\nuse a::{b, c};\n#[cfg(not(test))]\nfn real() { \"}\"; }\n" +
			"/// Tests.\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn " + test + "() {}\n}\nfn " + code + "() {}\n"
	}
	want := func(code, test string) string {
		return "#[cfg(not(test))] fn real() { \"}\"; } fn " + code + "() {} #[cfg(test)] use a::{b, c}; " +
			"/// Tests. #[cfg(test)] mod tests { #[test] fn " + test + "() {} }"
	}
	split := func(code, test string) Split {
		return SplitChange([]gitrepo.Change{edit("src/lib.rs", file("old", "was"), file(code, test))}, nil)
	}
	written := func(mix Mix) string { return strings.Join(strings.Fields(string(mix.Write["src/lib.rs"])), " ") }
	both := split("new", "is")
	if got := written(both.OldCode); got != want("old", "is") {
		t.Errorf("the old code with the new tests is %s", got)
	}
	if got := written(both.OldTests); got != want("new", "was") {
		t.Errorf("the new code with the old tests is %s", got)
	}
	if split("old", "is").HasCode || split("new", "was").HasTests || !both.HasCode || !both.HasTests {
		t.Error("an edit to one part of the file is taken for one to the other")
	}
}

func TestARenameIsSilentInAnyLanguage(t *testing.T) {
	for name, old := range map[string]string{
		"spec/a_spec.rb":  "  it 'adds' do\n    expect(add(1)).to eq 2\n  end\n",
		"tests/ATest.php": "public function test_adds() {\n    $this->assertSame(2, add(1));\n}\n",
	} {
		for word, want := range map[string]int{"adds": 0, "2": 1} {
			change := edit(name, old, strings.Replace(old, word, "other", 1))
			if found := dataEdit(change); len(found) != want {
				t.Errorf("another word for %q in %s gives %v", word, name, found)
			}
		}
	}
}

func TestANameOfSeveralWordsIsQuotedInTheProof(t *testing.T) {
	got := describe([]failure{{tests: []string{"pkg.TestA", "parse > rejects a list that"}}})
	const want = `pkg.TestA, "parse > rejects a list that" fail without this change's code, and pass with it.`
	if got != want {
		t.Errorf("got %s", got)
	}
}
