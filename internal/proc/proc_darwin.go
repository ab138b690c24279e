package proc

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Weaknesses says what a sandbox cannot enforce on this machine.
func Weaknesses(isolate bool) []string {
	const strays = "On macOS a process that leaves its session and loses its parent can outlive its phase."
	switch {
	case !isolate:
		return []string{isolationOff, strays}
	case canSwitchUser():
		return []string{"On macOS the agent can read every file that all users can.", strays}
	}
	return []string{
		"On macOS the agent can read and write all that you can, and see the program's environment.",
		strays,
	}
}

func executable() (string, error) { return os.Executable() }

func hasLandlock() bool { return false }

func harden() {}

func keepNetworkIfAsked() {}

func lendRootIfAsked() {}

func startTool(path string, c Command, attributes *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(path, c.Args, attributes)
}

func closedNetwork() (network, error) { return nil, nil }

func closesPorts() bool { return false }

func networkWeaknesses() []string { return []string{notClosed("the program cannot do that on macOS")} }

func adoptOrphans() error { return nil }

func canSwitchUser() bool { return os.Geteuid() == 0 }

func confined(_ job, start func() (int, error)) (int, error) { return start() }

func pidSpace() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

func processTable() ([]status, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]status, len(all))
	for i := range all {
		table[i] = rowOf(&all[i])
	}
	return table, err
}

func statusOf(pid int) (status, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return status{}, err
	}
	return rowOf(info), nil
}

func rowOf(info *unix.KinfoProc) status {
	const zombie = 5 // SZOMB
	pid := int(info.Proc.P_pid)
	start := info.Proc.P_starttime
	session, _ := unix.Getsid(pid)
	return status{
		pid: pid, parent: int(info.Eproc.Ppid), session: session,
		start: fmt.Sprintf("%d.%06d", start.Sec, start.Usec), dead: info.Proc.P_stat == zombie,
	}
}
