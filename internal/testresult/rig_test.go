//go:build unix

package testresult

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

const heldSecret = "dummy-held-value"

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSandbox makes one in a folder of the given name.
func newSandbox(t *testing.T, name string, options proc.Options) *proc.Sandbox {
	dir, err := os.MkdirTemp(proc.TempDir(nil), "loopbeat-test-") //nolint:usetesting // commands run as nobody, who cannot enter a t.TempDir
	must(t, err)
	t.Cleanup(func() { _ = proc.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	options.Root = filepath.Join(dir, name)
	box, err := proc.NewSandbox(options)
	must(t, err)
	t.Cleanup(func() { _ = box.Close() })
	return box
}

// record runs a command as a beat does.
func record(t *testing.T, box *proc.Sandbox, command string, env ...string) (verify.Run, Results) {
	secrets := secret.NewSet(heldSecret)
	recorder, err := Prepare(box, env...)
	must(t, err)
	ran := verify.Tee(t.Context(), box, spine.Command{Run: command}, secrets, recorder, recorder.Env...)
	results, err := recorder.Read(secrets)
	must(t, err)
	return ran, results
}

// describe gives results as lines of text.
func describe(results Results) string {
	var text strings.Builder
	for _, runner := range results.Runners {
		fmt.Fprintln(&text, "runner", runner)
	}
	if results.DidNotCompile {
		fmt.Fprintln(&text, "did not compile")
	}
	if results.FixtureFailed {
		fmt.Fprintln(&text, "fixture failed")
	}
	if results.Incomplete {
		fmt.Fprintln(&text, "incomplete")
	}
	for _, test := range results.Tests {
		fmt.Fprintln(&text, test.Status, test.Name)
	}
	return text.String()
}
