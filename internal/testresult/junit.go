package testresult

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Maven and Gradle write no report when they have nothing to run.
var junitSigns = []sign{
	{line: lazy.Regexp(`^\[INFO\] (?:No tests to run|Tests are skipped)\.$`), runner: junit},
	{line: lazy.Regexp(`^(?:> Task )?[\w:-]*:test NO-SOURCE$`), runner: junit},
	{line: lazy.Regexp(`^(?:> Task )?[\w:-]*:test UP-TO-DATE$`), incomplete: true},
	{line: lazy.Regexp(`^\[ERROR\] COMPILATION ERROR`), didNotCompile: true},
	{line: lazy.Regexp(`^Execution failed for task '[\w:-]*:compile\w*(?:Java|Kotlin)'`), didNotCompile: true},
}

const (
	xmlLimit   = 64 << 20 // the decoder holds a whole element's text in memory
	depthLimit = 100
)

// parseJUnit reads JUnit XML. Any other document gives a report with no runner.
func parseJUnit(r io.Reader) (parsed report) {
	decoder := xml.NewDecoder(io.LimitReader(r, xmlLimit))
	decoder.CharsetReader = asLatin1
	decoder.Strict = false
	var open []string
	for {
		token, err := decoder.Token()
		if err != nil || len(open) > depthLimit || len(parsed.tests) > testLimit {
			parsed.incomplete = parsed.runner != "" && !errors.Is(err, io.EOF)
			return parsed
		}
		switch element := token.(type) {
		case xml.EndElement:
			open = open[:len(open)-1]
			if element.Name.Local == "testcase" {
				parsed = withoutFailedFixture(parsed)
			}
		case xml.StartElement:
			name := element.Name.Local
			if len(open) == 0 && name != "testsuites" && name != "testsuite" {
				return parsed
			}
			parsed.runner = junit
			if name == "testcase" {
				parsed.tests = append(parsed.tests, testOf(element))
				parsed.titles = append(parsed.titles, attribute(element, "name"))
			} else if len(open) > 0 && open[len(open)-1] == "testcase" {
				last := &parsed.tests[len(parsed.tests)-1]
				last.Status = statusWith(element, last.Status)
			}
			open = append(open, name)
		}
	}
}

// fixtureTitles are those under which Gradle, Surefire and PHPUnit report an error that belongs to no test.
var fixtureTitles = []string{
	"classMethod", "initializationError", "executionError", "", "tearDownAfterClass", "Error",
}

// withoutFailedFixture takes the last test off a report if it stands for a failed fixture.
func withoutFailedFixture(r report) report {
	last := len(r.tests) - 1
	if last < 0 || r.tests[last].Status != Failed || !slices.Contains(fixtureTitles, r.titles[last]) {
		return r
	}
	r.tests = r.tests[:last]
	r.titles = r.titles[:last]
	r.fixtureFailed = true
	return r
}

// asLatin1 reads a document that is not in UTF-8. A wrong guess only misspells a name, the same way in each run.
func asLatin1(_ string, r io.Reader) (io.Reader, error) {
	return charmap.ISO8859_1.NewDecoder().Reader(r), nil
}

// javaIdentity is how Java prints an argument that has no text of its own. It differs from run to run.
var javaIdentity = lazy.Regexp(`(?:\$\$Lambda[$/\w]*)?@[0-9a-f]{6,8}\b`)

func testOf(testcase xml.StartElement) Test {
	name := javaIdentity().ReplaceAllString(attribute(testcase, "name"), "")
	if class := attribute(testcase, "classname"); class != "" && !strings.HasPrefix(name, class) {
		name = class + "." + name
	}
	test := Test{Name: name, File: attribute(testcase, "file"), Status: Passed}
	if slices.Contains([]string{"notrun", "disabled", "skipped"}, attribute(testcase, "status")) {
		test.Status = Skipped
	}
	return test
}

// statusWith gives a test's status once it is seen to hold an element.
func statusWith(element xml.StartElement, status Status) Status {
	name := element.Name.Local
	assertsNothing := strings.HasSuffix(attribute(element, "type"), "RiskyTestError") // PHPUnit lets it pass
	switch {
	case status == Failed:
		return Failed
	case name == "skipped" || assertsNothing:
		return Skipped
	case name == "failure" || name == "error":
		return Failed
	}
	return status
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
