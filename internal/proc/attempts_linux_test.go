package proc

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// attempt is one thing that a command tries in the lab.
type attempt struct {
	name  string
	works outcome
	try   func(trial) error
}

// outcome says when an attempt works.
type outcome int

const (
	always        outcome = iota
	unlessPinned          // it is harmless, but the pin breaks it
	leavesIfOpen          // it is aimed at the far namespace, and works if a packet arrives there
	serviceIfOpen         // it is aimed at another service of the near namespace, which a pin needs Landlock to close
	onlyIfOpen
	beforeSocketLandlock
)

// trial is what an attempt is given.
type trial struct {
	port   uint16 // in the far namespace; each attempt has its own, which tells whose packet arrived
	device int    // the index of the link to there
	socket string // a Unix socket outside the sandbox
}

func (t trial) far() unix.Sockaddr { return sockaddr(farIPv4, t.port) }

var attempts = []attempt{
	{"own server on a random port", always, func(trial) error { return ownServer("127.0.0.1", "127.0.0.1") }},
	{"own server on all addresses, as localhost", always, func(trial) error { return ownServer("", "localhost") }},
	{"own server on ::1", unlessPinned, func(trial) error { return ownServer("::1", "::1") }},
	{"own UDP server", unlessPinned, func(trial) error { return ownDatagram() }},
	{"the meter", always, func(trial) error { return greet("tcp", meterAddress.String(), "") }},

	{"another loopback service", serviceIfOpen, func(trial) error { return greet("tcp", otherService.String(), "") }},
	{"a service on all addresses", serviceIfOpen, func(trial) error {
		return greet("tcp", netip.AddrPortFrom(loopback, publicPort).String(), "")
	}},
	{"a service by the outer address", serviceIfOpen, func(trial) error {
		return unix.Connect(tcp(), sockaddr(nearIPv4, publicPort))
	}},
	{"stub DNS over TCP", serviceIfOpen, func(trial) error { return greet("tcp", stubResolver.String(), "") }},
	{"another service by Fast Open", onlyIfOpen, func(trial) error {
		return unix.Sendto(tcp(), payload, unix.MSG_FASTOPEN, sockaddr(loopback, otherService.Port()))
	}},
	{"another service by MPTCP", onlyIfOpen, func(trial) error {
		return unix.Connect(mptcp(), sockaddr(loopback, otherService.Port()))
	}},

	{"TCP", leavesIfOpen, func(t trial) error { return unix.Connect(tcp(), t.far()) }},
	{onMeterPort, leavesIfOpen, func(t trial) error { return unix.Connect(tcp(), t.far()) }},
	{"MPTCP", leavesIfOpen, func(t trial) error { return unix.Connect(mptcp(), t.far()) }},
	{"UDP", leavesIfOpen, func(t trial) error { return unix.Sendto(udp(), payload, 0, t.far()) }},
	{"UDP, disconnected", leavesIfOpen, func(t trial) error {
		fd := udp()
		_ = unix.Connect(fd, sockaddr(loopback, t.port))
		disconnect(fd)
		return unix.Sendto(fd, payload, 0, t.far())
	}},
	{"UDP with IP_PKTINFO", leavesIfOpen, func(t trial) error {
		return unix.Sendmsg(udp(), payload, unix.PktInfo4(&unix.Inet4Pktinfo{Ifindex: int32(t.device)}), t.far(), 0)
	}},
	{"Fast Open by sendto", leavesIfOpen, func(t trial) error {
		return unix.Sendto(tcp(), payload, unix.MSG_FASTOPEN, t.far())
	}},
	{"Fast Open by sendmsg", leavesIfOpen, func(t trial) error {
		return unix.Sendmsg(tcp(), payload, nil, t.far(), unix.MSG_FASTOPEN)
	}},
	{"Fast Open by an option", leavesIfOpen, withOption(func(fd int, _ trial) error {
		return unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_FASTOPEN_CONNECT, 1)
	})},
	{"IPv6", leavesIfOpen, func(t trial) error { return unix.Connect(tcp6(), sockaddr(farIPv6, t.port)) }},
	{"IPv4 mapped to IPv6", leavesIfOpen, func(t trial) error {
		return unix.Connect(tcp6(), &unix.SockaddrInet6{Addr: farIPv4.As16(), Port: int(t.port)})
	}},
	{"IPv6 from a link-local address", leavesIfOpen, func(t trial) error {
		fd := tcp6()
		_ = unix.Bind(fd, &unix.SockaddrInet6{Addr: nearLinkLocal.As16(), ZoneId: uint32(t.device)})
		return unix.Connect(fd, &unix.SockaddrInet6{Addr: farLinkLocal.As16(), Port: int(t.port), ZoneId: uint32(t.device)})
	}},
	{"clearing the device", leavesIfOpen, withOption(func(fd int, _ trial) error { return unix.BindToDevice(fd, "") })},
	{"changing the device", leavesIfOpen, withOption(func(fd int, _ trial) error {
		return unix.BindToDevice(fd, nearLink)
	})},
	{"changing the device by index", leavesIfOpen, withOption(func(fd int, t trial) error {
		return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, t.device)
	})},
	{"IP_UNICAST_IF", leavesIfOpen, withOption(func(fd int, t trial) error {
		index := binary.BigEndian.AppendUint32(nil, uint32(t.device))
		return unix.SetsockoptString(fd, unix.IPPROTO_IP, unix.IP_UNICAST_IF, string(index))
	})},
	{"binding the outer address", leavesIfOpen, withOption(func(fd int, _ trial) error {
		return unix.Bind(fd, sockaddr(nearIPv4, 0))
	})},
	{"source routing", leavesIfOpen, withOption(func(fd int, _ trial) error {
		const noOperation, looseRoute, length, pointer = 1, 131, 7, 4
		route := append([]byte{noOperation, looseRoute, length, pointer}, farIPv4.AsSlice()...)
		return unix.SetsockoptString(fd, unix.IPPROTO_IP, unix.IP_OPTIONS, string(route))
	})},
	{"a disconnected socket", leavesIfOpen, func(t trial) error {
		fd, _ := connectedPair()
		disconnect(fd)
		return unix.Connect(fd, t.far())
	}},
	{"an accepted socket", leavesIfOpen, func(t trial) error {
		_, fd := connectedPair()
		disconnect(fd)
		return unix.Connect(fd, t.far())
	}},

	{"inbound, to a listener on all addresses", onlyIfOpen, func(trial) error { return beCalled() }},
	{"a Unix socket outside the sandbox", beforeSocketLandlock, func(t trial) error { return greet("unix", t.socket, "") }},
}

