package proc

import (
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// capabilities is a set, with a bit for each.
type capabilities uint64

const (
	changeOfUser capabilities = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	allFiles     capabilities = 1 << unix.CAP_DAC_OVERRIDE

	neededToSwitchUser = changeOfUser | allFiles | 1<<unix.CAP_CHOWN | 1<<unix.CAP_FOWNER | 1<<unix.CAP_KILL
)

func (c capabilities) list() (numbers []uintptr) {
	for number := range uintptr(64) {
		if c&(1<<number) != 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// ownCapabilities gives those that the calling thread can use.
func ownCapabilities() capabilities {
	var halves [2]unix.CapUserData
	_ = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &halves[0]) // or it has none
	return capabilities(halves[1].Effective)<<32 | capabilities(halves[0].Effective)
}

func holds(wanted capabilities) bool { return ownCapabilities()&wanted == wanted }

// keepOnly gives up the calling thread's other capabilities. Unless it is root's, what it starts inherits none.
func keepOnly(kept capabilities) error {
	halves := [2]unix.CapUserData{
		{Effective: uint32(kept), Permitted: uint32(kept)},
		{Effective: uint32(kept >> 32), Permitted: uint32(kept >> 32)},
	}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &halves[0])
}

// borrowsRoot reports whether the program is an ordinary user's, with root's capabilities. See RunWithSudo.
func borrowsRoot() bool { return os.Geteuid() != 0 && holds(neededToSwitchUser) }

// canMount reports whether a command can be given mounts of its own. A container forbids that, also to root.
var canMount = sync.OnceValue(func() bool {
	_, err := onSpareThread(func() (int, error) { return 0, separateMounts() })
	return err == nil
})

// startTool keeps borrowed capabilities from a tool, but for the one that it may need to work in a sandbox.
func startTool(path string, c Command, attributes *syscall.ProcAttr) (int, error) {
	start := func() (int, error) { return syscall.ForkExec(path, c.Args, attributes) }
	var kept capabilities
	if c.EntersSandboxes && borrowsRoot() {
		kept = allFiles
		attributes.Sys.AmbientCaps = kept.list()
	}
	return withoutBorrowed(kept, start)
}

// withoutBorrowed calls start on a thread that has given up all borrowed capabilities but those to keep.
func withoutBorrowed(kept capabilities, start func() (int, error)) (int, error) {
	if !borrowsRoot() {
		return start()
	}
	return onSpareThread(func() (int, error) {
		if err := keepOnly(kept); err != nil {
			return 0, os.NewSyscallError("capset", err)
		}
		return start()
	})
}

// onSpareThread calls start on a thread that ends afterwards, so that start may change the thread for good.
func onSpareThread(start func() (int, error)) (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the first thread never ends: hold it, and take another
			defer runtime.UnlockOSThread()
			pid, err = onSpareThread(start)
			return
		}
		pid, err = start()
	}()
	<-done
	return pid, err
}
