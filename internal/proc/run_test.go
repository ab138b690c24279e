//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

const testPath = "PATH=/usr/bin:/bin"

// TestMain lets the test binary stand in for the program, with "program ROLE ARG...".
func TestMain(m *testing.M) {
	Init()
	if len(os.Args) > 2 && os.Args[1] == "program" {
		if err := playProgram(os.Args[2], os.Args[3:]); err != nil {
			fmt.Println("error:", err)
		}
		syscall.Exit(0)
	}
	os.Exit(m.Run())
}

// roles holds those that only one system's tests have.
var roles = map[string]func(argument string) error{}

func playProgram(role string, args []string) error {
	if play := roles[role]; play != nil {
		return play(args[0])
	}
	c := Command{Args: []string{"sh", "-c", args[0]}, Env: []string{testPath}, Stdout: os.Stdout, Stderr: os.Stdout}
	switch role {
	case "tool":
		signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
		defer func() { _, _ = io.CopyN(os.Stdout, os.Stdin, 5) }()
		return Run(context.Background(), c)
	case "dial":
		_, err := net.Dial("unix", args[0])
		return err
	case "self":
		fmt.Println(Self().Host, Self().PID, Self().Start)
		return nil
	}
	s, err := NewSandbox(Options{Root: args[1], Environ: os.Environ(), Isolate: true})
	if err != nil {
		return err
	}
	c.Env = []string{"PROGRAM=" + strconv.Itoa(os.Getpid())}
	return s.Run(context.Background(), c)
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, append([]string{"program"}, args...)...)
	cmd.Env = []string{testPath}
	return cmd
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type runner func(context.Context, Command) error

// eachRunner holds a trusted tool and both kinds of sandbox to one contract.
func eachRunner(t *testing.T, test func(*testing.T, runner)) {
	t.Parallel()
	t.Run("tool", func(t *testing.T) { t.Parallel(); test(t, Run) })
	eachSandbox(t, func(t *testing.T, s *Sandbox) { test(t, s.Run) })
}

func shell(script string) Command {
	return Command{Args: []string{"sh", "-c", script}, Env: []string{testPath}}
}

func TestStreams(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		var out, errs, both bytes.Buffer
		c := shell("cat /dev/stdin; echo err >/dev/stderr; echo end")
		c.Stdin = strings.NewReader("in\n")
		c.Stdout = &out
		c.Stderr = &errs
		must(t, run(t.Context(), c))
		c.Stdin = strings.NewReader("in\n")
		c.Stdout = &both
		c.Stderr = &both
		must(t, run(t.Context(), c))
		if out.String() != "in\nend\n" || errs.String() != "err\n" || both.String() != "in\nerr\nend\n" {
			t.Errorf("stdout %q, stderr %q, together %q", &out, &errs, &both)
		}
	})
}

type slowWriter struct{ n int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(10 * time.Millisecond)
	w.n += len(p)
	return len(p), nil
}

func TestSlowWriterGetsEverythingAndInputMayGoUnread(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		var out slowWriter
		c := shell("head -c 200000 /dev/zero")
		c.Stdin = bytes.NewReader(make([]byte, 1<<20))
		c.Stdout = &out
		must(t, run(t.Context(), c))
		if out.n != 200000 {
			t.Errorf("got %d bytes", out.n)
		}
	})
}

func TestErrors(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		for script, code := range map[string]int{"exit 3": 3, "kill -9 $$": 137, "kill 0": 143} {
			if exit, ok := errors.AsType[*ExitError](run(t.Context(), shell(script))); !ok || exit.Code != code {
				t.Errorf("%s: got %v, want code %d", script, exit, code)
			}
		}
		broken := errors.New("broken")
		r, closed := io.Pipe()
		r.CloseWithError(broken)
		for name, c := range map[string]struct {
			Command
			want error
		}{
			"missing":         {Command{Args: []string{"no-such-tool"}, Env: []string{testPath}}, exec.ErrNotFound},
			"not on its PATH": {Command{Args: []string{"sh"}, Env: []string{"PATH=/nowhere"}}, exec.ErrNotFound},
			"empty":           {Command{}, errNoProgram},
			"broken input":    {Command{Args: []string{"/bin/cat"}, Stdin: iotest.ErrReader(broken)}, broken},
			"broken output":   {Command{Args: []string{"/usr/bin/yes"}, Stdout: closed}, broken},
		} {
			if err := run(t.Context(), c.Command); !errors.Is(err, c.want) {
				t.Errorf("%s: got %v, want %v", name, err, c.want)
			}
		}
		if err := run(t.Context(), Command{Args: []string{"/bin/sh"}, Dir: "/no/folder"}); !strings.Contains(fmt.Sprint(err), "/no/folder") {
			t.Errorf("a missing folder gives %v", err)
		}
	})
}

// onLine calls itself with each write.
type onLine func(string)

func (f onLine) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestCancelAsksThenKills(t *testing.T) {
	eachRunner(t, func(t *testing.T, run runner) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		cause := errors.New("paused")
		out := ""
		c := shell(`trap '' TERM; sleep 600 & trap 'echo asked' TERM; echo $!; wait; wait`)
		c.Stdout = onLine(func(line string) { out += line; cancel(cause) })
		if err := run(ctx, c); !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
		pid, asked, _ := strings.Cut(out, "\n")
		if asked != "asked\n" {
			t.Errorf("no SIGTERM came first: %q", out)
		}
		eventually(t, "the child ends", func() bool { return ended(t, pid) })
	})
}

func TestToolGetsExactlyItsEnvironment(t *testing.T) {
	for want, env := range map[string][]string{"": nil, "B=2\nA=3\n": {"A=1", "B=2", "A=3"}} {
		var out bytes.Buffer
		must(t, Run(t.Context(), Command{Args: []string{"/usr/bin/env"}, Env: env, Stdout: &out}))
		if out.String() != want {
			t.Errorf("got %q, want %q", &out, want)
		}
	}
}

func TestToolMayLeaveADaemonOnItsPipe(t *testing.T) {
	var out bytes.Buffer
	c := shell("sleep 600 & echo $!")
	c.Stdout = &out
	must(t, Run(t.Context(), c))
	pid, err := strconv.Atoi(strings.TrimSpace(out.String()))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestRelativePathEntriesAreNotSearched(t *testing.T) {
	dir := t.TempDir()
	plant(t, filepath.Join(dir, "git"), "#!/bin/sh\n")
	t.Chdir(dir)
	if err := Run(t.Context(), Command{Args: []string{"git"}, Env: []string{"PATH=.:"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	must(t, Run(t.Context(), Command{Args: []string{"./git"}, Dir: dir}))
}

func ended(t *testing.T, pid string) bool {
	t.Helper()
	n, err := strconv.Atoi(pid)
	must(t, err)
	return Process{Host: Self().Host, PID: n}.Gone()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func BenchmarkStart(b *testing.B) {
	c := Command{Args: []string{"/usr/bin/true"}, Stdout: io.Discard}
	plain := func(context.Context, Command) error {
		cmd := exec.Command(c.Args[0])
		cmd.Stdout = c.Stdout
		return cmd.Run()
	}
	isolated := sandbox(b, Options{Isolate: true, Environ: []string{"HOME=" + os.Getenv("HOME")}})
	for name, run := range map[string]runner{"exec.Cmd": plain, "tool": Run, "sandbox": isolated.Run} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, run(b.Context(), c))
			}
		})
	}
}
