// Package proc is the one package that starts processes: trusted tools with Run,
// and everything that an agent wrote or could have changed in a Sandbox.
package proc

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// grace is how long a cancelled process has between SIGTERM and SIGKILL.
const grace = 1500 * time.Millisecond

// Command is a program to run. A nil stream is the null device.
type Command struct {
	Args           []string
	Dir            string
	Env            []string // of two entries with one name, the later counts
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// EntersSandboxes lets a trusted tool read and write the files of a sandbox's user, where the program can.
	EntersSandboxes bool

	// Reachable adds to the sandbox's Options.Reachable. Its commands share one loopback,
	// so the addresses stay open to the later ones too.
	Reachable []netip.AddrPort
}

// ExitError is returned, as a pointer, for a program that ran and did not succeed.
type ExitError struct {
	Code int // 128 plus the signal's number if one ended it, as in a shell
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

var errNoProgram = errors.New("the command is empty; name a program to run")

func exitError(code int) error {
	if code == 0 {
		return nil
	}
	return &ExitError{Code: code}
}

// program finds Args[0] in the command's own PATH.
func (c Command) program() (string, error) {
	if len(c.Args) == 0 {
		return "", errNoProgram
	}
	for path := range programs(c.Args[0], c.Dir, Getenv(c.Env, "PATH")) {
		return path, nil
	}
	return "", notFound(c.Args[0])
}

// FindProgram gives the file that a program's name means on the PATH of env, outside any sandbox, or "".
func FindProgram(env []string, name string) string {
	for path := range programs(name, "", Getenv(env, "PATH")) {
		return path
	}
	return ""
}

func notFound(name string) error {
	return &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// programs yields each executable file that name could mean, in order. Relative
// entries of the search path are passed over: they would lead into a worktree.
func programs(name, dir, search string) func(yield func(string) bool) {
	folders := slices.DeleteFunc(filepath.SplitList(search), func(f string) bool { return !filepath.IsAbs(f) })
	if filepath.IsAbs(name) {
		folders = []string{""}
	} else if filepath.Base(name) != name {
		abs, _ := filepath.Abs(dir)
		folders = []string{abs}
	}
	return func(yield func(string) bool) {
		for _, folder := range folders {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && !yield(path) {
				return
			}
		}
	}
}

// Getenv gives the last value that env has for name.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// distinct keeps the last entry of each name. It is never nil, which would mean "inherit".
func distinct(env []string) []string {
	kept := []string{}
	seen := map[string]bool{}
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			kept = append(kept, entry)
			seen[name] = true
		}
	}
	slices.Reverse(kept)
	return kept
}
