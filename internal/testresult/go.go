package testresult

import (
	"io"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// goSettings has go test start each test binary through a script. Unlike -v or -json, that changes nothing
// for go vet or go list, and works wherever the command sends its output.
func goSettings(hooks string) []setting {
	return []setting{{variable: "GOFLAGS", value: `"-exec='` + hooks + `/go.sh'"`, separator: " ", programs: []string{"go"}}}
}

var goSigns = []sign{
	{line: lazy.Regexp(`^FAIL\s+\S+ \[(?:build|setup) failed\]$|^\{.*"Action":"build-fail"`), runner: goTest, didNotCompile: true},
	{line: lazy.Regexp(`^\?\s+\S+\s+\[no test files\]$`), runner: goTest},
	{line: lazy.Regexp(`^(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\))|^\{.*"Action":"run"`), runner: goTest, unrecorded: true},
}

// goLine starts with the mark that a test binary puts on its own lines, and not on those that a test prints.
var goLine = lazy.Regexp(`\x16\s*(=== RUN|--- PASS:|--- FAIL:|--- SKIP:) +(\S+)`)

// goStatus has a test fail until it has ended, since a panic or a timeout gives it no last line.
var goStatus = map[string]Status{"=== RUN": Failed, "--- PASS:": Passed, "--- FAIL:": Failed, "--- SKIP:": Skipped}

// parseGo reads the package's folder, and then the output of its test binary. -count repeats a test.
func parseGo(r io.Reader) (parsed report) {
	folder := ""
	ended := map[string]Status{}
	place := map[string]int{}
	eachLine(r, func(line string) {
		if folder == "" {
			folder = line
			return
		}
		if !strings.Contains(line, "\x16") {
			return
		}
		match := goLine().FindStringSubmatch(line)
		if match == nil {
			return
		}
		name := strings.Clone(match[2])
		if _, known := place[name]; !known {
			if len(parsed.tests) >= testLimit {
				parsed.incomplete = true
				return
			}
			place[name] = len(parsed.tests)
			parsed.tests = append(parsed.tests, Test{Name: name, File: folder})
		}
		status := goStatus[match[1]]
		if match[1] != "=== RUN" {
			status = combine(ended[name], status)
			ended[name] = status
		}
		parsed.tests[place[name]].Status = status
	})
	return parsed
}
