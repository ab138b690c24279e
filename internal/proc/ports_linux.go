package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	portsFD = reportFD + 1 // where a supervisor finds the ruleset
	dnsPort = 53
)

// pinned is the machine's own loopback, for commands whose sockets are pinned to it. Landlock closes the ports
// that had a listener when the sandbox was made, so the sandbox's own services, which start later, are open.
type pinned struct {
	ports *os.File // the ruleset, or nil where Landlock has no rules for ports
}

// newPinned is slow: Landlock can only allow, and one port at a time.
func newPinned() (network, error) {
	if landlockVersion() < portsLandlock {
		return pinned{}, nil
	}
	closed, err := listeningPorts()
	if err != nil {
		return nil, fmt.Errorf("list the machine's services: %w", err)
	}
	closed[dnsPort] = true
	// Some kernels take every ruleset to forbid moving files between folders, unless it allows that.
	ruleset, err := newRuleset(unix.LandlockRulesetAttr{
		Handled_access_net: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP,
		Handled_access_fs:  unix.LANDLOCK_ACCESS_FS_REFER,
	})
	if err != nil {
		return nil, fmt.Errorf("make Landlock's rules for ports: %w", err)
	}
	allow(ruleset, "/", unix.LANDLOCK_ACCESS_FS_REFER)
	p := pinned{ports: os.NewFile(ruleset, "ports")}
	for port := range math.MaxUint16 + 1 {
		if closed[uint16(port)] {
			continue
		}
		if err := allowPort(ruleset, uint16(port)); err != nil {
			p.close()
			return nil, fmt.Errorf("make Landlock's rules for ports: %w", err)
		}
	}
	return p, nil
}

func (p pinned) open(address netip.AddrPort) error {
	if p.ports == nil {
		return nil
	}
	return allowPort(p.ports.Fd(), address.Port())
}

func (p pinned) limits() networkLimits { return networkLimits{Pin: true, ClosePorts: p.ports != nil} }

func (p pinned) start(files []*os.File) (*os.Process, error) {
	return startAsSupervisor(append(files, p.ports))
}

func (p pinned) close() { p.ports.Close() }

func allowPort(ruleset uintptr, port uint16) error {
	const portRule = 2 // LANDLOCK_RULE_NET_PORT, which x/sys does not define
	rule := struct{ rights, port uint64 }{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, portRule, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// listeningPorts looks at every address, since the loopback device leads to all of the machine's own,
// and at IPv6, whose listeners may take IPv4 too.
func listeningPorts() (map[uint16]bool, error) {
	const address, state, listening = 1, 3, "0A" // of proc_net_tcp
	ipv4, err := os.ReadFile("/proc/net/tcp")
	if err != nil {
		return nil, err
	}
	ipv6, err := os.ReadFile("/proc/net/tcp6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ports := map[uint16]bool{}
	for line := range strings.Lines(string(ipv4) + string(ipv6)) {
		fields := strings.Fields(line)
		if len(fields) <= state || fields[state] != listening {
			continue
		}
		_, hex, _ := strings.Cut(fields[address], ":")
		port, err := strconv.ParseUint(hex, 16, 16)
		if err != nil {
			return nil, err
		}
		ports[uint16(port)] = true
	}
	return ports, nil
}
