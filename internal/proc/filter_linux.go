package proc

import (
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// filterArchs are the processors that socketFilter is right for: they are little-endian, and have no socketcall.
var filterArchs = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// Offsets in struct seccomp_data.
const (
	callOffset      = 0
	archOffset      = 4
	argumentsOffset = 16
)

const (
	firstX32Call   = 0x40000000
	socketTypeMask = 0xf // the rest of the argument is flags
)

// socketFilter is the seccomp filter of a pinned command. It hands each request for an IPv4 TCP socket to
// the supervisor, and refuses every other way to a network.
func socketFilter(arch uint32) []bpf.Instruction {
	allow := verdict(unix.SECCOMP_RET_ALLOW)
	pin := verdict(unix.SECCOMP_RET_USER_NOTIF)
	// Fast Open connects with no call of connect, which is where Landlock looks.
	refuseFastOpen := func(flags uint32) steps {
		return slices.Concat(argument(flags), when(bpf.JumpBitsSet, unix.MSG_FASTOPEN, refuse(unix.EOPNOTSUPP)), allow)
	}
	socket := slices.Concat(
		argument(0),
		is(unix.AF_UNIX, allow),
		is(unix.AF_NETLINK, allow),
		// An IPv6 socket loses its pin when it is bound to a link-local address.
		when(bpf.JumpNotEqual, unix.AF_INET, refuse(unix.EAFNOSUPPORT)),
		// A UDP socket loses it when it is disconnected, and a message can name another device.
		argument(1),
		steps{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: socketTypeMask}},
		when(bpf.JumpNotEqual, unix.SOCK_STREAM, refuse(unix.EPROTONOSUPPORT)),
		// Landlock's rules for ports do not cover other streams, such as MPTCP.
		argument(2),
		is(0, pin),
		is(unix.IPPROTO_TCP, pin),
		refuse(unix.EPROTONOSUPPORT),
	)
	return slices.Concat(
		// Other instruction sets number the calls differently.
		load(archOffset),
		when(bpf.JumpNotEqual, arch, verdict(unix.SECCOMP_RET_KILL_PROCESS)),
		load(callOffset),
		when(bpf.JumpGreaterOrEqual, firstX32Call, refuse(unix.ENOSYS)),

		is(unix.SYS_SOCKET, socket),
		is(unix.SYS_SOCKETPAIR, argument(0), is(unix.AF_UNIX, allow), refuse(unix.EAFNOSUPPORT)),
		is(unix.SYS_SENDTO, refuseFastOpen(3)),
		is(unix.SYS_SENDMSG, refuseFastOpen(2)),
		is(unix.SYS_SENDMMSG, refuseFastOpen(3)),
		// A ring makes sockets with no call of socket.
		is(unix.SYS_IO_URING_SETUP, refuse(unix.ENOSYS)),
		// Once the supervisor is gone, a command with a listener of its own could answer its own requests.
		is(unix.SYS_SECCOMP,
			argument(1), when(bpf.JumpBitsSet, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, refuse(unix.EBUSY)), allow),
		allow,
	)
}

type steps = []bpf.Instruction

// when runs a block if the value last loaded passes a test. The block must end in a verdict.
func when(test bpf.JumpTest, value uint32, block ...steps) steps {
	body := slices.Concat(block...)
	return slices.Concat(steps{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(body))}}, body)
}

func is(value uint32, block ...steps) steps { return when(bpf.JumpEqual, value, block...) }

func load(offset uint32) steps { return steps{bpf.LoadAbsolute{Off: offset, Size: 4}} }

// argument loads the lower half, which is all that the kernel reads of an int.
func argument(index uint32) steps { return load(argumentsOffset + 8*index) }

func verdict(action uint32) steps { return steps{bpf.RetConstant{Val: action}} }

func refuse(errno unix.Errno) steps { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
