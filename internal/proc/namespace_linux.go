package proc

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keeperPatience bounds the wait for a keeper's answer, since a command may be able to suspend it.
const keeperPatience = 30 * time.Second

// namespace is a network namespace that has only loopback. It is the program's end of a keeper.
type namespace struct {
	keeper *exec.Cmd

	mu       sync.Mutex // one request at a time
	line     *net.UnixConn
	forwards map[netip.AddrPort]*forward
}

func newNamespace() (network, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "line")
	defer theirs.Close()
	line, err := openLine(pair[0])
	if err != nil {
		return nil, err
	}
	n := &namespace{keeper: keeperCommand(theirs), line: line, forwards: map[netip.AddrPort]*forward{}}
	if err := n.keeper.Start(); err != nil {
		line.Close()
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	theirs.Close() // or a keeper's death would go unnoticed
	if _, _, err := n.answer(); err != nil {
		n.close()
		return nil, err
	}
	return n, nil
}

func tryNamespace() error {
	n, err := newNamespace()
	if err == nil {
		n.close()
	}
	return err
}

// keeperCommand adds a user namespace for an ordinary user, who may make no network namespace without one.
func keeperCommand(line *os.File) *exec.Cmd {
	self, _ := executable()
	sys := &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_NEWNET}
	uid := os.Geteuid()
	if borrowsRoot() { // in a user namespace the supervisors could not change the user
		uid = 0
	}
	if uid != 0 {
		sys.Cloneflags |= unix.CLONE_NEWUSER
		sys.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	}
	return &exec.Cmd{
		Path:        self,
		Args:        []string{os.Args[0], keeperFlag, strconv.Itoa(uid), strconv.Itoa(os.Getegid())},
		Env:         []string{},
		ExtraFiles:  []*os.File{line},
		SysProcAttr: sys,
	}
}

func (n *namespace) open(address netip.AddrPort) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.forwards[address] != nil {
		return nil
	}
	_, files, err := n.ask(message{Listen: address})
	if err != nil {
		return err
	}
	defer closeAll(files)
	listener, err := net.FileListener(files[0])
	if err != nil {
		return err
	}
	n.forwards[address] = startForward(listener, address)
	return nil
}

func (n *namespace) start(files []*os.File) (*os.Process, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	reply, _, err := n.ask(message{}, files...)
	if err != nil {
		return nil, err
	}
	return os.FindProcess(reply.PID)
}

func (n *namespace) limits() networkLimits { return networkLimits{} }

func (n *namespace) ask(request message, files ...*os.File) (message, []*os.File, error) {
	if err := send(n.line, request, files...); err != nil {
		return message{}, nil, n.lost(err)
	}
	return n.answer()
}

func (n *namespace) answer() (message, []*os.File, error) {
	_ = n.line.SetReadDeadline(time.Now().Add(keeperPatience))
	reply, files, err := receive(n.line)
	if err != nil {
		return message{}, nil, n.lost(err)
	}
	if reply.Problem != "" {
		return message{}, nil, errors.New(reply.Problem)
	}
	return reply, files, nil
}

// lost hangs up, so that a late answer is not taken for that to the next request.
func (n *namespace) lost(err error) error {
	n.line.Close()
	return fmt.Errorf("the process that keeps the sandbox's network does not answer: %w", err)
}

func (n *namespace) close() {
	n.line.Close()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range n.forwards {
		f.close()
	}
	clear(n.forwards)
	_ = n.keeper.Process.Kill()
	_ = n.keeper.Wait()
}
