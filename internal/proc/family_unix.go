//go:build unix

package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// family is all that a supervisor started: its session, and whatever descends from that.
type family struct {
	supervisor int
	known      map[int]string // start times; where orphans are not adopted, nothing else ties them to it
}

func familyOf(supervisor int) family { return family{supervisor, map[int]string{}} }

// signal reports whether any living member took the signal.
func (f family) signal(sig unix.Signal) (reached bool) {
	for _, member := range f.members() {
		f.known[member.pid] = member.start
		if unix.Kill(member.pid, sig) == nil && !member.dead {
			reached = true
		}
	}
	return reached
}

func (f family) members() []status {
	table, _ := processTable()
	var members []status
	children := map[int][]status{}
	for _, row := range table {
		switch {
		case row.pid == f.supervisor:
		case row.parent == f.supervisor, row.session == f.supervisor, f.known[row.pid] == row.start:
			members = append(members, row)
		default:
			children[row.parent] = append(children[row.parent], row)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].pid]...)
	}
	return members
}

// kill repeats, since a member may fork between the look and the signal. It gives
// up, and returns false, on a process that is stuck in the kernel or out of reach.
func (f family) kill(gone func() bool) bool {
	for deadline := time.Now().Add(2 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if !f.signal(unix.SIGKILL) && gone() {
			return true
		}
	}
	return false
}
