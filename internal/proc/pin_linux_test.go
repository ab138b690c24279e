package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func init() {
	roles["sockets"] = describeSockets
	roles["retries"] = printRetries
}

func TestSocketFilter(t *testing.T) {
	const (
		allowed = unix.SECCOMP_RET_ALLOW
		pinned  = unix.SECCOMP_RET_USER_NOTIF
		refused = unix.SECCOMP_RET_ERRNO
		flags   = unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
		junk    = 7 << 32 // the kernel ignores the upper half of an int
	)
	type arguments = [6]uint64
	cases := []struct {
		call      uint32
		arguments arguments
		want      int
	}{
		{unix.SYS_READ, arguments{unix.SYS_SOCKET}, allowed},
		{unix.SYS_CONNECT, arguments{}, allowed},
		{unix.SYS_SOCKET, arguments{unix.AF_UNIX, unix.SOCK_DGRAM}, allowed},
		{unix.SYS_SOCKET, arguments{unix.AF_NETLINK, unix.SOCK_RAW}, allowed},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_STREAM}, pinned},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_STREAM | flags, unix.IPPROTO_TCP}, pinned},
		{unix.SYS_SOCKET, arguments{unix.AF_INET | junk, unix.SOCK_STREAM | junk, junk}, pinned},
		{unix.SYS_SOCKET, arguments{unix.AF_INET6, unix.SOCK_STREAM}, refused | int(unix.EAFNOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_PACKET, unix.SOCK_RAW}, refused | int(unix.EAFNOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_VSOCK, unix.SOCK_STREAM}, refused | int(unix.EAFNOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_DGRAM | flags}, refused | int(unix.EPROTONOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_TCP}, refused | int(unix.EPROTONOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}, refused | int(unix.EPROTONOSUPPORT)},
		{unix.SYS_SOCKET, arguments{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_SCTP}, refused | int(unix.EPROTONOSUPPORT)},
		{unix.SYS_SOCKETPAIR, arguments{unix.AF_UNIX}, allowed},
		{unix.SYS_SOCKETPAIR, arguments{unix.AF_TIPC}, refused | int(unix.EAFNOSUPPORT)},
		{unix.SYS_SENDTO, arguments{2: unix.MSG_FASTOPEN, 3: unix.MSG_NOSIGNAL}, allowed},
		{unix.SYS_SENDTO, arguments{3: unix.MSG_FASTOPEN | unix.MSG_NOSIGNAL}, refused | int(unix.EOPNOTSUPP)},
		{unix.SYS_SENDMSG, arguments{3: unix.MSG_FASTOPEN}, allowed},
		{unix.SYS_SENDMSG, arguments{2: unix.MSG_FASTOPEN}, refused | int(unix.EOPNOTSUPP)},
		{unix.SYS_SENDMMSG, arguments{2: unix.MSG_FASTOPEN}, allowed},
		{unix.SYS_SENDMMSG, arguments{3: unix.MSG_FASTOPEN}, refused | int(unix.EOPNOTSUPP)},
		{unix.SYS_IO_URING_SETUP, arguments{}, refused | int(unix.ENOSYS)},
		{unix.SYS_SECCOMP, arguments{unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC}, allowed},
		{unix.SYS_SECCOMP, arguments{1: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | 1}, refused | int(unix.EBUSY)},
		{unix.SYS_SOCKET | firstX32Call, arguments{unix.AF_UNIX}, refused | int(unix.ENOSYS)},
	}
	for name, arch := range filterArchs {
		machine, err := bpf.NewVM(socketFilter(arch))
		must(t, err)
		run := func(arch, call uint32, given arguments) uint32 {
			words := []uint32{call, arch, 0, 0}
			for _, argument := range given {
				words = append(words, uint32(argument), uint32(argument>>32))
			}
			data, err := binary.Append(nil, binary.BigEndian, words) // the order in which this machine loads a word
			must(t, err)
			verdict, err := machine.Run(data)
			must(t, err)
			return uint32(verdict)
		}
		for _, c := range cases {
			if got := run(arch, c.call, c.arguments); got != uint32(c.want) {
				t.Errorf("%s: call %d with %v: got %#x, want %#x", name, c.call, c.arguments, got, c.want)
			}
		}
		for _, other := range []uint32{unix.AUDIT_ARCH_I386, unix.AUDIT_ARCH_ARM} {
			if got := run(other, unix.SYS_READ, arguments{}); got != unix.SECCOMP_RET_KILL_PROCESS {
				t.Errorf("%s: a call of %#x got %#x", name, other, got)
			}
		}
	}
}

// An ioctl's number holds the size of its argument.
func TestNotificationsHaveTheKernelsSizes(t *testing.T) {
	for request, size := range map[uintptr]uintptr{
		unix.SECCOMP_IOCTL_NOTIF_RECV:  unsafe.Sizeof(notification{}),
		unix.SECCOMP_IOCTL_NOTIF_SEND:  unsafe.Sizeof(failureResponse{}),
		unix.SECCOMP_IOCTL_NOTIF_ADDFD: unsafe.Sizeof(descriptorResponse{}),
	} {
		if want := request >> 16 & 0xfff; size != want {
			t.Errorf("%#x: got %d, want %d", request, size, want)
		}
	}
}

func describeSockets(string) error {
	for _, flags := range []int{0, unix.SOCK_NONBLOCK, unix.SOCK_CLOEXEC, 1 << 30} {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|flags, 0)
		if err != nil {
			fmt.Println(err)
			continue
		}
		status, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		descriptor, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		var stat unix.Stat_t
		_ = unix.Fstat(fd, &stat)
		fmt.Println(status, descriptor, int(stat.Uid) == os.Getuid())
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{}); err != nil {
		return err
	}
	_, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	return err
}

func TestPinnedSocketIsLikeAnOrdinaryOne(t *testing.T) {
	closed := closedSandbox(t, byPin)
	open := sandbox(t, Options{Isolate: true})
	got := outputOf(t, closed, play(t, closed, "sockets", ""))
	want := outputOf(t, open, play(t, open, "sockets", ""))
	if got != want || !strings.Contains(got, "too many open files") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func printRetries(string) error {
	retries, err := unix.GetsockoptInt(tcp(), unix.IPPROTO_TCP, unix.TCP_SYNCNT)
	fmt.Println(retries)
	return err
}

func TestPinnedSocketSoonGivesUpConnecting(t *testing.T) {
	s := closedSandbox(t, byPin)
	if got := outputOf(t, s, play(t, s, "retries", "")); got != "2\n" {
		t.Errorf("it tries again %s times", got)
	}
}

func TestPinHoldsWithoutItsSupervisor(t *testing.T) {
	if err := pinObstacle(); err != nil {
		t.Skip(err)
	}
	_, err := onSpareThread(func() (int, error) {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return 0, err
		}
		listener, err := installFilter()
		if err != nil {
			return 0, err
		}
		unix.Close(listener)
		if _, err := installFilter(); err == nil {
			return 0, errors.New("the thread has a listener of its own")
		}
		if _, _, errno := unix.Syscall(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, 0); errno != unix.ENOSYS {
			return 0, fmt.Errorf("socket gave %w", errno)
		}
		return 0, nil
	})
	must(t, err)
}
