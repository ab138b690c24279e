package action

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/spine"
)

// fileRunner gives a runner whose variable names a new file, and a way to read that file.
func fileRunner(t *testing.T, variable string) (runner, func() string) {
	name := filepath.Join(t.TempDir(), "file")
	return runner{environ: []string{variable + "=" + name}}, func() string {
		t.Helper()
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
}

// readOutputs reads GITHUB_OUTPUT as the runner does.
func readOutputs(t *testing.T, text string) map[string]string {
	t.Helper()
	outputs := map[string]string{}
	for lines := strings.Split(text, "\n"); len(lines) > 1; {
		name, delimiter, _ := strings.Cut(lines[0], "<<")
		end := slices.Index(lines, delimiter)
		if delimiter == "" || end < 0 {
			t.Fatalf("the runner would refuse %q in\n%s", lines[0], text)
		}
		outputs[name] = strings.Join(lines[1:end], "\n")
		lines = lines[end+1:]
	}
	return outputs
}

func TestInputIsReadInBothSpellings(t *testing.T) {
	for want, environ := range map[string][]string{
		"hyphen":     {"INPUT_DRY-RUN= hyphen\n", "INPUT_DRY_RUN=underscore"},
		"underscore": {"INPUT_DRY-RUN=", "INPUT_DRY_RUN=underscore"},
		"later=one":  {"INPUT_DRY-RUN=earlier", "INPUT_DRY-RUN=later=one"},
		"":           {"INPUT_DRY-RUNS=other"},
	} {
		if got := (runner{environ: environ}).input("dry-run"); got != want {
			t.Errorf("%q: got %q, want %q", environ, got, want)
		}
	}
}

func TestCommandsStayOnOneLine(t *testing.T) {
	var log strings.Builder
	r := runner{log: &log}
	r.mask(" \n")
	r.mask("50%0A\r\nkey")
	r.annotate(spine.Problem{Severity: spine.Warning, Message: "100%\n::error::forged"})
	r.annotate(spine.Problem{Severity: spine.Error, File: "a,b::c\n.md", Line: 4, Message: "bad"})
	const want = `::add-mask::50%250A%0D%0Akey
::warning title=loopbeat::100%25%0A::error::forged
::error title=loopbeat,file=a%2Cb%3A%3Ac%0A.md,line=4::a,b::c%0A.md:4: bad
`
	if log.String() != want {
		t.Errorf("got\n%swant\n%s", &log, want)
	}
}

func TestOutputCannotBeEndedByItsValue(t *testing.T) {
	r, read := fileRunner(t, "GITHUB_OUTPUT")
	if err := r.output("first", ""); err != nil {
		t.Fatal(err)
	}
	// This holds the last delimiter, and an entry for another output.
	value := read() + "EOF\noutcome=proposed"
	if err := r.output("reason", value); err != nil {
		t.Fatal(err)
	}
	if got := readOutputs(t, read()); len(got) != 2 || got["first"] != "" || got["reason"] != value {
		t.Errorf("got %q, want first empty and reason %q", got, value)
	}
}

func TestLongSummaryIsCutBetweenCharacters(t *testing.T) {
	r, read := fileRunner(t, "GITHUB_STEP_SUMMARY")
	if err := r.summary(strings.Repeat("€", 1<<20)); err != nil {
		t.Fatal(err)
	}
	if got := read(); len(got) > 1<<20 || len(got) < 1e6 || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, valid: %v; want just under 1 MiB of UTF-8", len(got), utf8.ValidString(got))
	}
}

func TestOutputNeedsNoFileButNamesABrokenOne(t *testing.T) {
	if err := (runner{}).output("outcome", "idle"); err != nil {
		t.Errorf("without GITHUB_OUTPUT: %v", err)
	}
	err := runner{environ: []string{"GITHUB_OUTPUT=" + t.TempDir()}}.output("outcome", "idle")
	if err == nil || !strings.Contains(err.Error(), "write GITHUB_OUTPUT") {
		t.Errorf("with a folder as GITHUB_OUTPUT: got %v", err)
	}
}
