package proc

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// The lab is two new network namespaces and one link between them. The near one stands for the machine, and the
// far one for the Internet. Neither has a link to the namespace in which the tests were started.
var (
	loopback      = netip.MustParseAddr("127.0.0.1")
	nearIPv4      = netip.MustParseAddr("192.0.2.1")
	farIPv4       = netip.MustParseAddr("192.0.2.2")
	nearIPv6      = netip.MustParseAddr("2001:db8::1")
	farIPv6       = netip.MustParseAddr("2001:db8::2")
	nearLinkLocal = netip.MustParseAddr("fe80::1")
	farLinkLocal  = netip.MustParseAddr("fe80::2")

	meterAddress = netip.AddrPortFrom(loopback, 4000)
	otherService = netip.AddrPortFrom(loopback, 4001)
	stubResolver = netip.MustParseAddrPort("127.0.0.53:53")
)

const (
	nearLink, farLink = "near", "far"
	publicPort        = 4002
	firstMarkerPort   = 6000
	patience          = 20 * time.Second

	// labVariable holds the user's ids and the namespace of the process that started the lab.
	labVariable = "LOOPBEAT_TEST_LAB"
)

// An ordinary user's ids must be mapped before Init closes the process's files under /proc.
func init() {
	ids := strings.Fields(os.Getenv(labVariable))
	if len(ids) == 0 {
		return
	}
	runtime.LockOSThread()
	if ids[0] != "0" {
		if err := keepIdentity(ids[0], ids[1]); err != nil {
			panic(err)
		}
	}
}

func networkID() string {
	id, _ := os.Readlink("/proc/thread-self/ns/net")
	return id
}

// inOwnNetwork runs the calling test again in a new network namespace, and is true only there.
func inOwnNetwork(t *testing.T) bool {
	if started := strings.Fields(os.Getenv(labVariable)); len(started) > 0 {
		if len(started) != 3 || started[2] == networkID() {
			t.Fatalf("this is not a new network namespace; unset %s", labVariable)
		}
		return true
	}
	if err := namespaceObstacle(); err != nil {
		t.Skipf("needs a network namespace: %v", err)
	}
	t.Parallel()
	name := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.timeout=3m", "-test.run="+name, "-image="+*image)
	cmd.Env = []string{testPath, fmt.Sprintf("%s=%d %d %s", labVariable, os.Geteuid(), os.Getegid(), networkID())}
	if *image != "" { // podman has its settings there
		cmd.Env = append(cmd.Env, os.Environ()...)
	}
	cmd.SysProcAttr = keeperCommand(nil).SysProcAttr
	cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, unix.CAP_NET_RAW)
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()):
		t.Skipf("%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()):
		t.Errorf("%v\n%s", err, out)
	default:
		t.Logf("%s", out)
	}
	return false
}

type lab struct {
	*testing.T
	device int         // the index of the near link
	socket string      // the path of a Unix socket
	inFar  chan func() // is run by a thread in the far namespace

	mu      sync.Mutex
	arrived map[uint16]int // packets at the far end, by port; 0 for those without one
	markers uint16
}

func newLab(t *testing.T) *lab {
	if links, err := net.Interfaces(); err != nil || len(links) == 0 || links[0].Flags&net.FlagUp != 0 {
		t.Fatalf("this network namespace is in use: %v, %v", links, err)
	}
	l := &lab{T: t, inFar: make(chan func()), arrived: map[uint16]int{}}
	go func() {
		runtime.LockOSThread() // never the first thread, whose namespace /proc/self shows: init holds that
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			panic(err)
		}
		for f := range l.inFar {
			f()
		}
	}()
	must(t, l.far(func() error {
		return netlink.LinkAdd(&netlink.Veth{
			LinkAttrs: netlink.LinkAttrs{Name: farLink, TxQLen: -1}, PeerTxQLen: -1,
			PeerName: nearLink, PeerNamespace: netlink.NsPid(os.Getpid()),
		})
	}))
	must(t, l.far(l.prepareFar))
	l.prepareNear()
	l.flush()
	return l
}

func (l *lab) far(f func() error) error {
	done := make(chan error)
	l.inFar <- func() { done <- f() }
	return <-done
}

func raiseLink(name string, addresses ...netip.Addr) (index int, err error) {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return 0, err
	}
	for _, address := range addresses {
		const hostBits = 8
		prefix := &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(address.BitLen()-hostBits, address.BitLen())}
		if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: prefix, Flags: unix.IFA_F_NODAD}); err != nil {
			return 0, fmt.Errorf("add %s: %w", address, err)
		}
	}
	return link.Attrs().Index, netlink.LinkSetUp(link)
}

