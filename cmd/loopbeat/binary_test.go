package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

func TestMain(m *testing.M) {
	// This is an instrumented copy that a script has started, or its supervisor. The call also keeps the whole
	// program in the test binary, by whose content go test caches a pass.
	if filepath.Base(os.Args[0]) == "loopbeat" {
		main()
	}
	// Many scripts wait for a poll or a retry, so one a core would leave the cores idle.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	os.Exit(withBinary(m.Run))
}

// withBinary runs the tests with the program first on PATH.
func withBinary(run func() int) int {
	dir, err := os.MkdirTemp("", "loopbeat-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = installBinary(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build loopbeat:", err)
		return 1
	}
	return run()
}

// installBinary builds the real program, which starts in half the time that the test binary takes. Under -cover or
// -race it copies the test binary instead, since go test reads only the counters of that very binary.
func installBinary(dir string) error {
	// The agent runs as nobody, and may call the program.
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	if err := os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
		return err
	}
	if testing.CoverMode() != "" || builtWithRace() {
		return copyTestBinary(filepath.Join(dir, "loopbeat"))
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", dir, ".")
	build.Stderr = os.Stderr
	return build.Run()
}

func builtWithRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func copyTestBinary(to string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(to, content, 0o755)
}

// raceOptions has the program write its races to files in dir. Its exit code would not do: a beat that is killed has
// none, and a script may expect a failure.
func raceOptions(dir string) string {
	return "atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race")
}

func reportRaces(t *testing.T, script, dir string) {
	reports, _ := filepath.Glob(filepath.Join(dir, "race.*"))
	for _, name := range reports {
		report, _ := os.ReadFile(name)
		t.Errorf("%s: the program has a data race:\n%s", script, report)
	}
}

func builtBinary(b *testing.B) string {
	path, err := exec.LookPath("loopbeat")
	if err != nil {
		b.Fatal(err)
	}
	return path
}
