//go:build unix

package testresult

import (
	"io"
	"os"
	"strings"
	"testing"
)

// The files in testdata/captured are what Go 1.26, Cargo 1.96 and PHPUnit 9.6 wrote for the projects in testdata/real.
func captured(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/captured/" + name)
	must(t, err)
	return string(data)
}

func upTo(text, end string) string { return text[:strings.Index(text, end)+len(end)] }

func TestParse(t *testing.T) {
	goOutput := captured(t, "go.txt")
	cargoOutput := captured(t, "cargo.txt")
	phpXML := captured(t, "phpunit.xml")
	for _, c := range []struct {
		name  string
		parse func(io.Reader) report
		input string
		want  string
	}{
		{"go", parseGo, goOutput, `failed calc: TestFails
			passed calc: TestPasses
			passed calc: TestPrints
			skipped calc: TestSkips
			passed calc: TestTable
			passed calc: TestTable/same_name
			passed calc: TestTable/same_name#01
			skipped calc: TestTable/skipped`},
		{"go that crashes", parseGo, upTo(goOutput, "TestPasses\n"), "failed calc: TestPasses"},
		{"go that is cut short", parseGo, upTo(goOutput, "TestPasses\n") + goSucceeded + "\n", ""},
		{"go after a long line", parseGo, ".\n" + strings.Repeat("x", 3*lineLimit) + "\n\x16--- PASS: TestA (0s)", "passed TestA"},
		{"cargo", parseCargo, cargoOutput, `passed calc::child_prints
			passed calc::src/lib.rs - double
			skipped calc::src/lib.rs - double #2
			passed calc::src/lib.rs - double #3
			failed calc::tests::fails
			passed calc::tests::panics
			passed calc::tests::passes
			skipped calc::tests::skips`},
		{"cargo with noise from a failing test", parseCargo,
			strings.Replace(upTo(cargoOutput, "test result: "), "... FAILED", "... noise\nFAILED", 1),
			`failed calc::tests::fails
			passed calc::tests::panics
			passed calc::tests::passes
			skipped calc::tests::skips`},
		{"cargo that is cut short", parseCargo, upTo(cargoOutput, "tests::fails ... "), ""},
		{"cargo with an empty report", parseCargo, "", ""},
		{"JUnit XML", parseJUnit, phpXML, `passed tests/CalcTest.php: CalcTest.testCases with data set "one"
			passed tests/CalcTest.php: CalcTest.testCases with data set #0
			failed tests/CalcTest.php: CalcTest.testFails
			passed tests/CalcTest.php: CalcTest.testNested
			passed tests/CalcTest.php: CalcTest.testPasses
			skipped tests/CalcTest.php: CalcTest.testSkips
			skipped tests/CalcTest.php: CalcTest.testWithoutAssertion`},
		{"JUnit XML that is cut short", parseJUnit, upTo(phpXML, "<testcase "), "incomplete"},
		{"JUnit XML that nests without end", parseJUnit, strings.Repeat("<testsuite>", 2*depthLimit), "incomplete"},
		{"JUnit XML in Latin-1", parseJUnit,
			`<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="caf` + "\xe9" + `"/></testsuite>`, "passed café"},
		{"JUnit XML with an object's identity", parseJUnit,
			`<testsuite><testcase classname="A" name="b[Cart@1b6d3586]" status="notrun"/></testsuite>`, "skipped A.b[Cart]"},
		{"JUnit XML with a failed fixture", parseJUnit, `<testsuite><testcase classname="A" name="Error"/>
			<testcase classname="A" name="classMethod"><failure/></testcase>
			<testcase classname="B" name=""><error/></testcase></testsuite>`, "fixture failed\npassed A.Error"},
		{"events with a failed fixture", parseEvents, `{"status":"fixture failed"}`, "fixture failed"},
		{"other XML", parseJUnit, `<coverage><testcase name="a"/></coverage>`, ""},
		{"events", parseEvents, `{"status":"passed","name":"a"}
			{"status":"failed","name":"a"}
			{"status":"unloadable"}
			{"status":"pass`, "did not compile\nincomplete\npassed a\nfailed a #2"},
	} {
		all := newCollection("/box", nil)
		all.add(c.parse(strings.NewReader(c.input)))
		results := all.results()
		results.Runners = nil
		if got, want := strings.TrimSpace(describe(results)), strings.ReplaceAll(c.want, "\t", ""); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
}

func TestNamesAreStableText(t *testing.T) {
	for name, want := range map[string]string{
		"reads /box/work/data/a.txt":               "reads data/a.txt",
		"reads[/box/tmp/pytest-0/a1]":              "reads[…]",
		"is #<Cart:0x000055d5c1a2b3c8>":            "is #<Cart:…>",
		"masks 0xff00ff00":                         "masks 0xff00ff00",
		"GET http://127.0.0.1:43211/a":             "GET http://…/a",
		"at 2026-01-02 03:04:05.678":               "at …",
		"two\nlines, \x1b[31mred\x1b[0m and \xff.": "two lines, red and ?.",
	} {
		if got := newCollection("/box", nil).clean(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
	if got := newCollection("/box", nil).clean(strings.Repeat("é", 5000)); len(got) > nameLimit {
		t.Errorf("a name has %d bytes", len(got))
	}
}