func (l *lab) prepareFar() error {
	if err := raiseLoopback(); err != nil { // Go looks there to see whether it can listen on IPv6
		return err
	}
	if _, err := raiseLink(farLink, farIPv4, farIPv6, farLinkLocal); err != nil {
		return err
	}
	for i := range attempts {
		listener, err := net.Listen("tcp", fmt.Sprint("[::]:", farPort(i)))
		if err != nil {
			return err
		}
		go answer(listener, agree)
	}
	everyProtocol := binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, unix.ETH_P_ALL))
	tap, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, int(everyProtocol))
	if err != nil {
		return err
	}
	go l.count(tap)
	return nil
}

// prepareNear forwards packets, as a machine with Docker does.
func (l *lab) prepareNear() {
	var err error
	must(l, raiseLoopback())
	l.device, err = raiseLink(nearLink, nearIPv4, nearIPv6, nearLinkLocal)
	must(l, err)
	must(l, netlink.RouteAdd(&netlink.Route{LinkIndex: l.device, Gw: farIPv4.AsSlice()}))
	must(l, os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))

	listen := func(network, address string, reply func(string) string) {
		listener, err := net.Listen(network, address)
		must(l, err)
		go answer(listener, reply)
	}
	listen("tcp", meterAddress.String(), l.callBack)
	listen("tcp", otherService.String(), agree)
	listen("tcp", stubResolver.String(), agree)
	listen("tcp", fmt.Sprint(":", publicPort), agree)
	l.socket = openDir(l, sharedTemp) + "/outside.sock"
	listen("unix", l.socket, agree)
	must(l, os.Chmod(l.socket, 0o777))
}

// callBack connects from the far namespace to a port of the near one, if the line names a port.
func (l *lab) callBack(line string) string {
	port, err := strconv.Atoi(line)
	if err != nil {
		return "ok"
	}
	err = l.far(func() error {
		conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(nearIPv4, uint16(port)).String(), patience)
		if err == nil {
			conn.Close()
		}
		return err
	})
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func (l *lab) count(tap int) {
	packet := make([]byte, 1<<16)
	for {
		n, from, err := unix.Recvfrom(tap, packet, 0)
		if err != nil || from.(*unix.SockaddrLinklayer).Pkttype == unix.PACKET_OUTGOING {
			continue
		}
		if port, counts := destination(packet[:n]); counts {
			l.mu.Lock()
			l.arrived[port]++
			l.mu.Unlock()
		}
	}
}

// destination gives a packet's port. It does not count what the near kernel sends by itself:
// ARP, ICMPv6 about neighbours and groups, and the reset that refuses a caller.
func destination(packet []byte) (port uint16, counts bool) {
	const flagsOffset, resetFlag = 13, 4
	var protocol byte
	var body []byte
	switch packet[0] >> 4 {
	case 4:
		protocol = packet[9]
		body = packet[4*(packet[0]&0xf):]
	case 6:
		protocol = packet[6]
		body = packet[40:]
	default:
		return 0, false
	}
	switch protocol {
	case unix.IPPROTO_TCP:
		return binary.BigEndian.Uint16(body[2:]), body[flagsOffset]&resetFlag == 0
	case unix.IPPROTO_UDP:
		return binary.BigEndian.Uint16(body[2:]), true
	}
	return 0, protocol != unix.IPPROTO_ICMPV6 && protocol != unix.IPPROTO_HOPOPTS
}

// flush sends a marker along each route until it has been counted. That shows that the route and the count work,
// and that what was sent before has been counted too. It gives the counts without the markers.
func (l *lab) flush() map[uint16]int {
	for _, address := range []netip.Addr{farIPv4, farIPv6, farLinkLocal.WithZone(strconv.Itoa(l.device))} {
		port := firstMarkerPort + l.markers
		l.markers++
		eventually(l.T, "a marker reaches "+address.String(), func() bool {
			if conn, err := net.Dial("udp", netip.AddrPortFrom(address, port).String()); err == nil {
				_, _ = conn.Write(payload)
				conn.Close()
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			return l.arrived[port] > 0
		})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := map[uint16]int{}
	for port, count := range l.arrived {
		if port < firstMarkerPort || port >= firstMarkerPort+l.markers {
			counts[port] = count
		}
	}
	return counts
}

// run starts a program without the capabilities that an ordinary user has in the lab.
func (l *lab) run(cmd *exec.Cmd) []byte {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	must(l, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
	cmd.Dir = "/"
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		l.Fatalf("%v\n%s", err, out)
	}
	return out
}

func asOrdinaryUser() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
}

func agree(string) string { return "ok" }

// answer replies to one line on each connection.
func answer(listener net.Listener, reply func(line string) string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			line, _ := bufio.NewReader(conn).ReadString('\n')
			_, _ = io.WriteString(conn, reply(strings.TrimSpace(line)))
		}()
	}
}

func addressOf(listener net.Listener) netip.AddrPort {
	return listener.Addr().(*net.TCPAddr).AddrPort()
}
