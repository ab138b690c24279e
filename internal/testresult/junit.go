package testresult

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Maven and Gradle write no report when they have nothing to run.
var junitSigns = []sign{
	{line: lazy.Regexp(`^\[INFO\] (?:No tests to run|Tests are skipped)\.$`), runner: junit},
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
		case xml.StartElement:
			name := element.Name.Local
			if len(open) == 0 && name != "testsuites" && name != "testsuite" {
				return parsed
			}
			parsed.runner = junit
			if name == "testcase" {
				test, title := testOf(element)
				parsed.tests = append(parsed.tests, test)
				parsed.titles = append(parsed.titles, title)
			} else if len(open) > 0 && open[len(open)-1] == "testcase" {
				last := &parsed.tests[len(parsed.tests)-1]
				last.Status = statusWith(name, last.Status)
			}
			open = append(open, name)
		}
	}
}

// asLatin1 reads a document that is not in UTF-8. A wrong guess only misspells a name, the same way in each run.
func asLatin1(_ string, r io.Reader) (io.Reader, error) {
	return charmap.ISO8859_1.NewDecoder().Reader(r), nil
}

// javaIdentity is how Java prints an argument that has no text of its own. It differs from run to run.
var javaIdentity = lazy.Regexp(`(?:\$\$Lambda[$/\w]*)?@[0-9a-f]{6,8}\b`)

func testOf(testcase xml.StartElement) (test Test, title string) {
	attributes := map[string]string{}
	for _, attribute := range testcase.Attr {
		attributes[attribute.Name.Local] = attribute.Value
	}
	name := javaIdentity().ReplaceAllString(attributes["name"], "")
	if class := attributes["classname"]; class != "" && !strings.HasPrefix(name, class) {
		name = class + "." + name
	}
	test = Test{Name: name, File: attributes["file"], Status: Passed}
	if status := attributes["status"]; status == "notrun" || status == "disabled" || status == "skipped" {
		test.Status = Skipped
	}
	return test, attributes["name"]
}

// statusWith gives a test's status once it is seen to hold an element.
func statusWith(element string, status Status) Status {
	switch {
	case element == "failure" || element == "error":
		return Failed
	case element == "skipped" && status != Failed:
		return Skipped
	}
	return status
}
