package proc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A keeper is the program's own binary, run again with keeperFlag and the user's two ids in a new network
// namespace. A process with threads cannot join a user namespace, so the keeper stays inside, and listens and
// starts supervisors there on request. It ends when its line to the program does, so also if the program is killed.
const (
	keeperFlag = "--sandbox-network"
	lineFD     = 3
)

// message is a request to a keeper, or its answer. A request with no address is for a supervisor.
type message struct {
	Listen  netip.AddrPort
	PID     int
	Problem string
}

// keepNetworkIfAsked does not return in a keeper.
func keepNetworkIfAsked() {
	if len(os.Args) != 4 || os.Args[1] != keeperFlag {
		return
	}
	if line, err := openLine(lineFD); err == nil {
		keep(line, os.Args[2], os.Args[3])
	}
	syscall.Exit(0)
}

func keep(line *net.UnixConn, uid, gid string) {
	runtime.LockOSThread() // capabilities belong to a thread
	if err := prepareNamespace(uid, gid); err != nil {
		_ = send(line, message{Problem: err.Error()})
		return
	}
	_ = send(line, message{})
	for {
		request, given, err := receive(line)
		if err != nil {
			return
		}
		var reply message
		var made []*os.File
		if request.Listen.IsValid() {
			made, err = listenInside(request.Listen)
		} else {
			reply.PID, err = startSibling(given)
		}
		closeAll(given)
		if err != nil {
			reply.Problem = err.Error()
		}
		_ = send(line, reply, made...)
		closeAll(made)
	}
}

func prepareNamespace(uid, gid string) error {
	if uid != "0" {
		if err := keepIdentity(uid, gid); err != nil {
			return err
		}
	}
	harden()
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bring up loopback: %w", err)
	}
	if uid == "0" { // root's capabilities, also borrowed ones, go on to the supervisors
		return nil
	}
	// What the keeper starts is not to inherit its capabilities.
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

// keepIdentity gives the user the same ids in the new user namespace. The program cannot do that for its child,
// whose files under /proc are root's for as long as it shares the program's protection.
func keepIdentity(uid, gid string) error {
	return cmp.Or(
		os.WriteFile("/proc/self/setgroups", []byte("deny"), 0),
		os.WriteFile("/proc/self/uid_map", []byte(uid+" "+uid+" 1"), 0),
		os.WriteFile("/proc/self/gid_map", []byte(gid+" "+gid+" 1"), 0),
	)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func listenInside(address netip.AddrPort) ([]*os.File, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if errors.Is(err, unix.EADDRINUSE) {
		return nil, errors.New("one of the sandbox's own commands uses that port")
	}
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	file, err := listener.File()
	if err != nil {
		return nil, err
	}
	return []*os.File{file}, nil
}

// startSibling makes the supervisor a child of the program, which can so wait for it as for any other.
func startSibling(files []*os.File) (int, error) {
	self, _ := executable()
	return syscall.ForkExec(self, []string{os.Args[0], supervisorFlag}, &syscall.ProcAttr{
		Files: descriptors(files...),
		Sys:   &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT},
	})
}

// openLine takes the descriptor over.
func openLine(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "line")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	line, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, errors.New("descriptor " + strconv.Itoa(fd) + " is not a Unix socket")
	}
	return line, nil
}

func send(line *net.UnixConn, m message, files ...*os.File) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	_, _, err = line.WriteMsgUnix(data, unix.UnixRights(fds...), nil)
	runtime.KeepAlive(files)
	return err
}

func receive(line *net.UnixConn) (m message, files []*os.File, err error) {
	data := make([]byte, 4096)
	control := make([]byte, 256)
	dataSize, controlSize, flags, _, err := line.ReadMsgUnix(data, control)
	if err != nil {
		return m, nil, err
	}
	parts, _ := unix.ParseSocketControlMessage(control[:controlSize])
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "passed"))
		}
	}
	err = json.Unmarshal(data[:dataSize], &m)
	if flags&unix.MSG_CTRUNC != 0 {
		err = unix.EMFILE
	}
	if err != nil {
		closeAll(files)
		return m, nil, err
	}
	return m, files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
