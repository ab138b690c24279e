//go:build engines

package engine

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/secret"
)

func claudeToken(r *rig) {
	r.set("CLAUDE_CODE_OAUTH_TOKEN="+realKey, "ANTHROPIC_BASE_URL="+r.model.URL())
}

// asVertex serves the scripted model under Vertex's paths.
func asVertex(r *rig) string {
	target, err := url.Parse(r.model.URL())
	r.must(err)
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(target)
		p.Out.URL.Path = "/v1beta/models/" + path.Base(p.In.URL.Path)
	}})
	r.Cleanup(front.Close)
	return front.URL
}

// eachLogin gives each CLI a dummy login that leads to the scripted server.
func eachLogin(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for _, login := range []struct {
		cli, kind string
		supply    func(*rig)
	}{
		{"claude", "token", claudeToken},
		{"claude", "file", func(r *rig) {
			r.set("ANTHROPIC_BASE_URL=" + r.model.URL())
			r.file(r.home+"/.claude/.credentials.json", object{"claudeAiOauth": object{
				"accessToken": realKey, "expiresAt": 4e12, "scopes": []string{"user:inference"},
			}}.String())
		}},
		{"codex", "file", func(r *rig) {
			r.set("OPENAI_BASE_URL=" + r.model.URL() + "/v1")
			r.file(r.home+"/.codex/auth.json", object{"OPENAI_API_KEY": realKey}.String())
		}},
		{"opencode", "file", func(r *rig) {
			r.spec.Env = []string{"ANTHROPIC_BASE_URL"}
			r.set("ANTHROPIC_BASE_URL=" + r.model.URL() + "/v1")
			r.file(r.home+"/.local/share/opencode/auth.json", object{"anthropic": object{"type": "api", "key": realKey}}.String())
		}},
		{"gemini", "vertex", func(r *rig) {
			r.set("GOOGLE_GENAI_USE_VERTEXAI=true", "GOOGLE_API_KEY="+realKey, "GOOGLE_VERTEX_BASE_URL="+asVertex(r))
		}},
	} {
		t.Run(login.cli+"-"+login.kind, func(t *testing.T) {
			r := realRig(t, config.Engine{Name: login.cli})
			login.supply(r)
			test(r)
		})
	}
}

func TestRealCLILoginIsCountedFromItsStream(t *testing.T) {
	eachLogin(t, func(r *rig) {
		reply := r.makesAChange()
		equal(r, "it cost nothing", reply.Usage.Spend.Cost == 0, r.engine.Subscription())
		if slices.Contains([]string{"codex", "opencode"}, r.spec.Name) {
			tools := r.model.Requests()[0].Tools
			equal(r, "it may start agents that go uncounted", slices.Contains(tools, "spawn_agent") || slices.Contains(tools, "task"), false)
		}
	})
}

// The machine's proxy is the test's own, so a host that the login is lent is never resolved.
func TestRealCLILoginWorksUnderAClosedNetwork(t *testing.T) {
	eachLogin(t, func(r *rig) {
		machine := httptest.NewServer(http.NotFoundHandler())
		defer machine.Close()
		var log egress.Log
		var err error
		r.proxy, err = egress.Start(egress.Options{Environ: []string{"ALL_PROXY=" + machine.URL}, Secrets: secret.NewSet(), Log: &log})
		r.must(err)
		defer r.proxy.Close()
		r.makesAChange()
		equal(r, "the hosts that are reported", egress.Join(log.Traffic().Refused), "")
	})
}

func TestRealCLILoginCountsNestedAgents(t *testing.T) {
	r := realRig(t, config.Engine{Name: "claude"})
	claudeToken(r)
	r.delegates()
}

func TestRealCLILoginIsStoppedByTheCap(t *testing.T) {
	eachLogin(t, func(r *rig) {
		r.workForEver()
		r.stopped(Make, meter.Cap)
		// The seventh call passes the cap, and the next may be on its way by then.
		if calls := len(r.model.Requests()); calls < 7 || calls > 9 {
			r.Errorf("it made %d calls", calls)
		}
	})
}

func TestRealCLILoginThatIsRejectedEndsSoon(t *testing.T) {
	eachLogin(t, func(r *rig) {
		r.commit(nil)
		r.model.Improvise(func(fakemodel.Request) fakemodel.Step { return fakemodel.Step{Status: http.StatusUnauthorized} })
		equal(r, "spend", r.stopped(Make, meter.Rejected).Usage.Spend, budget.Spend{})
		if tries := len(r.model.Requests()); tries > 3 {
			r.Errorf("it tried %d times", tries)
		}
	})
}
