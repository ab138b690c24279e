//go:build unix

package workspace

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
)

// closeNetwork also gives the machine a proxy that answers for every host, so that nothing is resolved.
func (r *rig) closeNetwork() {
	if _, err := exec.LookPath("curl"); err != nil {
		r.Skip("it needs curl")
	}
	r.Loop.Network = config.ClosedNetwork
	r.environ = append(r.environ, "HTTP_PROXY=http://"+r.serve())
}

func (r *rig) serve() (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page") }))
	r.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestHostsAreLearntOnlyFromTheBaseline(t *testing.T) {
	r := newRig(t, "echo base.test >host")
	r.closeNetwork()
	r.Setup = commands("curl -sf $(cat host)")
	f := r.warmBeat()
	changed := r.commit("host", "agent.test")
	named := r.commit(".npmrc", "registry=http://agent.test")
	if r.passes(f, changed, "true") || r.passes(f, named, "curl -sf agent.test") {
		t.Error("a commit allowed itself a host")
	}
	f.Setup = commands("curl -s agent.test") // as if the base had met a file of the agent's
	if again := must(f.RunBaseline(t.Context())); egress.Join(again.Hosts.Contacted) != "base.test" {
		t.Errorf("a second baseline has %v", again.Hosts)
	}
	if got := egress.Join(f.Traffic().Refused); got != "agent.test" {
		t.Errorf("it refused %s", got)
	}
}

func TestAGoalsHostsAreLearntOnTheBase(t *testing.T) {
	r := newRig(t, "echo advisories.test >host")
	r.closeNetwork()
	r.Loop.Level = config.DraftPulls
	r.Loop.Goal = config.Goal{Until: "curl -s $(cat host); false", Score: "curl -s scores.test"}
	r.warmBeat().Close()
	f := r.warmBeat() // which reuses the baseline
	if !r.passes(f, r.base, "curl -sf advisories.test && curl -sf scores.test") {
		t.Errorf("it refused %v", f.Traffic().Refused)
	}
	if r.passes(f, r.commit("host", "agent.test"), "curl -sf $(cat host)") {
		t.Error("a commit allowed itself a host")
	}
}

func TestAGoalOnTheBaseHasItsServicesAndLeavesNoCache(t *testing.T) {
	r := newRig(t, "echo .venv >.gitignore")
	r.closeNetwork()
	r.Loop.Level = config.DraftPulls
	r.Setup = commands("mkdir -p .venv; touch .venv/declared")
	const service = `trap 'rm $TMPDIR/up; exit' TERM; touch $TMPDIR/up; sleep 60 & wait`
	r.Loop.Services = config.Services{
		{Name: "db", Run: service, Ready: "test -e $TMPDIR/up", WaitSeconds: 60},
	}
	r.Loop.Goal = config.Goal{Until: "touch .venv/extra; test -e $TMPDIR/up && curl -s advisories.test"}
	f := r.warmBeat()
	if got := egress.Join(f.network.learnt.Contacted); got != "advisories.test" {
		t.Errorf("it learnt %q", got)
	}
	if r.passes(f, r.base, "test -e .venv/extra") {
		t.Error("what the goal installed reached a verification")
	}
}

func TestAGoalWithNoBaselineGetsItsHosts(t *testing.T) {
	r := newRig(t, "")
	r.closeNetwork()
	r.Loop.Level = config.DraftPulls
	r.Loop.Goal = config.Goal{Until: "curl -s advisories.test"}
	f := r.beat()
	defer f.Close()
	if !r.passes(f, r.base, "curl -sf advisories.test") {
		t.Errorf("it refused %v", f.Traffic().Refused)
	}
}

func TestALoopWithNoBaselineGetsItsRegistriesAndItsServersHosts(t *testing.T) {
	r := newRig(t, `echo registry=http://packages.test >.npmrc
		printf '#!/bin/sh\ncurl -s tools.test$TOKEN\ncat\nsleep 600\n' >uvx; chmod +x uvx`)
	r.closeNetwork()
	r.environ = append(r.environ, "TOKEN=.with-token")
	r.Loop.MCP = map[string]config.Server{"a": {Command: "./uvx", Env: []string{"TOKEN"}}}
	f := r.beat()
	defer f.Close()
	w := must(f.Open(t.Context(), r.base, nil))
	defer w.Close()
	if got := r.asAgent(w, "curl -sf packages.test tools.test other.test"); got != "pagepage" {
		t.Errorf("it got %q", got)
	}
}

func TestListedPortsAndTheMachinesRegistryAreReachedWithoutTheProxy(t *testing.T) {
	r := newRig(t, "")
	r.closeNetwork()
	listed, registry, other := r.serve(), r.serve(), r.serve()
	r.Loop.AllowHosts = []string{listed}
	r.environ = append(r.environ, "GOPROXY=http://"+registry+",direct")
	f := r.warmBeat()
	if !r.passes(f, r.base, "curl -sf --noproxy '*' "+listed) || !r.passes(f, r.base, "curl -sf "+registry) {
		t.Error("a port that is allowed cannot be reached")
	}
	if r.passes(f, r.base, "no_proxy= NO_PROXY= curl -sf "+other) {
		t.Error("the proxy leads to a port that is not listed")
	}
}

func TestASecretDoesNotReplaceTheProxy(t *testing.T) {
	r := newRig(t, "")
	r.closeNetwork()
	r.environ = append(r.environ, "http_proxy=http://me:long-password@"+r.serve())
	r.Loop.Secrets = []string{"http_proxy"}
	r.Setup = commands("curl -sf base.test")
	f := r.warmBeat()
	if got := egress.Join(f.network.learnt.Contacted); !strings.Contains(got, "base.test") {
		t.Errorf("the proxy saw %q", got)
	}
}

func TestAListedContainerEngineIsOpenUnderAClosedNetwork(t *testing.T) {
	loop := config.Loop{Network: config.ClosedNetwork, AllowHosts: []string{"localhost:2375", "*.ci.invalid:2375"}}
	for _, address := range []string{"tcp://127.0.0.1:2375", "tcp://engine.ci.invalid:2375"} {
		if got := OpenContainerEngines(loop, nil, nil, []string{address}); len(got) != 1 {
			t.Errorf("%s: got %q", address, got)
		}
	}
	if listsContainerEngine(loop, []string{"tcp://127.0.0.1:2376", "tcp://engine.invalid:2375", "/absent.sock"}) {
		t.Error("an engine that is not listed counts as listed")
	}
}
