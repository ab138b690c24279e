package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func TestWhenAUsageLimitResets(t *testing.T) {
	now := time.Date(2026, 12, 26, 10, 30, 20, 0, time.UTC)
	for message, want := range map[string]string{
		"Claude AI usage limit reached|1798300000":                              "2026-12-26 15:46:40",
		"You've hit your limit · resets 2pm (UTC)":                              "2026-12-26 14:00:00",
		"You've hit your session limit · resets 9:15am (UTC)":                   "2026-12-27 09:15:00",
		"You've hit your limit · resets 10:30am (UTC)":                          "2026-12-26 10:30:00",
		"You've hit your weekly limit · resets Jan 1, 12am (UTC)":               "2027-01-01 00:00:00",
		"You've hit your usage limit. Try again at Dec 28th, 2026 9:01 PM.":     "2026-12-28 21:01:00",
		"You've hit your usage limit. Try again in 2 days 17 hours 14 minutes.": "2026-12-29 03:44:20",
		"You have exhausted your capacity. Your quota will reset after 3h2m1s.": "2026-12-26 13:32:21",
		"You've hit your usage limit. Upgrade your plan, or try again later.":   "2026-12-26 11:30:20",
		"You've hit your usage limit. Try again at 99pm.":                       "2026-12-26 11:30:20",
	} {
		equal(t, message+" is a usage limit", usageLimit().MatchString(message), true)
		equal(t, message, resetTime(message, now).UTC().Format(time.DateTime), want)
	}
}

func claudeFails(status int, message string) string {
	return fmt.Sprintf(`{"type":"result","is_error":true,"api_error_status":%d,"result":%q}`, status, message)
}

func TestALoginsFailureIsNamed(t *testing.T) {
	const limit = `{"type":"rate_limit_event","rate_limit_info":{"status":%q,"resetsAt":1900000000}}` + "\n"
	for events, cause := range map[string]meter.Cause{
		fmt.Sprintf(limit, "rejected") + claudeFails(429, "No more for now"):            meter.UsageLimit,
		fmt.Sprintf(limit, "allowed_warning") + claudeFails(429, "Rate limited"):        meter.Unavailable,
		claudeFails(429, "Server is limiting requests (not your usage limit)"):          meter.Unavailable,
		claudeFails(400, "Credit balance is too low"):                                   meter.SpendLimit,
		claudeFails(404, "There is an issue with the selected model. It may not exist"): meter.ModelGone,
	} {
		t.Run(string(cause), func(t *testing.T) {
			usage := standIn(t, "claude", printing(events)+"exit 1").loggedIn().stopped(Make, cause).Usage
			equal(t, "spend", usage.Spend, budget.Spend{})
			equal(t, "it has the reset", usage.Stop.Resets.Equal(time.Unix(1900000000, 0)), cause == meter.UsageLimit)
		})
	}
}

func TestClaudeIsToldWhatIsLeft(t *testing.T) {
	const tokens = "CLAUDE_CODE_TOTAL_TOKENS_REMINDER_BUDGET="
	for name, c := range map[string]struct {
		supply       func(*rig) *rig
		model        string
		cost         budget.MicroUSD
		tokens, flag string
	}{
		"dollars bind":      {(*rig).withKeys, "", budget.Dollar, "400000", "--max-budget-usd=1.000000"},
		"tokens bind":       {(*rig).withKeys, "sonnet", 10 * budget.Dollar, "1000000", "--max-budget-usd=10.000000"},
		"no list price":     {(*rig).withKeys, "house-model", 3 * budget.Dollar, "100000", ""},
		"a subscription":    {(*rig).loggedIn, "", budget.Dollar, "1000000", ""},
		"no cap on dollars": {(*rig).withKeys, "", 0, "1000000", ""},
	} {
		t.Run(name, func(t *testing.T) {
			const keepFlag = `printf '%s\n' "$@" | grep max-budget >../tmp/flag` + "\n"
			r := c.supply(standIn(t, "claude", keepFlag+printing(`{"type":"result"}`)))
			r.spec.Model = c.model
			r.grant.Cost.Value = int64(c.cost)
			r.succeed(Make)
			contains(t, r.worked("../tmp/env"), tokens+c.tokens+"\n")
			equal(t, "flag", strings.TrimSpace(r.worked("../tmp/flag")), c.flag)
		})
	}
}

