package testresult

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// cargoTargets are the hosts on which a sandbox runs. Cargo has no variable for the runner of every target.
const cargoTargets = `X86_64_UNKNOWN_LINUX_GNU X86_64_UNKNOWN_LINUX_MUSL X86_64_APPLE_DARWIN
	AARCH64_UNKNOWN_LINUX_GNU AARCH64_UNKNOWN_LINUX_MUSL AARCH64_APPLE_DARWIN`

// cargoSettings has Cargo start test binaries and rustdoc through scripts. A runner that is already set is kept,
// and gets the script as its program. Cargo cannot quote a space in a runner.
func cargoSettings(hooks string, getenv func(string) string) []setting {
	if strings.Contains(hooks, " ") {
		return nil
	}
	all := []setting{
		{variable: "LOOPBEAT_RUSTDOC", value: getenv("RUSTDOC")},
		{variable: "RUSTDOC", value: hooks + "/rustdoc.sh"},
	}
	for target := range strings.FieldsSeq(cargoTargets) {
		variable := "CARGO_TARGET_" + target + "_RUNNER"
		runner := strings.TrimSpace(getenv(variable) + " " + hooks + "/cargo.sh")
		all = append(all, setting{variable: variable, value: runner})
	}
	return all
}

var cargoSigns = []sign{
	{line: lazy.Regexp("^error: could not compile `"), didNotCompile: true},
	{line: lazy.Regexp("^error: could not compile `[^`]+` \\(.*test.*\\)"), runner: cargo},
}

var (
	cargoStart = lazy.Regexp(`^running \d+ tests?$`)
	cargoLine  = lazy.Regexp(`^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)`)
	docLine    = lazy.Regexp(` ?\(line (\d+)\)$`)
)

// cargoParser follows the output of Rust's test harness. Rustdoc may start the harness twice.
type cargoParser struct {
	section string // "" outside a run, then "tests", and then the heading of a list
	tests   []Test
	unsure  map[string]int // the places of tests whose status was pushed off its line by a child process
	full    bool
}

// parseCargo reads the package's folder, the target's name, and then the harness's output.
func parseCargo(r io.Reader) report {
	var header []string
	p := cargoParser{unsure: map[string]int{}}
	eachLine(r, func(line string) {
		if len(header) < 2 {
			header = append(header, line)
		} else {
			p.read(verify.Plain(line))
		}
	})
	p.tests = slices.DeleteFunc(p.tests, func(test Test) bool { return test.Status == "" }) // the process ended in them
	// The doc tests of one item differ only by line, so they are put in that order and then lose it.
	slices.SortStableFunc(p.tests, func(a, b Test) int { return cmp.Compare(lineOf(a), lineOf(b)) })
	for i, test := range p.tests {
		name := header[1] + "::" + docLine().ReplaceAllString(test.Name, "")
		p.tests[i] = Test{Name: name, File: header[0], Status: test.Status}
	}
	return report{tests: p.tests, incomplete: p.full}
}

func (p *cargoParser) read(line string) {
	switch {
	case strings.HasPrefix(line, "test result: "):
		for _, i := range p.unsure {
			p.tests[i].Status = Passed
		}
		clear(p.unsure)
		p.section = ""
	case p.section == "" && cargoStart().MatchString(line):
		p.section = "tests"
	case p.section != "" && (line == "failures:" || line == "successes:"):
		p.section = line
	case p.section == "tests":
		p.readTest(line)
	case p.section == "failures:":
		name := strings.TrimPrefix(line, "    ")
		if i, known := p.unsure[name]; known {
			p.tests[i].Status = Failed
			delete(p.unsure, name)
		}
	}
}

func (p *cargoParser) readTest(line string) {
	match := cargoLine().FindStringSubmatch(line)
	if match == nil {
		return
	}
	if len(p.tests) >= testLimit {
		p.full = true
		return
	}
	test := Test{Name: strings.Clone(match[1])}
	switch outcome := match[2]; {
	case outcome == "ok":
		test.Status = Passed
	case outcome == "ignored" || strings.HasPrefix(outcome, "ignored, "):
		test.Status = Skipped
	case outcome == "FAILED":
		test.Status = Failed
	default:
		p.unsure[test.Name] = len(p.tests)
	}
	p.tests = append(p.tests, test)
}

func lineOf(test Test) int {
	match := docLine().FindStringSubmatch(test.Name)
	if match == nil {
		return 0
	}
	line, _ := strconv.Atoi(match[1])
	return line
}
