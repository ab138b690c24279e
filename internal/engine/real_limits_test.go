//go:build engines

package engine

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func TestRealCLIClaudeTellsItsModelWhatIsLeft(t *testing.T) {
	for _, model := range []string{"", "claude-sonnet-4-6"} {
		t.Run(model, func(t *testing.T) {
			r := realRig(t, config.Engine{Name: "claude", Model: model})
			r.set("ANTHROPIC_AUTH_TOKEN="+realKey, "ANTHROPIC_BASE_URL="+r.model.URL(), "ANTHROPIC_CUSTOM_HEADERS=X-Team: tools")
			r.commit(nil)
			r.model.Script(fakemodel.Step{Run: "true", Usage: fakemodel.Counts{Input: 10, Output: 20_000}})
			r.accountsFor(r.succeed(Make))
			last := r.model.Requests()[1]
			equal(r, "header", last.Header.Get("X-Team"), "tools")
			equal(r, "it is told of 15,000,000 tokens", strings.Contains(string(last.Body), "15000000"), false)
			left := map[string]string{"": "$9.7999", "claude-sonnet-4-6": "$9.6999"}[model]
			contains(r, string(last.Body), left)
		})
	}
}

func TestRealCLIOutlastsARateLimit(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.commit(nil)
		r.model.Script(fakemodel.Step{Status: http.StatusTooManyRequests}, fakemodel.Step{Text: finalMessage})
		equal(r, "summary", r.succeed(Make).Answer.Summary, "Said hello")
	})
}

func TestRealCLIOnAModelThatIsGone(t *testing.T) {
	eachCLI(t, func(r *rig) {
		r.commit(nil)
		r.model.Improvise(func(fakemodel.Request) fakemodel.Step { return fakemodel.Step{Status: http.StatusNotFound} })
		r.stopped(Make, meter.ModelGone)
	})
}

func TestRealCLIAtASubscriptionsUsageLimit(t *testing.T) {
	resets := time.Now().Add(50 * time.Hour).Truncate(time.Minute)
	for name, supply := range map[string]func(r *rig, url string){
		"claude": func(r *rig, url string) { r.set("CLAUDE_CODE_OAUTH_TOKEN="+realKey, "ANTHROPIC_BASE_URL="+url) },
		"codex": func(r *rig, url string) {
			r.set("OPENAI_BASE_URL=" + url + "/v1")
			r.file(r.home+"/.codex/auth.json", object{"OPENAI_API_KEY": realKey}.String())
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := realRig(t, config.Engine{Name: name})
			provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
				w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "seven_day")
				w.Header().Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(resets.Unix()))
				w.WriteHeader(http.StatusTooManyRequests)
				problem := object{"type": "usage_limit_reached", "message": "No more", "resets_at": resets.Unix()}
				_, _ = io.WriteString(w, object{"type": "error", "error": problem}.String())
			}))
			r.Cleanup(provider.Close)
			supply(r, provider.URL)
			r.commit(nil)
			usage := r.stopped(Make, meter.UsageLimit).Usage
			equal(r, usage.Stop.Message, usage.Stop.Resets.UTC(), resets.UTC())
			equal(r, "spend", usage.Spend, budget.Spend{})
		})
	}
}
