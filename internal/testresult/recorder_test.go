//go:build unix

package testresult

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/proc"
)

func plainSandbox(t *testing.T, name string, environ ...string) *proc.Sandbox {
	return newSandbox(t, name, proc.Options{Environ: append(environ, "PATH=/usr/bin:/bin")})
}

// TestRead has a shell write what runners would.
func TestRead(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.xml")
	must(t, os.WriteFile(outside, []byte(`<testsuite><testcase name="outside"/></testsuite>`), 0o644))
	const helpers = `reports=$LOOPBEAT_TEST_REPORTS
		event() { printf '{"status":"%s","name":"%s"}\n' "$2" "$3" >>"$reports/$1"; }
		xml() { mkdir -p "$(dirname "$1")"; echo "<testsuite><testcase name='$2'/></testsuite>" >"$1"; }
	`
	for _, c := range []struct{ name, script, want string }{
		{"an unknown runner", "echo 3 passed", ""},
		{"a runner with no test", "touch $reports/jest.1", "runner Jest"},
		{"a runner that is started twice",
			"event mocha.1 skipped a; event mocha.2 passed a; event mocha.1 failed b; event mocha.2 passed b",
			"runner Mocha\npassed a\nfailed b"},
		{"a secret in a name", "event jest.1 passed " + heldSecret, "runner Jest\npassed ***"},
		{"XML that is written again", "xml old.xml new", "runner JUnit XML\npassed new"},
		{"XML that is only data", "xml target/test-classes/a.xml a; xml node_modules/a.xml a", ""},
		{"XML that repeats a hook", "event jest.1 passed 'cart > adds'; xml a.xml 'cart adds'", "runner Jest\npassed cart > adds"},
		{"XML beside a hook", "event jest.1 passed a; xml a.xml b", "runner JUnit XML\nrunner Jest\npassed a\npassed b"},
		{"symlinks in the worktree", `ln -s "$OUTSIDE" a.xml; ln -s "$(dirname "$OUTSIDE")" folder`, ""},
		{"a symlink for a report", `ln -s "$OUTSIDE" $reports/phpunit.1`, "runner PHPUnit\nincomplete"},
		{"a pipe for a report", "mkfifo $reports/jest.1 a.xml", "runner Jest\nincomplete"},
		{"a pipe for the folder", "rm -r $reports; mkfifo $reports", ""},
		{"a huge report", "dd of=$reports/go.1 bs=1048576 seek=600 count=0", "runner go test\nincomplete"},
		{"Go that does not build", `printf 'FAIL\tx [build failed]'`, "runner go test\ndid not compile"},
		{"Go with no test file", `printf '?   \tx\t[no test files]\n'`, "runner go test"},
		{"Go without its hook", `printf '?   \tx\t[no test files]\nok  \ty\t0.1s\n'`, ""},
		{"PHP that fails outside PHPUnit", "echo 'PHP Parse error:  syntax error'", ""},
		{"Gradle that has nothing to do", "echo '> Task :app:test UP-TO-DATE'", "incomplete"},
	} {
		box := plainSandbox(t, "box")
		must(t, box.WriteFile("work/old.xml", []byte(`<testsuite><testcase name="stale"/></testsuite>`)))
		ran, results := record(t, box, helpers+c.script, "OUTSIDE="+outside)
		if got := strings.TrimSpace(describe(results)); got != c.want || ran.ExitCode != 0 {
			t.Errorf("%s: got\n%s\nwant\n%s\noutput: %s", c.name, got, c.want, ran.Output)
		}
		if left, _ := os.ReadDir(box.Home()); len(left) > 0 {
			t.Errorf("%s: %s is left", c.name, left[0].Name())
		}
	}
}

func TestOptionsAreKept(t *testing.T) {
	box := plainSandbox(t, "a box", "GOFLAGS=-race")
	must(t, box.WriteFile("home/.config/go/env", []byte("GOFLAGS=-tags=saved\n")))
	ran, _ := record(t, box, `echo "$GOFLAGS"; echo "$PYTHONPATH"; echo "$OTHER"`, "PYTHONPATH=src", "OTHER=kept")
	for _, end := range []string{`go.sh'" -race`, "/python:src", "\nkept"} {
		if !strings.Contains(ran.Output, end+"\n") {
			t.Errorf("no line ends with %q:\n%s", end, ran.Output)
		}
	}

	box = plainSandbox(t, "box")
	must(t, box.WriteFile("home/.config/go/env", []byte("GOFLAGS=-tags=saved\n")))
	if ran, _ := record(t, box, `echo "$GOFLAGS"`); !strings.HasSuffix(ran.Output, " -tags=saved\n") {
		t.Errorf("the flags of go env -w are lost: %s", ran.Output)
	}
}

// A version manager's own shim searches PATH again, and must not come back to the hook's.
func TestShimPutsTheHookBack(t *testing.T) {
	box := plainSandbox(t, "a box")
	const fake = "#!/bin/sh\necho \"$PYTHONPATH\"; command -v poetry\n"
	must(t, box.WriteFile("work/.venv/bin/poetry", []byte(fake)))
	must(t, os.Chmod(filepath.Join(box.Work(), ".venv/bin/poetry"), 0o755))
	ran, _ := record(t, box, "PYTHONPATH=src poetry")
	if !strings.HasSuffix(ran.Output, "/hooks/python:src\n.venv/bin/poetry\n") {
		t.Errorf("got %s", ran.Output)
	}
}

func TestPathThatVariablesCannotHold(t *testing.T) {
	if _, err := Prepare(plainSandbox(t, "ada's")); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
