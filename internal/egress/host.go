package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Host is a place that a command connects to, or a pattern of such places.
type Host struct {
	Name string // a name in small letters, or an IP address
	Port uint16 // 0 stands for both of the web's ports
}

const (
	httpPort    = 80
	httpsPort   = 443
	longestName = 253
)

var (
	validName = lazy.Regexp(`^([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_][a-z0-9_-]{0,62}$`)
	// Some resolvers read a name such as 0x7f.1 as an address.
	endsInNumber = lazy.Regexp(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	plainInYAML  = lazy.Regexp(`^[a-z][\w-]*\.[\w.-]+$`)
	webAddress   = lazy.Regexp(`(?i)\bhttps?://(?:[^\s/@,|"'<>]*@)?(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?`)
)

// newHost checks a name and a port, which may be empty, and gives them in one spelling.
func newHost(name, port string) (Host, error) {
	host := Host{Name: strings.TrimSuffix(strings.ToLower(name), ".")}
	address, err := netip.ParseAddr(name)
	switch {
	case err == nil && address.Zone() == "":
		host.Name = address.Unmap().String()
	case len(host.Name) > longestName || !validName().MatchString(host.Name) || endsInNumber().MatchString(host.Name):
		return Host{}, errors.New("write a host's name in ASCII, like example.com or \"example.com:8443\"")
	}
	if port == "" {
		return host, nil
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return Host{}, errors.New("write a port from 1 to 65535")
	}
	host.Port = uint16(number)
	return host, nil
}

// ParseEntry reads an entry of allow_hosts. Its error says what to write instead.
func ParseEntry(entry string) (Host, error) {
	if inAddress := HostsIn(entry); len(inAddress) > 0 {
		return Host{}, fmt.Errorf("write only its host: %s", inAddress[0].inYAML())
	}
	if strings.Contains(entry, "/") {
		return Host{}, errors.New("write one host, with no path, scheme or range of addresses")
	}
	name, port, err := net.SplitHostPort(entry)
	if err != nil || port == "" {
		name = strings.TrimSuffix(strings.TrimPrefix(entry, "["), "]")
		port = ""
	}
	domain, isWildcard := strings.CutPrefix(name, "*.")
	if strings.Contains(domain, "*") || isWildcard && !strings.Contains(domain, ".") {
		const advice = `write a star only before a domain, like "*.example.com"; network: open allows every host`
		return Host{}, errors.New(advice)
	}
	host, err := newHost(domain, port)
	switch {
	case err != nil:
		return Host{}, err
	case isWildcard && (host.isAddress() || host.IsLoopback()):
		return Host{}, errors.New("write an address without a star")
	case isWildcard:
		host.Name = "*." + host.Name
	case host.Name == "0.0.0.0" || host.Name == "::":
		return Host{}, errors.New(`write the address that clients connect to, like "127.0.0.1:5432"`)
	case host.IsLoopback() && host.Port == 0:
		return Host{}, fmt.Errorf("add the port of the one service, like %q", net.JoinHostPort(host.Name, "5432"))
	}
	return host, nil
}

// ParseEntries reads a list that has been checked already.
func ParseEntries(entries []string) (hosts []Host) {
	for _, entry := range entries {
		if host, err := ParseEntry(entry); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// HostsIn gives the hosts of the web addresses in a text.
func HostsIn(text string) (hosts []Host) {
	for _, found := range webAddress().FindAllString(text, -1) {
		scheme, rest, _ := strings.Cut(strings.ToLower(found), "://")
		withoutUser := rest[strings.LastIndex(rest, "@")+1:]
		if host, err := hostOf(&url.URL{Scheme: scheme, Host: withoutUser}); err == nil {
			hosts = Union(hosts, []Host{host.asEntry()})
		}
	}
	return hosts
}

// hostOf gives a host with its port.
func hostOf(address *url.URL) (Host, error) {
	host, err := newHost(address.Hostname(), address.Port())
	switch {
	case host.Port != 0:
	case address.Scheme == "http":
		host.Port = httpPort
	default:
		host.Port = httpsPort
	}
	return host, err
}

// Union gives each host of the lists once, in order.
func Union(lists ...[]Host) (all []Host) {
	for _, host := range slices.Concat(lists...) {
		if !slices.Contains(all, host) {
			all = append(all, host)
		}
	}
	return all
}

// String gives the host as allow_hosts lists it.
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}

func (h Host) inYAML() string {
	if plainInYAML().MatchString(h.String()) {
		return h.String()
	}
	return strconv.Quote(h.String())
}

// AllowLine gives the config's line that keeps the listed hosts, and allows more.
func AllowLine(listed, more []Host) string {
	var entries []string
	for _, host := range Union(listed, more) {
		entries = append(entries, host.inYAML())
	}
	return "allow_hosts: [" + strings.Join(entries, ", ") + "]"
}

// Join names hosts in a sentence.
func Join(hosts []Host) string {
	var names []string
	for _, host := range hosts {
		names = append(names, host.String())
	}
	return strings.Join(names, ", ")
}

// asEntry leaves out a port that goes without saying.
func (h Host) asEntry() Host {
	if h.isOnWebPort() && !h.IsLoopback() {
		h.Port = 0
	}
	return h
}

func (h Host) isOnWebPort() bool { return h.Port == 0 || h.Port == httpPort || h.Port == httpsPort }

func (h Host) isAddress() bool {
	_, err := netip.ParseAddr(h.Name)
	return err == nil
}

// IsLoopback reports whether the host is this machine, by its name alone.
func (h Host) IsLoopback() bool {
	address, _ := netip.ParseAddr(h.Name)
	return address.IsLoopback() || h.Name == "localhost" || strings.HasSuffix(h.Name, ".localhost")
}

// IsAmong reports whether one of the entries stands for the host. This machine has several names.
func (h Host) IsAmong(entries []Host) bool {
	return slices.ContainsFunc(entries, func(entry Host) bool {
		return entry.covers(h) || entry.IsLoopback() && h.IsLoopback() && entry.Port == h.Port
	})
}

func (h Host) isPattern() bool { return strings.Contains(h.Name, "*") }

// covers reports whether an entry stands for a host. "*." at its start stands for any labels.
// Elsewhere, as in the catalogue's entries, a pattern stays within its label.
func (h Host) covers(asked Host) bool {
	samePort := h.Port == asked.Port || h.Port == 0 && asked.isOnWebPort()
	if !samePort || !h.isPattern() {
		return samePort && h.Name == asked.Name
	}
	if strings.HasPrefix(h.Name, "*.") {
		return strings.HasSuffix(asked.Name, h.Name[1:])
	}
	matched, _ := path.Match(strings.ReplaceAll(h.Name, ".", "/"), strings.ReplaceAll(asked.Name, ".", "/"))
	return matched
}

// Loopback gives the addresses of the hosts that are on this machine. Commands connect to those without the proxy.
func Loopback(hosts []Host) (addresses []netip.AddrPort) {
	for _, host := range hosts {
		if !host.IsLoopback() {
			continue
		}
		address, err := netip.ParseAddr(host.Name)
		if err != nil {
			address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		if found := netip.AddrPortFrom(address, host.Port); !slices.Contains(addresses, found) {
			addresses = append(addresses, found)
		}
	}
	return addresses
}
