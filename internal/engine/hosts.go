package engine

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
)

var addressVariable = lazy.Regexp(`^(\w+_(BASE_URL|API_BASE|ENDPOINT)|OLLAMA_HOST)$`)

// loan gives the hosts that only the agent may reach: its provider, where it does not go through the meter,
// and those whose addresses it is given in a variable.
func (inv *invocation) loan() (loan egress.Loan) {
	for _, entry := range inv.env {
		name, _, _ := strings.Cut(entry, "=")
		if addressVariable().MatchString(name) {
			loan.Named = egress.Union(loan.Named, egress.HostsIn(proc.Getenv(inv.env, name)))
		}
	}
	if inv.login == nil {
		return loan
	}
	if url := inv.environ.get(inv.login.address); url != "" {
		loan.Named = append(loan.Named, egress.HostsIn(url)...)
	}
	for _, name := range catalog.ServiceHosts(cmp.Or(inv.login.service, inv.provider)) {
		loan.Known = append(loan.Known, egress.Host{Name: name})
	}
	return loan
}

// onLoopback gives what the agent needs of this machine: the meter, the relays, and a provider that runs here.
func (inv *invocation) onLoopback(loan egress.Loan) []netip.AddrPort {
	addresses := allMeterVariables(inv.session)
	for _, c := range inv.connectors {
		addresses = append(addresses, c.url)
	}
	return egress.Loopback(slices.Concat(egress.HostsIn(strings.Join(addresses, " ")), loan.Named))
}
