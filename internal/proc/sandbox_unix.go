//go:build unix

package proc

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervise runs a job under a supervisor, on the streams of c.
func (s *Sandbox) supervise(ctx context.Context, j job, c Command) error {
	streams, err := openStreams(c)
	if err != nil {
		return err
	}
	if s.user != nil {
		for _, pipe := range streams.pipes { // or it could not open /dev/stdout
			_ = pipe.Chown(s.user.UID, s.user.GID)
		}
	}
	sup, err := startSupervisor(streams, s.network)
	if err == nil {
		err = sup.run(ctx, j)
	}
	streamErr := streams.finish()
	if ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	}
	return cmp.Or(streamErr, err)
}

// supervisor is the program's end of one.
type supervisor struct {
	process         *os.Process
	orders, reports *os.File
}

func startSupervisor(s *streams, closed network) (*supervisor, error) {
	defer s.started()
	start := startAsSupervisor
	if closed != nil {
		start = closed.start
	}
	theirOrders, orders, ordersErr := os.Pipe()
	reports, theirReports, reportsErr := os.Pipe()
	sup := &supervisor{orders: orders, reports: reports}
	err := cmp.Or(ordersErr, reportsErr)
	if err == nil {
		sup.process, err = start(append(s.child[:3:3], theirOrders, theirReports))
	}
	theirOrders.Close()
	theirReports.Close()
	if err != nil {
		sup.close()
		return nil, fmt.Errorf("start the sandbox's supervisor: %w", err)
	}
	return sup, nil
}

func startAsSupervisor(files []*os.File) (*os.Process, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	return os.StartProcess(self, []string{os.Args[0], supervisorFlag}, &os.ProcAttr{
		Env: []string{}, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
}

func (s *supervisor) close() {
	s.orders.Close()
	s.reports.Close()
}

func (s *supervisor) run(ctx context.Context, j job) error {
	defer s.close()
	defer context.AfterFunc(ctx, s.stop)()
	_ = gob.NewEncoder(s.orders).Encode(j) // a supervisor that got no job says so, or is silent
	var result report
	if err := gob.NewDecoder(s.reports).Decode(&result); err != nil {
		return s.takeOver()
	}
	_, _ = s.process.Wait()
	if result.Problem != "" {
		return errors.New(result.Problem)
	}
	return exitError(result.Code)
}

// stop also copes with a supervisor that the job has suspended.
func (s *supervisor) stop() {
	s.orders.Close()
	_ = s.process.Signal(unix.SIGCONT)
	_ = s.reports.SetReadDeadline(time.Now().Add(grace + time.Second))
}

// takeOver ends what a dead or silent supervisor left, as far as it can be found.
func (s *supervisor) takeOver() error {
	familyOf(s.process.Pid).kill(func() bool { return true })
	_ = s.process.Kill()
	state, _ := s.process.Wait()
	return fmt.Errorf("the sandbox's supervisor ended without a report (%v): "+
		"it was killed, or proc.Init was not called", state)
}

func ownerOf(info fs.FileInfo) (owner user, links int) {
	stat := info.Sys().(*syscall.Stat_t)
	return user{UID: int(stat.Uid), GID: int(stat.Gid)}, int(stat.Nlink)
}