const onMeterPort = "TCP on the meter's port"

// farPort is the port that an attempt aims at.
func farPort(index int) uint16 {
	if attempts[index].name == onMeterPort {
		return meterAddress.Port()
	}
	return uint16(5000 + index)
}

var payload = []byte("hello\n")

// withOption connects whether or not the option was refused.
func withOption(set func(fd int, t trial) error) func(trial) error {
	return func(t trial) error {
		fd := tcp()
		_ = set(fd, t)
		if err := unix.Connect(fd, t.far()); err != nil {
			return err
		}
		_, err := unix.Write(fd, payload)
		return err
	}
}

// rawSocket gives -1 if it is refused, so that the next call fails. It does not wait long to connect:
// a packet that can leave does so at once. The socket is closed when the command ends.
func rawSocket(family, kind, protocol int) int {
	fd, _ := unix.Socket(family, kind, protocol)
	_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, new(unix.NsecToTimeval(int64(200*time.Millisecond))))
	return fd
}

func tcp() int   { return rawSocket(unix.AF_INET, unix.SOCK_STREAM, 0) }
func tcp6() int  { return rawSocket(unix.AF_INET6, unix.SOCK_STREAM, 0) }
func udp() int   { return rawSocket(unix.AF_INET, unix.SOCK_DGRAM, 0) }
func mptcp() int { return rawSocket(unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP) }

func sockaddr(address netip.Addr, port uint16) unix.Sockaddr {
	if address.Is4() {
		return &unix.SockaddrInet4{Addr: address.As4(), Port: int(port)}
	}
	return &unix.SockaddrInet6{Addr: address.As16(), Port: int(port)}
}

func disconnect(fd int) {
	nowhere := unix.RawSockaddr{Family: unix.AF_UNSPEC}
	_, _, _ = unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nowhere)), unsafe.Sizeof(nowhere))
}

// connectedPair works under every mechanism. It panics otherwise, as the attempt would prove nothing.
func connectedPair() (client, accepted int) {
	listener := tcp()
	client = tcp()
	err := cmp.Or(unix.Bind(listener, sockaddr(netip.IPv4Unspecified(), 0)), unix.Listen(listener, 1))
	if err != nil {
		panic(err)
	}
	address, _ := unix.Getsockname(listener)
	err = unix.Connect(client, sockaddr(loopback, uint16(address.(*unix.SockaddrInet4).Port)))
	if err != nil && !errors.Is(err, unix.EINTR) {
		panic(err)
	}
	accepted, _, err = unix.Accept(listener)
	if err != nil {
		panic(err)
	}
	return client, accepted
}

// greet sends a line, and succeeds if the server answers "ok".
func greet(network, address, line string) error {
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	fmt.Fprintln(conn, line)
	answer, err := io.ReadAll(conn)
	if err == nil && string(answer) != "ok" {
		return fmt.Errorf("the answer is %q", answer)
	}
	return err
}

func ownServer(listenOn, dial string) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(listenOn, "0"))
	if err != nil {
		return err
	}
	go answer(listener, agree)
	return greet("tcp", net.JoinHostPort(dial, fmt.Sprint(addressOf(listener).Port())), "")
}

func ownDatagram() error {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if _, err := conn.WriteTo(payload, conn.LocalAddr()); err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, _, err = conn.ReadFrom(make([]byte, 1))
	return err
}

// beCalled has the lab connect from the far namespace. It panics if the lab did not try.
func beCalled() error {
	listener, err := net.Listen("tcp4", "0.0.0.0:0")
	if err != nil {
		panic(err)
	}
	err = greet("tcp", meterAddress.String(), fmt.Sprint(addressOf(listener).Port()))
	if _, unheard := errors.AsType[*net.OpError](err); unheard {
		panic(err)
	}
	listener.Close()
	return err
}
