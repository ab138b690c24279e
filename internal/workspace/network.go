package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/project"
)

// Hosts are what the untouched base shows of the hosts that a project needs.
type Hosts struct {
	Contacted  []egress.Host // by setup, services, the checks and a goal, or to fetch an MCP server
	Registries []egress.Host // that its package managers name
}

// network is what a factory knows and has seen of hosts. It stays empty where the network is open.
type network struct {
	learnt    Hosts
	hasLearnt bool
	learning  *egress.Log // takes the traffic while only the base's own commands run, and is nil otherwise
	seen      *egress.Log // takes it at all other times

	nodeVersion *string // nil until it has been asked
}

// Traffic gives the hosts that commands have asked for. Of the baseline's, it has only those that were refused.
func (f *Factory) Traffic() egress.Traffic { return f.seenLog().Traffic() }

func (f *Factory) seenLog() *egress.Log {
	if f.network.seen == nil {
		f.network.seen = &egress.Log{}
	}
	return f.network.seen
}

// TrafficApart keeps the traffic of the workspaces that are opened next out of Traffic. end stops that, and gives it.
func (f *Factory) TrafficApart() (end func() egress.Traffic) {
	usual := f.seenLog()
	apart := &egress.Log{}
	f.network.seen = apart
	return func() egress.Traffic {
		f.network.seen = usual
		return apart.Traffic()
	}
}

// learn allows every public host until end, and from then on those that were contacted.
// It does so only once, before any agent has run: a later run of the base could meet what an agent left in /tmp.
func (f *Factory) learn() (end func() egress.Traffic) {
	if f.network.hasLearnt {
		return func() egress.Traffic { return egress.Traffic{} }
	}
	log := &egress.Log{}
	f.network.learning = log
	return func() egress.Traffic {
		traffic := log.Traffic()
		f.network.learning = nil
		f.network.hasLearnt = true
		f.network.learnt.Contacted = egress.Union(f.network.learnt.Contacted, traffic.Allowed)
		traffic.Allowed = nil
		f.seenLog().Add(traffic)
		return traffic
	}
}

func (f *Factory) isLearningHosts() bool {
	return !f.Loop.Network.IsOpen() && f.network.learning != nil
}

// learnWithoutBaseline finds the registries for a loop that has taken no baseline, as one that only reports.
func (f *Factory) learnWithoutBaseline(ctx context.Context) error {
	if f.Loop.Network.IsOpen() || f.network.hasLearnt || f.network.learning != nil {
		return nil
	}
	end := f.learn()
	defer end()
	w, err := f.Open(ctx, f.Base.Commit, nil)
	if err != nil {
		return err
	}
	w.setupBegan = w.now()
	w.survey(ctx)
	f.keepSpare(w)
	w.Close()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return f.learnGoalHosts(ctx)
}

// startProxy gives a new workspace its proxy, and adds that to its sandbox's options.
// It gives no proxy where the network is open.
func (f *Factory) startProxy(options proc.Options) (*egress.Proxy, proc.Options, error) {
	if f.Loop.Network.IsOpen() {
		return nil, options, nil
	}
	rules := egress.Rules{
		Listed:   f.Loop.ListedHosts(),
		Named:    f.registriesInVariables(),
		Known:    slices.Concat(f.network.learnt.Contacted, f.network.learnt.Registries),
		Learning: f.network.learning != nil,
	}
	proxy, err := egress.Start(egress.Options{
		Rules:   rules,
		Watch:   f.Loop.Network == config.WatchedNetwork,
		Environ: f.Environ,
		Secrets: f.Secrets,
		Log:     cmp.Or(f.network.learning, f.seenLog()),
	})
	if err != nil {
		return nil, options, err
	}
	options.Variables = slices.Concat(options.Variables, proxy.Variables(options.Variables))
	options.ClosedNetwork = f.Loop.Network == config.ClosedNetwork
	options.Reachable = append(egress.Loopback(slices.Concat(rules.Listed, rules.Named)), proxy.Address())
	return proxy, options, nil
}

// registriesInVariables looks only at the variables that the project's commands get.
func (f *Factory) registriesInVariables() (hosts []egress.Host) {
	for _, entry := range slices.Concat(proc.Inherited(f.Environ), f.entries(f.Loop.Env), f.entries(f.Loop.Secrets)) {
		if name, value, _ := strings.Cut(entry, "="); project.IsRegistryVariable(name) {
			hosts = egress.Union(hosts, egress.HostsIn(value))
		}
	}
	return hosts
}
