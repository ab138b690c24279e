package engine

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func commandRig(t *testing.T, script string) *rig {
	t.Parallel()
	return newRig(t, config.Engine{Name: "command", Run: script})
}

func answering(text string) string { return "echo '" + text + `' > "$LOOPBEAT_ANSWER"` }

// writerFunc lets a test act while the agent runs.
type writerFunc func(text string)

func (f writerFunc) Write(data []byte) (int, error) {
	f(string(data))
	return len(data), nil
}

// callingModel runs a command on whose behalf the test makes one call through the meter.
func callingModel(t *testing.T, step fakemodel.Step, then string) (Reply, error) {
	r := commandRig(t, `echo "$ANTHROPIC_BASE_URL $ANTHROPIC_API_KEY"; until [ -e called ]; do sleep 0.01; done; `+then).withKeys()
	r.model.Script(step)
	call := r.call(Make)
	call.Output = writerFunc(func(text string) {
		defer r.sandbox.WriteFile("work/called", nil) //nolint:errcheck // The command would hang.
		url, key, _ := strings.Cut(strings.TrimSpace(text), " ")
		request, _ := http.NewRequest(http.MethodPost, url+"/v1/messages", strings.NewReader(
			`{"model":"claude-sonnet-4-6","max_tokens":2000,"messages":[],"tools":[{"name":"Bash"}]}`))
		request.Header.Set("X-Api-Key", key)
		if response, err := http.DefaultClient.Do(request); err == nil {
			_ = response.Write(&strings.Builder{})
			response.Body.Close()
		}
	})
	return r.engine.Run(t.Context(), call)
}

func TestCommandGetsThePromptAndItsVariables(t *testing.T) {
	r := commandRig(t, "cat > prompt; env > env; echo out; echo err >&2; "+answering(`{"status": "blocked", "queue": ["More"]}`))
	r.spec.Env = []string{"WANTED", "ABSENT"}
	r.spec.Effort = "high"
	reply := r.set("OPENAI_API_KEY="+realKey, "WANTED=yes", "UNWANTED=no").succeed(Repair)
	equal(t, "prompt", r.worked("prompt"), "Do the item.")
	contains(t, r.worked("env"), "LOOPBEAT_ROLE=repair\n", "LOOPBEAT_ITEM=T1\n", "LOOPBEAT_LOOP=default\n", "WANTED=yes\n", "LOOPBEAT_EFFORT=high\n",
		"OPENAI_BASE_URL=http://127.0.0.1:", "OPENAI_API_KEY=loopbeat-")
	for _, part := range []string{realKey, "UNWANTED", "ABSENT", "ANTHROPIC", "LOOPBEAT_ANSWER=" + r.sandbox.Work()} {
		equal(t, part+" is in its environment", strings.Contains(r.worked("env"), part), false)
	}
	contains(t, r.output.String(), "out\n", "err\n")
	contains(t, r.transcribed(), "== repair: command\n", "│ Do the item.\n", "│ out\n", "│ err\n", `│ {"status": "blocked"`)
	if want := (Reply{Answer: Answer{Status: "blocked", Queue: []string{"More"}}}); !reflect.DeepEqual(reply, want) {
		t.Errorf("got %+v", reply)
	}
}

func TestAnEarlierAnswerIsNotReadAgain(t *testing.T) {
	r := commandRig(t, `[ $LOOPBEAT_ROLE = review ] || `+answering(`{"verdict": "approve", "usage": {"tokens": 5}}`))
	equal(t, "first verdict", r.succeed(Make).Answer.Verdict, "approve")
	if reply := r.succeed(Review); !reflect.DeepEqual(reply, Reply{}) {
		t.Errorf("got %+v", reply)
	}
}

