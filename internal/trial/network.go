package trial

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
)

// network shows the hosts that a beat would allow, and those that even the baseline is refused.
func (l Loop) network(baseline workspace.Baseline) (findings []Finding) {
	if l.Loop.Network.IsOpen() || len(baseline.Variables) > 0 {
		return nil
	}
	listed := l.Loop.ListedHosts()
	var sources []string
	var named []egress.Host
	add := func(hosts []egress.Host, source string) {
		hosts = egress.Union(named, hosts)[len(named):] // Each is named once, for its first reason.
		named = append(named, hosts...)
		if len(hosts) > 0 {
			sources = append(sources, egress.Join(hosts)+" ("+source+")")
		}
	}
	add(baseline.Hosts.Contacted, "contacted just now")
	add(baseline.Hosts.Registries, "named as a registry")
	add(listed, "in allow_hosts")
	allows := "the closed network allows "
	refuses := "the closed network refused "
	if l.Loop.Network == config.WatchedNetwork {
		allows = "the network is only watched; closed, it would allow "
		refuses = "a closed network would refuse "
	}
	hosts := cmp.Or(strings.Join(sources, "; "), "no host")
	findings = append(findings, Finding{Status: Passed, Code: "hosts", Message: allows + hosts})
	if len(baseline.Refused) > 0 {
		findings = append(findings, Finding{
			Status:  Warning,
			Code:    "refused_host",
			Message: refuses + egress.Join(baseline.Refused),
			Fix:     "An address, or a name that leads to a private one, has to be listed. If the project needs it:",
			Config:  egress.AllowLine(listed, baseline.Refused),
		})
	}
	if l.Loop.Network == config.ClosedNetwork {
		for _, weakness := range proc.NetworkWeaknesses(workspace.Isolates(l.Loop)) {
			findings = append(findings, Finding{Status: Warning, Code: "weak_network", Message: weakness})
		}
	}
	return findings
}

// blameNetwork gives the diagnosis of a failed command anew, where a closed network is the likelier cause.
func (l Loop) blameNetwork(found Finding, ran verify.Run, refused []egress.Host) Finding {
	if l.Loop.Network != config.ClosedNetwork {
		return found
	}
	isMentioned := func(host egress.Host) bool { return strings.Contains(ran.Output+ran.Command, host.Name) }
	switch {
	case slices.ContainsFunc(refused, isMentioned):
		found.Code = "refused_host"
		found.Fix = "The closed network refused a host whose address is private, or that has no name. List it:"
		found.Config = egress.AllowLine(l.Loop.ListedHosts(), refused)
	case found.Code == "no_network":
		found.Fix = "The network is closed, and a program that ignores HTTPS_PROXY reaches no host. " +
			"Have it use that proxy, or only watch the network:"
		found.Config = "network: watch"
	case found.Code == "refused_connection":
		number := cmp.Or(firstGroup(port(), ran.Output), firstGroup(port(), ran.Command), "PORT")
		line := listLine("allow_hosts", l.Loop.AllowHosts, "127.0.0.1:"+number)
		found.Fix = "The network is closed, so a server that already runs on this machine needs " + line + ". " +
			"Otherwise, have each workspace start it:"
	}
	return found
}
