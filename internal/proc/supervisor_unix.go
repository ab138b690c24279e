//go:build unix

package proc

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A supervisor is the program's own binary, run again with supervisorFlag in a session
// of its own. It reads a job from ordersFD, runs it, ends all that the job left, and
// writes a report to reportFD. The end of the orders is the order to stop, so a
// program that is killed gives it too.
const (
	supervisorFlag     = "--sandbox-supervisor"
	ordersFD, reportFD = 3, 4
)

type report struct {
	Code    int
	Problem string // why the job did not start, or could not be ended
}

// Init must come first in main and in TestMain. In a supervisor, a keeper or a lender it does that job
// and exits; otherwise it closes the program's memory and environment to its own user.
func Init() {
	keepNetworkIfAsked()
	harden()
	lendRootIfAsked()
	if len(os.Args) != 2 || os.Args[1] != supervisorFlag {
		return
	}
	closeFilesOnExec()
	code, err := serve(os.NewFile(ordersFD, "orders"))
	result := report{Code: code}
	if err != nil {
		result.Problem = err.Error()
	}
	_ = gob.NewEncoder(os.NewFile(reportFD, "report")).Encode(result)
	syscall.Exit(0) // without the exit hooks of coverage and the race detector, which print and sleep
}

// closeFilesOnExec keeps all but the standard streams from the job, also files that the program inherited.
func closeFilesOnExec() {
	unix.CloseOnExec(ordersFD)
	unix.CloseOnExec(reportFD)
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > reportFD {
			unix.CloseOnExec(fd)
		}
	}
}

// Supported reports whether agents can run on this system.
func Supported() error { return nil }

func serve(orders *os.File) (code int, err error) {
	var j job
	if err := errors.Join(gob.NewDecoder(orders).Decode(&j), adoptOrphans()); err != nil {
		return 0, fmt.Errorf("set up the supervisor: %w", err)
	}
	stop := stopRequests(orders)
	pid, err := confined(j, j.start)
	if err != nil {
		return 0, startError(j.Path, j.Dir, err)
	}
	exited, childless := reap(pid)
	all := familyOf(os.Getpid())
	select {
	case code = <-exited:
	case <-stop:
		code = 128 + int(unix.SIGTERM)
		all.signal(unix.SIGTERM)
		closedWithin(childless, grace)
	}
	return code, killDescendants(all, pid, childless)
}

func stopRequests(orders io.Reader) <-chan os.Signal {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	go func() {
		_, _ = io.Copy(io.Discard, orders)
		stop <- unix.SIGTERM
	}()
	return stop
}

// start gives the job a process group, so that its "kill 0" spares the supervisor.
func (j job) start() (int, error) {
	sys := &syscall.SysProcAttr{Setpgid: true}
	if j.User != nil {
		sys.Credential = &syscall.Credential{Uid: uint32(j.User.UID), Gid: uint32(j.User.GID)}
	}
	attributes := &syscall.ProcAttr{Dir: j.Dir, Env: j.Env, Files: []uintptr{0, 1, 2}, Sys: sys}
	return syscall.ForkExec(j.Path, j.Args, attributes)
}

// reap collects every child, adopted ones too, and passes on the exit code of the first.
func reap(first int) (exited <-chan int, childless <-chan struct{}) {
	code := make(chan int, 1)
	none := make(chan struct{})
	go func() {
		defer close(none)
		for {
			var status unix.WaitStatus
			pid, err := unix.Wait4(-1, &status, 0, nil)
			if errors.Is(err, unix.ECHILD) {
				return
			}
			if pid == first {
				code <- exitCode(status)
				first = 0
			}
		}
	}()
	return code, none
}

func killDescendants(all family, group int, childless <-chan struct{}) error {
	gone := func() bool { return closedWithin(childless, time.Millisecond) }
	if runtime.GOOS == "linux" && gone() { // orphans are adopted there: no child means no descendant
		return nil
	}
	all.signal(unix.SIGSTOP) // notes who is whose child before any is orphaned
	_ = unix.Kill(-group, unix.SIGKILL)
	if !all.kill(gone) {
		return errors.New("a process that the command started could not be ended; look for it with ps")
	}
	return nil
}

func closedWithin(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}
