package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/lazy"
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
	who, line := l.unseenRefusal(found, ran)
	switch {
	case slices.ContainsFunc(refused, isMentioned):
		found.Code = "refused_host"
		found.Fix = "The closed network refused a host whose address is private, or that has no name. List it:"
		found.Config = egress.AllowLine(l.Loop.ListedHosts(), refused)
	case found.Code == "refused_connection":
		found.Fix = who + " needs " + line + ". Otherwise, have each workspace start it:"
	case line != "":
		found.Code = "no_network"
		found.Fix = who + " needs:"
		found.Config = line
	case found.Code == "red_on_base":
		found.Fix = "If a test mocks HTTP, see whether network: open mends it, which has no proxy. " + found.Fix
	}
	return found
}

// How programs fail where sockets are pinned: at a closed port, and for want of UDP or IPv6.
var (
	deniedPort = lazy.Regexp(`(?im)^.*(?:connect EACCES \d|dial tcp .*permission denied|denied - connect).*$`)
	noSocket   = lazy.Regexp(`(?i)EAFNOSUPPORT|EPROTONOSUPPORT|(?:address family|protocol) not supported` +
		`|Could not determine a usable \w+ IP`) // Gradle's words
)

// unseenRefusal guesses how a closed network stopped a command that never asked the proxy. It gives the start of a
// sentence that says who was stopped, and the config's line that they need. Both are "" if nothing suggests that.
func (l Loop) unseenRefusal(found Finding, ran verify.Run) (who, line string) {
	const watch = "network: watch"
	denied := deniedPort().FindString(ran.Output)
	switch {
	case found.Code == "refused_connection" || denied != "":
		clues := strings.Join([]string{denied, refused().FindString(ran.Output), ran.Output, ran.Command}, "\n")
		number := cmp.Or(firstGroup(port(), clues), "PORT")
		line = listLine("allow_hosts", l.Loop.AllowHosts, "127.0.0.1:"+number)
		return "The network is closed, so a server that already runs on this machine", line
	case noSocket().MatchString(ran.Output):
		return "The network is closed, so where sockets are pinned, a program that uses UDP or IPv6", watch
	case found.Code == "no_network":
		return "The network is closed, so a program that ignores HTTPS_PROXY", watch
	}
	return "", ""
}

// UnseenRefusals is for a beat, which names the hosts that the proxy refused. It tells of the other ways in which a
// closed network may have made the baseline red, each with the line that would allow it.
func (l Loop) UnseenRefusals(baseline workspace.Baseline) (notices []string) {
	if l.Loop.Network != config.ClosedNetwork {
		return nil
	}
	kind := checkStep
	if len(workspace.NotPassed(baseline.Services)) > 0 {
		kind = serviceStep
	}
	for _, ran := range baseline.Red() {
		if who, line := l.unseenRefusal(l.diagnose(kind, ran, false), ran); line != "" {
			notices = append(notices, fmt.Sprintf("%q fails on the base. %s needs `%s`.", ran.Name, who, line))
		}
	}
	return notices
}
