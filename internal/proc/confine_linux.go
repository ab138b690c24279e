package proc

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Weaknesses says what a sandbox cannot enforce on this machine.
func Weaknesses(isolate bool) []string {
	found := weaknesses(isolate, canSwitchUser() && !keepsOwnUser(), landlockVersion())
	if isolate && keepsOwnUser() {
		found = append(found, "Root may not mount here, so commands run as your user, though without its groups.")
	}
	if checkTable() != nil {
		found = append(found, "Without its own /proc the program cannot find a process that leaves its group.")
	}
	return found
}

func weaknesses(isolate, switchesUser bool, landlock int) []string {
	switch {
	case !isolate:
		return []string{isolationOff}
	case landlock < oldestLandlock && switchesUser:
		return []string{"This kernel has no usable Landlock, " +
			"so the agent can read and write every file that all users can."}
	case landlock < oldestLandlock:
		return []string{"This kernel has no usable Landlock, " +
			"so the agent can read and write all that you can, and signal your processes."}
	case landlock < scopedLandlock && !switchesUser:
		return []string{"This kernel's Landlock is older than Linux 6.12, " +
			"so the agent can signal your processes, the program among them."}
	}
	return nil
}

func hasLandlock() bool { return landlockVersion() >= oldestLandlock }

// executable works even if the binary has been replaced or removed.
func executable() (string, error) { return "/proc/self/exe", nil }

func harden() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// canSwitchUser is false too for the root of a user namespace that maps no one else.
func canSwitchUser() bool {
	isRoot := os.Geteuid() == 0 || borrowsRoot()
	return isRoot && mapsNobody("/proc/self/uid_map") && mapsNobody("/proc/self/gid_map")
}

func mapsNobody(file string) bool {
	data, err := os.ReadFile(file)
	for line := range strings.Lines(string(data)) {
		var first, outside, count int64
		_, err := fmt.Sscan(line, &first, &outside, &count)
		if err == nil && first <= firstGroup && nobody < first+count {
			return true
		}
	}
	return err != nil // a kernel without user namespaces
}

// confined calls start on a thread that has given up what the job may not have, and
// that ends afterwards. The child inherits the limits; the supervisor stays outside
// them, where the child cannot signal it.
func confined(j job, start func() (int, error)) (pid int, err error) {
	if !j.Isolate {
		return withoutBorrowed(0, start)
	}
	return onSpareThread(func() (int, error) {
		if err := confineThread(j); err != nil {
			return 0, err
		}
		return start()
	})
}

func confineThread(j job) error {
	if err := j.View.enter(); err != nil {
		return fmt.Errorf("show the sandbox its toolchains: %w; %s", err, isolationAdvice)
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w; %s", err, isolationAdvice)
	}
	if err := restrictThread(j.Access); err != nil {
		return fmt.Errorf("apply Landlock: %w; %s", err, isolationAdvice)
	}
	if err := closeThreadNetwork(j); err != nil {
		return fmt.Errorf("close the network: %w; %s", err, networkAdvice)
	}
	var kept capabilities
	if j.User != nil {
		kept = changeOfUser // until the command starts
	}
	if err := keepOnly(kept); err != nil {
		return fmt.Errorf("give up capabilities: %w; %s", err, isolationAdvice)
	}
	return nil
}

// closeThreadNetwork comes after the rules for files, since each new ruleset copies those before it.
func closeThreadNetwork(j job) error {
	if j.Network.ClosePorts {
		if err := enforce(portsFD); err != nil {
			return err
		}
	}
	if !j.Network.Pin {
		return nil
	}
	_, err := pinThread(j.User)
	return err
}