func TestClaudeKeepsItsOwnPermissionChecksWithoutASandbox(t *testing.T) {
	const keepArguments = `echo "$@" >../tmp/arguments` + "\n"
	r := standIn(t, "claude", keepArguments+printing(`{"type":"result"}`)).withKeys()
	r.isolate = false
	r.succeed(Make)
	equal(t, "the sandbox limits writes", r.sandbox.LimitsWrites(), false)
	contains(t, r.worked("../tmp/arguments"), "--permission-mode dontAsk")
}

func TestClaudeForwardsNestedAgentsOnlyForATranscript(t *testing.T) {
	const keepFlag = `printf '%s\n' "$@" | grep subagent >../tmp/flag` + "\n"
	r := standIn(t, "claude", keepFlag+printing(`{"type":"result"}`)).withKeys()
	r.succeed(Make)
	equal(t, "with one", r.worked("../tmp/flag"), "--forward-subagent-text\n")

	call := r.call(Make)
	call.Transcript = nil
	_, err := r.engine.Run(t.Context(), call)
	r.must(err)
	equal(t, "without one", r.worked("../tmp/flag"), "")
}

func TestClaudesOwnStopAtTheBudgetIsAStopAtTheCap(t *testing.T) {
	const result = `{"type":"result","subtype":"error_max_budget_usd","is_error":true}`
	stop := standIn(t, "claude", printing(result)+"exit 1").withKeys().stopped(Make, meter.Cap).Usage.Stop
	equal(t, "limit", stop.Limit.Cap, "the cost cap")
}

func TestAGatewaysCredentialsStayWithTheMeter(t *testing.T) {
	const header = "gateway-secret-0123"
	r := standIn(t, "claude", printing(`{"type":"result"}`))
	r.set("ANTHROPIC_AUTH_TOKEN="+realKey, "ANTHROPIC_BASE_URL="+r.model.URL(),
		"ANTHROPIC_CUSTOM_HEADERS=X-Route: anthropic\nX-Gateway-Key: "+header, "COPY=Bearer "+realKey)
	r.spec.Env = []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"}
	r.succeed(Make)
	equal(t, "notices", len(r.engine.Notices()), 0)
	env := r.worked("../tmp/env")
	contains(t, env, "ANTHROPIC_API_KEY=loopbeat-")
	equal(t, "the agent has a secret", strings.Contains(env, realKey) || strings.Contains(env, header), false)
	equal(t, "secrets", strings.Join(Secrets(r.env), " "), realKey+" "+header)

	r.spec.Env = []string{"COPY"}
	_, err := r.prepare("")
	failsWith(t, err, "the real ANTHROPIC_AUTH_TOKEN")
}

func TestAVariableWithAGatewayHeadersSecretIsKeptFromTheAgent(t *testing.T) {
	r := standIn(t, "claude", "").withKeys()
	r.set("GATEWAY_KEY=gateway-secret", "SITE=https://example.com/dates",
		"ANTHROPIC_CUSTOM_HEADERS=HTTP-Referer: https://example.com/dates\nX-Gateway-Key: gateway-secret")
	r.spec.Env = []string{"SITE"}
	_, err := r.prepare("")
	r.must(err)

	r.spec.Env = []string{"GATEWAY_KEY"}
	_, err = r.prepare("")
	failsWith(t, err, "lists GATEWAY_KEY", "the real ANTHROPIC_CUSTOM_HEADERS")
}
