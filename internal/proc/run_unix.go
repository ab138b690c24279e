//go:build unix

package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Run runs a trusted tool, such as git, with exactly c.Env. The tool has a process
// group of its own, so a Ctrl-C meant for the program does not reach it; it is lent
// the terminal only if it prompts. On cancel the group is ended, and the error is
// the context's cause.
func Run(ctx context.Context, c Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	path, err := c.program()
	if err != nil {
		return err
	}
	streams, err := openStreams(c)
	if err != nil {
		return err
	}
	err = runGroup(ctx, path, c, streams)
	return cmp.Or(streams.finish(), err)
}

func runGroup(ctx context.Context, path string, c Command, s *streams) error {
	pid, err := startTool(path, c, &syscall.ProcAttr{
		Dir: c.Dir, Env: distinct(c.Env), Files: descriptors(s.child...),
		Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return startError(path, c.Dir, err)
	}
	s.started()
	done := make(chan error, 1)
	go func() { done <- awaitTool(pid) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		endGroup(pid, done)
		return context.Cause(ctx)
	}
}

// startError blames the folder where that is at fault: the system's error would not say.
func startError(path, dir string, err error) error {
	if _, dirErr := os.Stat(cmp.Or(dir, ".")); dirErr != nil {
		err = dirErr
	}
	return fmt.Errorf("start %s: %w", path, err)
}

// endGroup asks first, so that git can remove its lock files.
func endGroup(pid int, done <-chan error) {
	_ = unix.Kill(-pid, unix.SIGTERM)
	_ = unix.Kill(-pid, unix.SIGCONT)
	force := time.AfterFunc(grace, func() { _ = unix.Kill(-pid, unix.SIGKILL) })
	<-done
	force.Stop()
	_ = unix.Kill(-pid, unix.SIGKILL)
}

// awaitTool waits as a shell would: a tool that stops for want of the terminal is given it.
func awaitTool(pid int) error {
	var refused error
	for {
		status, err := await(pid, unix.WUNTRACED)
		if err != nil {
			return err
		}
		if !status.Stopped() {
			return cmp.Or(refused, exitError(exitCode(status)))
		}
		if status.StopSignal() == unix.SIGSTOP {
			continue
		}
		if takeBack, err := lendTerminal(pid); err == nil {
			defer takeBack()
		} else {
			refused = err
			_ = unix.Kill(-pid, unix.SIGKILL)
		}
		_ = unix.Kill(-pid, unix.SIGCONT)
	}
}

func await(pid, options int) (status unix.WaitStatus, err error) {
	for {
		_, err = unix.Wait4(pid, &status, options, nil)
		if !errors.Is(err, unix.EINTR) {
			return status, os.NewSyscallError("wait", err)
		}
	}
}

func exitCode(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func descriptors(files ...*os.File) []uintptr {
	fds := make([]uintptr, len(files))
	for i, f := range files {
		fds[i] = f.Fd()
	}
	return fds
}
