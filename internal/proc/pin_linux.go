package proc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A pinned command cannot make an Internet socket. Its supervisor makes each one for it, bound to the loopback
// device. Setting a socket's device needs no privilege, but changing it needs CAP_NET_RAW, which no command has.

// connectRetries ends a connection to another machine, which nothing answers, in seconds and not in two minutes.
// It leaves a busy server on loopback as long to take one.
const connectRetries = 2

var errNested = errors.New("the program itself runs under a seccomp listener, as in another sandbox")

// The kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd, which x/sys does not define.
type (
	notification struct {
		id        uint64
		_         [2]uint32 // the thread, and flags
		_         [2]uint32 // the call, and its instruction set
		_         uint64    // where it was made
		arguments [6]uint64
	}
	failureResponse struct {
		id    uint64
		_     int64
		errno int32 // negative
		_     uint32
	}
	descriptorResponse struct {
		id              uint64
		flags, source   uint32
		_               uint32
		descriptorFlags uint32
	}
)

// pinThread pins what the calling thread starts. The thread must be locked, and have given up new privileges.
// Sockets are served, as owner's if that is set, until the thread and all that it started have ended.
func pinThread(owner *user) (ended <-chan struct{}, err error) {
	listener, err := installFilter()
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer unix.Close(listener) // from then on a request fails with ENOSYS
		serveSockets(listener, owner)
	}()
	return done, nil
}

// installFilter applies to the calling thread alone.
func installFilter() (listener int, err error) {
	arch, known := filterArchs[runtime.GOARCH]
	if !known {
		return 0, fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	assembled, err := bpf.Assemble(socketFilter(arch))
	if err != nil {
		return 0, err
	}
	var filter []unix.SockFilter
	for _, step := range assembled {
		filter = append(filter, unix.SockFilter{Code: step.Op, Jt: step.Jt, Jf: step.Jf, K: step.K})
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	switch errno {
	case 0:
		return int(fd), nil
	case unix.EBUSY:
		return 0, errNested
	case unix.EINVAL, unix.ENOSYS:
		return 0, errors.New("that needs seccomp and Linux 5.19")
	}
	return 0, os.NewSyscallError("seccomp", errno)
}

func serveSockets(listener int, owner *user) {
	// A signal during the handing over would make the command's call return 0, as if that were its socket.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before) != nil {
		return
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // It has just worked.

	for awaitRequest(listener) {
		var request notification
		err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&request))
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EINTR) { // the call was given up
			continue
		}
		if err != nil {
			return
		}
		if errno, failed := errors.AsType[unix.Errno](giveSocket(listener, request, owner)); failed {
			response := failureResponse{id: request.id, errno: -int32(errno)}
			_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
		}
	}
}

// awaitRequest is false once nothing is left under the filter.
func awaitRequest(listener int) bool {
	for {
		events := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		_, err := unix.Poll(events, -1)
		if err != nil && !errors.Is(err, unix.EINTR) || events[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return false
		}
		if events[0].Revents&unix.POLLIN != 0 {
			return true
		}
	}
}

func giveSocket(listener int, request notification, owner *user) error {
	flags := int(uint32(request.arguments[1]) &^ socketTypeMask)
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags, unix.IPPROTO_TCP)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := unix.BindToDevice(socket, "lo"); err != nil {
		return err
	}
	if err := unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_SYNCNT, connectRetries); err != nil {
		return err
	}
	if owner != nil { // a socket of root's could share a port with root's services
		if err := unix.Fchown(socket, owner.UID, owner.GID); err != nil {
			return err
		}
	}
	response := descriptorResponse{id: request.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(socket)}
	if flags&unix.SOCK_CLOEXEC != 0 {
		response.descriptorFlags = unix.O_CLOEXEC
	}
	return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&response))
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// tryPin pins a thread of its own, and looks at the socket that the thread gets.
func tryPin() error {
	var ended <-chan struct{}
	_, err := onSpareThread(func() (_ int, err error) {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return 0, os.NewSyscallError("prctl", err)
		}
		ended, err = pinThread(nil)
		if err != nil {
			return 0, err
		}
		return 0, checkPinned()
	})
	if ended != nil {
		<-ended
	}
	return err
}

func checkPinned() error {
	// unix.Socket does not tell the scheduler that it may block.
	socket, _, errno := unix.Syscall(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if errno != 0 {
		return os.NewSyscallError("socket", errno)
	}
	defer unix.Close(int(socket))
	if device, _ := unix.GetsockoptString(int(socket), unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "lo" {
		return errors.New("the kernel does not bind them to a device")
	}
	return nil
}
