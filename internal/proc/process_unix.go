//go:build unix

package proc

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// status is one row of the system's process table.
type status struct {
	pid, parent, session int
	start                string
	dead                 bool // a zombie
}

// Self identifies the running program.
func Self() Process {
	self, err := statusOf(os.Getpid())
	if err != nil {
		return Process{PID: os.Getpid()}
	}
	return Process{Host: host(), PID: self.pid, Start: self.start}
}

// Gone reports whether p provably ran on this host and runs no longer.
func (p Process) Gone() bool {
	ranHere := p.Host != "" && p.Host == host()
	validPID := p.PID > 0 && p.PID <= math.MaxInt32
	if !ranHere || !validPID {
		return false
	}
	now, err := statusOf(p.PID)
	if err != nil { // another user's process may only be hidden
		return errors.Is(unix.Kill(p.PID, 0), unix.ESRCH)
	}
	return now.dead || p.Start != "" && now.start != p.Start
}

func host() string {
	space, err := pidSpace()
	if err != nil {
		return ""
	}
	name, _ := os.Hostname()
	sum := sha256.Sum256([]byte(name + "\x00" + space))
	return hex.EncodeToString(sum[:8])
}
