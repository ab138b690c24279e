package proc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A lender is the program's own binary, run as root by sudo with lenderFlag. It starts the program again as the
// user who called sudo, with root's capabilities. So that program can change the user of a command, and every
// file that it makes is still the caller's.
//
// The lender reads a loan from its standard input, since sudo resets the environment and logs its arguments.
// The end of that input is the order to stop, since the caller may not signal sudo.
const lenderFlag = "--lend-root"

// sudoPatience bounds the wait for a sudo that asks a server which is down.
const sudoPatience = 30 * time.Second

// loan says what to start, and holds what sudo would change about the caller.
type loan struct {
	Args, Env []string
	Caller    syscall.Credential
	Limits    map[int]syscall.Rlimit
}

// RunWithSudo runs this program again with c.Args and exactly c.Env, as the same user, and able to isolate commands
// as root does. On cancel that program gets SIGTERM, and is waited for. Where sudo cannot do this without a
// password, nothing has run, and the error wraps ErrNoSudo. The program must take the argument --version.
func RunWithSudo(ctx context.Context, c Command) error {
	if canSwitchUser() {
		return ErrSudoNotNeeded
	}
	search := "PATH=" + Getenv(c.Env, "PATH")
	var said bytes.Buffer
	probe, cancel := context.WithTimeout(context.WithoutCancel(ctx), sudoPatience)
	defer cancel()
	err := borrow(probe, nil, Command{Args: []string{"--version"}, Env: []string{search}, Stderr: &said})
	if err != nil {
		why := strings.Join(strings.Fields(said.String()), " ")
		return fmt.Errorf("%w (%s)", ErrNoSudo, cmp.Or(why, err.Error()))
	}
	return borrow(context.WithoutCancel(ctx), ctx.Done(), c)
}

// borrow runs a lender. Closing stop asks its program to end; cancelling ctx ends sudo.
func borrow(ctx context.Context, stop <-chan struct{}, c Command) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	terms, err := newLoan(c)
	if err != nil {
		return err
	}
	orders, send := io.Pipe()
	ended := make(chan struct{})
	defer close(ended)
	defer orders.Close()
	go func() {
		defer send.Close()
		_ = gob.NewEncoder(send).Encode(terms) // a lender that got none says so
		select {
		case <-stop:
		case <-ended:
		}
	}()
	return Run(ctx, Command{
		Args:   []string{"sudo", "-n", "--", self, lenderFlag},
		Env:    []string{"PATH=" + Getenv(c.Env, "PATH")},
		Stdin:  orders,
		Stdout: c.Stdout,
		Stderr: c.Stderr,
	})
}

func newLoan(c Command) (loan, error) {
	l := loan{
		Args:   c.Args,
		Env:    c.Env,
		Caller: syscall.Credential{Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())},
		Limits: map[int]syscall.Rlimit{},
	}
	for resource := range unix.RLIMIT_RTTIME + 1 {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			l.Limits[resource] = limit
		}
	}
	groups, err := os.Getgroups()
	for _, group := range groups {
		l.Caller.Groups = append(l.Caller.Groups, uint32(group))
	}
	return l, err
}

// lendRootIfAsked does not return in a lender.
func lendRootIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != lenderFlag {
		return
	}
	code, err := lend(os.Stdin)
	if err != nil {
		fmt.Fprintln(os.Stderr, err) //nolint:forbidigo // a lender is a program of its own
		code = 1
	}
	syscall.Exit(code)
}

func lend(orders io.Reader) (code int, err error) {
	var l loan
	if err := gob.NewDecoder(orders).Decode(&l); err != nil {
		return 0, fmt.Errorf("read what to start: %w", err)
	}
	if !canSwitchUser() || !holds(neededToSwitchUser) {
		return 0, errors.New("root may not change the user of a command here")
	}
	for resource, limit := range l.Limits {
		_ = syscall.Setrlimit(resource, &limit) // root in a container may raise none
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	stop := stopRequests(orders)
	self, _ := executable()
	program, err := os.StartProcess(self, append([]string{os.Args[0]}, l.Args...), &os.ProcAttr{
		Env:   distinct(l.Env),
		Files: []*os.File{null, os.Stdout, os.Stderr}, //nolint:forbidigo // they are the caller's
		Sys:   &syscall.SysProcAttr{Credential: &l.Caller, AmbientCaps: ownCapabilities().list()},
	})
	if err != nil {
		return 0, err
	}
	go func() {
		<-stop
		_ = program.Signal(unix.SIGTERM)
	}()
	state, err := program.Wait()
	if err != nil {
		return 0, err
	}
	return exitCode(unix.WaitStatus(state.Sys().(syscall.WaitStatus))), nil
}
