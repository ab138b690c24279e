package egress

import (
	"net/netip"
	"slices"
)

// Rules say which hosts a sandbox may connect to. How a host came to be allowed limits where its name may lead.
type Rules struct {
	Listed []Host // in allow_hosts: to any address, but a wildcard only to public ones
	Named  []Host // by the machine's own variables: also to private and loopback addresses
	Known  []Host // from the baseline, the project's files or the catalogue: only to public addresses

	// Learning counts every name as known. It is for the baseline, which no agent has been near.
	Learning bool
}

// zone is a kind of address. Leave to connect to one includes those before it.
type zone int

const (
	nowhere zone = iota
	public
	private   // or loopback
	linkLocal // where clouds hand out credentials
)

// reach gives the furthest zone to which a host may lead. It goes by the name alone.
func (r Rules) reach(asked Host) zone {
	covers := func(entry Host) bool { return entry.covers(asked) }
	namesExactly := func(entry Host) bool { return !entry.isPattern() && entry.covers(asked) }
	switch {
	case slices.ContainsFunc(r.Listed, namesExactly):
		return linkLocal
	case slices.ContainsFunc(r.Named, namesExactly):
		address, err := netip.ParseAddr(asked.Name)
		if err == nil && zoneOf(address) > private {
			return nowhere
		}
		return private
	case asked.isAddress() || asked.IsLoopback():
		return nowhere
	case r.Learning || slices.ContainsFunc(r.Listed, covers) || slices.ContainsFunc(r.Known, covers):
		return public
	}
	return nowhere
}

// permitted gives those of a host's addresses that may be connected to.
func (r Rules) permitted(asked Host, addresses []netip.Addr) (kept []netip.Addr) {
	reach := r.reach(asked)
	for _, address := range addresses {
		byAddress := Host{Name: address.Unmap().String(), Port: asked.Port}
		if zoneOf(address) <= max(reach, r.reach(byAddress)) {
			kept = append(kept, address)
		}
	}
	return kept
}

func zoneOf(address netip.Addr) zone {
	address = address.Unmap().WithZone("")
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			return netip.MustParsePrefix(prefix).Contains(address)
		})
	}
	switch {
	case within("64:ff9b::/96"): // NAT64 carries an IPv4 address in the last four bytes.
		return zoneOf(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	// Azure, Alibaba and AWS each have a service for their machines outside the link-local ranges.
	case address.IsLinkLocalUnicast() || within("168.63.129.16/32", "100.100.100.200/32", "fd00:ec2::/32"):
		return linkLocal
	case address.IsPrivate() || !address.IsGlobalUnicast():
		return private
	// These are not routed on the internet either, or wrap an IPv4 address.
	case within("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4"),
		within("::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10"):
		return private
	}
	return public
}
