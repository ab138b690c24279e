package proc

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

var errWindows = errors.New("agents do not run on Windows; run beats on Linux, on macOS or in WSL")

// Init has nothing to do on Windows.
func Init() {}

// Supported reports that no agent runs on Windows.
func Supported() error { return errWindows }

// Weaknesses says that nothing can be enforced on Windows.
func Weaknesses(bool) []string { return []string{"Agents do not run on Windows."} }

func hasLandlock() bool { return false }

func closedNetwork() (network, error) { return nil, errWindows }

func closesPorts() bool { return false }

func networkWeaknesses() []string { return nil }

// Run runs a trusted tool, such as git, with exactly c.Env, out of reach of Ctrl-C.
// On cancel it is ended with its children, and the error is the context's cause.
func Run(ctx context.Context, c Command) error {
	path, err := c.program()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = distinct(c.Env)
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.WaitDelay = grace
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	err = cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitError(exit.ExitCode())
	}
	return err
}

// Self names no host, so that no one takes this process for gone.
func Self() Process { return Process{PID: os.Getpid()} }

// Gone is never provable on Windows.
func (p Process) Gone() bool { return false }

func (s *Sandbox) supervise(context.Context, job, Command) error { return errWindows }

func programMayWrite(string) bool { return false }

func hasAccessList(string) bool { return false }

func canSwitchUser() bool { return false }

func ownerOf(fs.FileInfo) (owner user, links int) { return user{}, 1 }
