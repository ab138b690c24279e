//go:build unix

package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

func sandbox(t testing.TB) *proc.Sandbox {
	box, err := proc.NewSandbox(proc.Options{Root: filepath.Join(t.TempDir(), "box"), Environ: []string{"PATH=/usr/bin:/bin"}})
	must(t, err)
	t.Cleanup(func() { must(t, box.Close()) })
	return box
}

func execute(t testing.TB, script string) Run {
	return Execute(t.Context(), sandbox(t), spine.Command{Name: "test", Run: script}, secret.NewSet(heldValue))
}

func TestExecute(t *testing.T) {
	for _, c := range []struct {
		script string
		result spine.CheckResult
		code   int
		output string
	}{
		{"echo a; echo b >&2", spine.Passed, 0, "a\nb\n"},
		{`echo "$PWD/a.go: wrong"; exit 3`, spine.Red, 3, "a.go: wrong\n"},
		{"kill -9 $$", spine.Red, 137, ""},
		{"no-such-tool 2>/dev/null", spine.CannotRun, 127, ""},
		{"touch f; ./f 2>/dev/null", spine.CannotRun, 126, ""},
		{`printf 'dummy-\033[31mheld-\0value\r\n\377'`, spine.Passed, 0, "***\n\ufffd"},
	} {
		got := execute(t, c.script)
		if got.Result != c.result || got.ExitCode != c.code || got.Output != c.output || (got.Fingerprint == "") != (c.code == 0) {
			t.Errorf("%s: got %+v", c.script, got)
		}
	}
}

func TestCancelledIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("paused"))
	if got := Execute(ctx, sandbox(t), spine.Command{Run: "true"}, nil); got.Result != spine.CannotRun || !strings.Contains(got.Output, "paused") {
		t.Errorf("got %+v", got)
	}
}

func TestLongOutputKeepsTheFailureAndTheEnd(t *testing.T) {
	out := execute(t, `seq 5000 | sed 's/^/--- PASS: TestError/'; echo '--- FAIL: TestSum'; echo '  got 3, want 4'; seq 5000; echo summary`).Output
	if len(out) > 8192 || !strings.Contains(out, "TestSum\n  got 3, want 4\n") || !strings.HasSuffix(out, "5000\nsummary\n") {
		t.Errorf("got %d bytes:\n%s", len(out), out)
	}
	for _, text := range []string{strings.Repeat("é", 50000), strings.Repeat("error\n"+strings.Repeat("\n", 20), 5000)} {
		if out := trim(text); len(out) > 8192 || len(out) < 100 || !utf8.ValidString(out) {
			t.Errorf("%.10q became %d bytes", text, len(out))
		}
	}
}

func TestCaptureIsBoundedAndLeavesNoHalfSecret(t *testing.T) {
	var c capture
	for range 2000 {
		fmt.Fprint(&c, strings.Repeat(heldValue+" ", 200))
	}
	if text := c.text(secret.NewSet(heldValue), "/work"); cap(c.head)+cap(c.tail) > 5*captured || strings.Trim(text, "* […]\n") != "" {
		t.Errorf("holds %d bytes, and %.80q", cap(c.head)+cap(c.tail), strings.Trim(text, "* "))
	}
}

func TestFingerprint(t *testing.T) {
	const failure = "--- FAIL: TestSum (0.01s)\n  sum_test.go:12: got 3, want 4\nFAIL\tm/a\t0.2s\nok  \tm/b\t0.1s\n" +
		"2026/01/02 10:00:01 open /tmp/TestSum123/f 127.0.0.1:4001\ngoroutine 7 [running]: f(0xc000012345)\n"
	of := func(replace ...string) string {
		return fingerprint(spine.Check{ExitCode: 1}, strings.NewReplacer(replace...).Replace(failure), "/box/work")
	}
	same := of("0.01s", "1.5s", ":12:", ":14:", "b\t0.1s", "b\t(cached)", "10:00:01", "11:30:00", "Sum123", "Sum9", "4001", "5002",
		"goroutine 7", "goroutine 19", "c000012345", "c000099999", "FAIL\tm/a\t0.2s\n", "", "--- FAIL", "FAIL\tm/a\t9s\n--- FAIL")
	if same != of() || of("got 3", "got 5") == of() || of("TestSum ", "TestOther ") == of() {
		t.Error("the fingerprint must follow the failure and nothing else")
	}
	const script = "echo $HOME $PWD; mktemp; exit 1"
	if first, second := execute(t, script), execute(t, script); first.Fingerprint != second.Fingerprint {
		t.Error("it differs between sandboxes")
	}
}

func TestMissingTool(t *testing.T) {
	box := sandbox(t)
	must(t, box.WriteFile("work/sub/plain.sh", nil))
	must(t, box.WriteFile("work/sub/run.sh", nil))
	must(t, os.Chmod(box.Work()+"/sub/run.sh", 0o755))
	for want, scripts := range map[string][]string{
		`"absent"`: {
			"absent", "A=1 absent -x", "ls && absent", "true; absent", "ls | absent", "(cd sub && 'absent')", "env A=1 absent",
			"exec absent", "set -e\n# it's a comment\nabsent",
		},
		"not in the worktree": {"./run.sh", "cd sub && ./other.sh", "sh check.sh"},
		"not executable":      {"sub/plain.sh"},
		"": {
			"", "ls -l | sort", "cd sub && ./run.sh", "sh sub/plain.sh", "sh -c 'ls'", `echo "a && absent"`, "$TOOL test", "absent || true",
			"command -v absent && absent", "if false; then absent; fi", "f() { ls; }; f", ". ./activate && absent", "ls >absent 2>&1",
			"PATH=bin:$PATH absent", "export PATH=bin; absent", "cp a b && ./b", "install a ~/go/bin/absent && absent", "cd $X; ./a",
			"cat <<E\nabsent\nE", "for absent in a b; do ls; done", "'unclosed", ": && exit 0",
		},
	} {
		for _, script := range scripts {
			if err := MissingTool(box, spine.Command{Run: script}); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, want %s", script, err, want)
			}
		}
	}
}

func BenchmarkFlood(b *testing.B) {
	b.SetBytes(1 << 30)
	b.ReportAllocs()
	for b.Loop() {
		execute(b, "yes 'a line of ordinary output' | head -c 1073741824; exit 1")
	}
}

const heldValue = "dummy-held-value"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