func TestStatedUsageAndInvalidAnswers(t *testing.T) {
	all := budget.Spend{Tokens: 1_000_000, Cost: 10 * budget.Dollar}
	for name, c := range map[string]struct {
		script, model, summary, fault string
		spend                         budget.Spend
	}{
		"both":            {script: answering(`{"usage": {"tokens": 1200, "cost_usd": 0.25}}`), spend: budget.Spend{Tokens: 1200, Cost: 250_000}},
		"tokens alone":    {script: answering(`{"usage": {"tokens": 1200}}`), spend: budget.Spend{Tokens: 1200}},
		"a named model":   {script: answering(`{"usage": {"tokens": 1000}}`), model: "claude-sonnet-4-6", spend: budget.Spend{Tokens: 1000, Cost: 3000}},
		"free":            {script: answering(`{"usage": {"tokens": 1000, "cost_usd": 0}}`), model: "local", spend: budget.Spend{Tokens: 1000}},
		"the rest is bad": {script: answering(`{"summary": "s", "status": 1, "usage": {"cost_usd": 1}}`), summary: "s", fault: "status", spend: budget.Spend{Cost: budget.Dollar}},
		"negative":        {script: answering(`{"usage": {"tokens": -5}}`), spend: all},
		"misspelt":        {script: answering(`{"usage": {"cost": 5}}`), spend: all},
		"prose":           {script: answering("It works."), summary: "It works."},
		"empty":           {script: answering("")},
		"a link":          {script: `echo {} > a; ln -s "$PWD/a" "$LOOPBEAT_ANSWER"`, fault: "not a regular file"},
		"too long":        {script: `head -c 1100000 /dev/zero > "$LOOPBEAT_ANSWER"`, fault: "over the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			r := commandRig(t, c.script)
			r.spec.Model = c.model
			reply := r.succeed(Make)
			equal(t, "spend", reply.Usage.Spend, c.spend)
			equal(t, "summary", reply.Answer.Summary, c.summary)
			equal(t, "it is unreadable", reply.Answer.Status == Unreadable, c.fault != "")
			if c.fault != "" {
				failsWith(t, reply.AnswerErr, c.fault)
			} else {
				r.must(reply.AnswerErr)
			}
		})
	}
}

func TestStatedUsageOnlyRaisesWhatTheMeterCounted(t *testing.T) {
	for usage, want := range map[string]budget.Spend{
		`{"tokens": 1, "cost_usd": 0}`:   {Tokens: 120, Cost: 600},
		`{"tokens": 500, "cost_usd": 0}`: {Tokens: 500, Cost: 600},
		`{"tokens": 120, "cost_usd": 1}`: {Tokens: 120, Cost: budget.Dollar},
	} {
		t.Run("", func(t *testing.T) {
			reply, err := callingModel(t, fakemodel.Step{Text: "Hi"}, answering(`{"usage": `+usage+`}`))
			equal(t, "error", err, nil)
			equal(t, usage, reply.Usage.Spend, want)
		})
	}
}

func TestARejectedKeyEndsACommand(t *testing.T) {
	_, err := callingModel(t, fakemodel.Step{Status: http.StatusUnauthorized}, "sleep 600")
	var stopped *Stopped
	if !errors.As(err, &stopped) || stopped.Cause != meter.Rejected {
		t.Errorf("got %v", err)
	}
}

func TestUsageOverTheCapStopsThisCallAndTheNext(t *testing.T) {
	r := commandRig(t, "echo ran >> log; "+answering(`{"summary": "s", "usage": {"tokens": 1000001}}`))
	reply := r.stopped(Make, meter.Cap)
	equal(t, "tokens", reply.Usage.Spend.Tokens, 1_000_001)
	equal(t, "summary", reply.Answer.Summary, "s")
	equal(t, "next spend", r.stopped(Repair, meter.Cap).Usage.Spend, budget.Spend{})
	equal(t, "log", r.worked("log"), "ran\n")
}

func TestAFailedCommandSaysWhyAndIsCharged(t *testing.T) {
	reply, err := commandRig(t, answering(`{"usage": {"tokens": 7}}`)+"; ./absent.sh").run(Make)
	failsWith(t, err, "exit status 127", "absent.sh", "engine.run")
	equal(t, "tokens", reply.Usage.Spend.Tokens, 7)
}

func TestCancellingGivesTheCauseAndTheUsage(t *testing.T) {
	r := commandRig(t, answering(`{"usage": {"tokens": 7}}`)+"; echo started; sleep 600")
	ctx, cancel := context.WithCancelCause(t.Context())
	paused := errors.New("paused")
	call := r.call(Make)
	call.Output = writerFunc(func(string) { cancel(paused) })
	reply, err := r.engine.Run(ctx, call)
	equal(t, "error", err, paused)
	equal(t, "tokens", reply.Usage.Spend.Tokens, 7)
}
