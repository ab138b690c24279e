package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// withRefusedHosts adds to a draft the hosts that this beat has refused, so that they outlast it with the work.
func (d draft) withRefusedHosts(traffic egress.Traffic) draft {
	var all egress.Log // which bounds them
	all.Add(egress.Traffic{Refused: egress.ParseEntries(d.RefusedHosts)})
	all.Add(traffic)
	d.RefusedHosts = nil
	for _, host := range all.Traffic().Refused {
		d.RefusedHosts = append(d.RefusedHosts, host.String())
	}
	return d
}

// hostNotices tells people of a beat's traffic, and of the hosts that earlier beats on the same work were refused.
func hostNotices(loop config.Loop, d draft, traffic egress.Traffic) (notices []string) {
	if loop.Network.IsOpen() {
		return nil
	}
	listed := loop.ListedHosts()
	isListedNow := func(host egress.Host) bool { return slices.Contains(listed, host) }
	earlier := slices.DeleteFunc(egress.ParseEntries(d.RefusedHosts), isListedNow)
	refused := egress.Union(earlier, traffic.Refused)
	verb := "refused"
	if loop.Network == config.WatchedNetwork {
		verb = "would have refused"
		contacted := cmp.Or(inCode(egress.Union(traffic.Allowed, traffic.Refused)), "no host")
		const notice = "The network was watched. After the baseline, commands asked the proxy for %s."
		notices = append(notices, fmt.Sprintf(notice, contacted))
	}
	if len(refused) > 0 {
		const notice = "A closed network %s %s. To allow that, the config needs `%s`."
		notices = append(notices, fmt.Sprintf(notice, verb, inCode(refused), egress.AllowLine(listed, refused)))
	}
	if len(traffic.Misnamed) > 0 {
		const notice = "A connection to %s was cut, since it did not name that host in TLS."
		notices = append(notices, fmt.Sprintf(notice, inCode(traffic.Misnamed)))
	}
	if traffic.More {
		notices = append(notices, "Further hosts are not named: there were too many, or a name held a secret.")
	}
	return notices
}

// inCode keeps names that a command chose from becoming links.
func inCode(hosts []egress.Host) string {
	var names []string
	for _, host := range hosts {
		names = append(names, "`"+host.String()+"`")
	}
	return strings.Join(names, ", ")
}

// tellRefused is for a repair's prompt. It is "" if no host has been refused.
func tellRefused(loop config.Loop, traffic egress.Traffic) string {
	if loop.Network != config.ClosedNetwork || len(traffic.Refused) == 0 {
		return ""
	}
	const text = "\n\nThe closed network has refused %s. " +
		"Only a maintainer can allow that, with this line in the config:\n%s"
	return fmt.Sprintf(text, egress.Join(traffic.Refused), egress.AllowLine(loop.ListedHosts(), traffic.Refused))
}

// namingRefused gives an ending whose reason also names the refused hosts, where they may be the cause.
func (e *ending) namingRefused(loop config.Loop, traffic egress.Traffic) *ending {
	onlyAsks := e.code == handoff.GateAsks && e.gate != string(config.RepairsGate)
	fellShort := e.outcome == spine.Failed || e.outcome == spine.Waiting && !onlyAsks || e.next == handoff.NoProgress
	if loop.Network != config.ClosedNetwork || len(traffic.Refused) == 0 || !fellShort {
		return e
	}
	named := *e
	addition := refusedInReason(loop.ListedHosts(), traffic.Refused)
	named.reason = textfile.Cut(e.reason, longestReason-len(addition)) + addition
	return &named
}

// refusedInReason takes as many hosts as leave room for the reason itself.
func refusedInReason(listed, refused []egress.Host) string {
	const longest = longestReason / 2
	for count := len(refused); count > 0; count-- {
		names := egress.Join(refused[:count])
		if more := len(refused) - count; more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		line := egress.AllowLine(listed, refused[:count])
		text := "; the closed network refused " + names + "; to allow that: " + line
		if len(text) <= longest {
			return text
		}
	}
	const advice = "; to allow that, add to allow_hosts"
	return textfile.Cut("; the closed network refused "+egress.Join(refused), longest-len(advice)) + advice
}

// runHoldouts keeps the hosts that holdouts ask for out of the spine, like their output. Only the log has them.
func (c checks) runHoldouts(ctx context.Context, commit string) (workspace.Outcome, error) {
	loop := c.ticket.Loop
	end := c.workspaces.TrafficApart()
	outcome, err := c.run(ctx, spine.Holdout, commit, loop.Holdout.List)
	if refused := end().Refused; len(refused) > 0 {
		c.journal.say("the holdouts need %s", egress.AllowLine(loop.ListedHosts(), refused))
		c.journal.notice("A holdout asked for a host that a closed network refuses. Only the beat's log names it.")
	}
	return outcome, err
}
