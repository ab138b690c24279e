package testresult

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// goSettings has go test start each test binary through a script. Unlike -v or -json, that changes nothing
// for go vet or go list, and works wherever the command sends its output.
func goSettings(hooks string) []setting {
	flag := `"-exec='` + hooks + `/go.sh'"`
	return []setting{{variable: "GOFLAGS", value: flag, separator: " ", programs: []string{"go"}}}
}

// savedGoFlags gives, as a variable, the flags that `go env -w` has stored in the sandbox. The hook's would hide them.
func savedGoFlags(box *proc.Sandbox) (env []string) {
	const limit = 1 << 20
	for _, folder := range []string{".config", "Library/Application Support"} {
		saved, _ := box.ReadFile(filepath.Join(box.Home(), folder, "go", "env"), limit)
		if flags := proc.Getenv(strings.Split(string(saved), "\n"), "GOFLAGS"); flags != "" {
			env = append(env, "GOFLAGS="+flags)
		}
	}
	return env
}

var goSigns = []sign{
	{line: lazy.Regexp(`^FAIL\s+\S+ \[(?:build|setup) failed\]$`), runner: goTest, didNotCompile: true},
	{line: lazy.Regexp(`^\{.*"Action":"build-fail"`), runner: goTest, didNotCompile: true},
	{line: lazy.Regexp(`^\?\s+\S+\s+\[no test files\]$`), runner: goTest},
	{line: lazy.Regexp(`^(?:ok|FAIL)\s+\S+\s+(?:[\d.]+s|\(cached\))`), runner: goTest, unrecorded: true},
	{line: lazy.Regexp(`^\{.*"Action":"run"`), runner: goTest, unrecorded: true},
}

// goLine starts with the mark that a test binary puts on its own lines, and not on those that a test prints.
var goLine = lazy.Regexp(`\x16\s*(=== RUN|--- PASS:|--- FAIL:|--- SKIP:) +(\S+)`)

var goStatus = map[string]Status{"--- PASS:": Passed, "--- FAIL:": Failed, "--- SKIP:": Skipped}

// goSucceeded is the line that the hook adds for a test binary that exits with 0.
const goSucceeded = "\x16exit 0"

// parseGo reads the package's folder, and then the output of its test binary. -count repeats a test.
func parseGo(r io.Reader) (parsed report) {
	folder := ""
	succeeded := false
	statuses := map[string]Status{} // "" for a test that has not ended
	eachLine(r, func(line string) {
		if folder == "" {
			folder = line
		}
		succeeded = line == goSucceeded
		match := goLine().FindStringSubmatch(line)
		if match == nil || strings.HasPrefix(match[2], "Benchmark") { // a benchmark that passes does not say so
			return
		}
		name := strings.Clone(match[2])
		if len(statuses) >= testLimit {
			parsed.incomplete = true
		} else if status, ended := goStatus[match[1]]; ended {
			statuses[name] = combine(statuses[name], status)
		} else if _, known := statuses[name]; !known {
			statuses[name] = ""
		}
	})
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		// A test with no end has panicked or timed out. But if the binary succeeded, the test was cut short.
		if statuses[name] != "" || !succeeded {
			parsed.tests = append(parsed.tests, Test{Name: name, File: folder, Status: cmp.Or(statuses[name], Failed)})
		}
	}
	return parsed
}
