//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var errNoTerminal = errors.New("it prompts on a terminal that the program does not hold; " +
	"run in the foreground, or load the key into ssh-agent")

// lendTerminal moves a process group to the foreground, if the program is there now.
func lendTerminal(group int) (takeBack func(), err error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, errNoTerminal
	}
	own := syscall.Getpgrp()
	holder, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	if err != nil || holder != own && holder != group {
		tty.Close()
		return nil, errNoTerminal
	}
	foreground(tty, group)
	return func() {
		foreground(tty, own)
		tty.Close()
	}, nil
}

// foreground has a child that joins the group make the change. Made from the
// background it would stop the program, and a child makes it with signals blocked.
func foreground(tty *os.File, group int) {
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", ":"}, &syscall.ProcAttr{
		Sys: &syscall.SysProcAttr{Foreground: true, Pgid: group, Ctty: int(tty.Fd())},
	})
	if err == nil {
		_, _ = await(pid, 0)
	}
}
