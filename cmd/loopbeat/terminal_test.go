//go:build unix

package main

import (
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

// TestTerminal has one more command, `terminal COLUMNS COMMAND`. It prints all that the command draws, with ESC as ^.
func TestTerminal(t *testing.T) {
	p := params(t, "testdata/terminal")
	p.Cmds["terminal"] = func(ts *testscript.TestScript, _ bool, args []string) {
		columns, err := strconv.ParseUint(args[0], 10, 16)
		ts.Check(err)
		command := exec.Command("env", args[1:]...)
		command.Dir = ts.MkAbs(".")
		for name := range strings.FieldsSeq("PATH HOME TMPDIR GOCOVERDIR GORACE GIT_CONFIG_NOSYSTEM") {
			command.Env = append(command.Env, name+"="+ts.Getenv(name))
		}
		screen, err := pty.StartWithSize(command, &pty.Winsize{Cols: uint16(columns), Rows: 24})
		ts.Check(err)
		defer screen.Close()
		drawn, _ := io.ReadAll(screen) // Linux ends it with an error
		_, _ = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1b", "^").WriteString(ts.Stdout(), string(drawn))
		ts.Check(command.Wait())
	}
	testscript.Run(t, p)
}

func TestEveryCommandHasAGroupAndAnExample(t *testing.T) {
	for _, command := range (&cli{}).root().Commands() {
		if command.GroupID == "" || !strings.Contains(command.Example, "loopbeat "+command.Name()) && takesInput(command) {
			t.Errorf("%s has the group %q and the example %q", command.Name(), command.GroupID, command.Example)
		}
	}
}

func takesInput(command *cobra.Command) bool {
	return command.HasAvailableLocalFlags() || command.Use != command.Name()
}
