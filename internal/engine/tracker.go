package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/meter"
)

// What CLIs say of their provider where they give no HTTP status as a number.
var (
	statusInText = lazy.Regexp(`(?i)\b(?:status|error|code|HTTP)\W{1,3}([45]\d\d)\b`)
	rejection    = lazy.Regexp(`(?i)unauthori[sz]ed|unauthenticated|authentication.(failed|error)|not logged in|` +
		`(log|sign) ?in again|invalid_grant|api key (is )?(not valid|missing)|` +
		`could not load .*credentials`)
	outage = lazy.Regexp(`(?i)rate.limit|usage limit|hit your .*limit|quota|overloaded|high demand|server_error|` +
		`unable to connect|connection (error|refused|failed)|fetch failed|error sending request|stream disconnected`)
)

// tracker keeps what a CLI's stream of events has told so far.
type tracker struct {
	*invocation
	cli       *cli
	interrupt func()

	final    []byte // the end of the latest message
	stray    tail   // lines that were not events
	finished bool   // the CLI says that it is done
	problem  string // the error that it ended on
	stop     *meter.Stop

	limitResets time.Time // set while the CLI says that a subscription is at its usage limit
	refusals    []string  // warnings of tool calls that the CLI would not make

	worked    bool // a model has answered
	accounted bool // all that was spent has been counted
	counted   meter.Counts
}

// events makes a reader of lines out of a reader of events. Other lines go to stray.
// A field of an unexpected type is left empty, since events of many shapes share their names.
func events[Event any](stray io.Writer, read func(Event)) func([]byte) {
	return func(line []byte) {
		var event Event
		var mismatch *json.UnmarshalTypeError
		if line[0] == '{' {
			if err := json.Unmarshal(line, &event); err == nil || errors.As(err, &mismatch) {
				read(event)
				return
			}
		}
		_, _ = stray.Write(line)
		_, _ = stray.Write([]byte("\n"))
	}
}

// count charges one call that the CLI reports, unless the meter has seen the calls itself.
func (t *tracker) count(call meter.Counts) {
	if t.login != nil {
		call = beyond(call, meter.Counts{})
		t.counted = plus(t.counted, call)
		t.session.Record(t.model, call, 0)
	}
}

// settle takes in the usage of the whole run, and charges what was not yet counted.
func (t *tracker) settle(total meter.Counts) {
	t.count(beyond(total, t.counted))
	t.accounted = true
}

func plus(a, b meter.Counts) meter.Counts {
	return meter.Counts{
		Input:      a.Input + b.Input,
		Output:     a.Output + b.Output,
		CacheRead:  a.CacheRead + b.CacheRead,
		CacheWrite: a.CacheWrite + b.CacheWrite,
	}
}

func beyond(a, b meter.Counts) meter.Counts {
	return meter.Counts{
		Input:      max(0, a.Input-b.Input),
		Output:     max(0, a.Output-b.Output),
		CacheRead:  max(0, a.CacheRead-b.CacheRead),
		CacheWrite: max(0, a.CacheWrite-b.CacheWrite),
	}
}

// fail takes in the error that the CLI ends on. The status is 0 where it gives none.
func (t *tracker) fail(status int, message string) {
	t.problem = cmp.Or(clip(message, 500), "no reason was given")
	t.final = t.final[:0]
	t.stop = cmp.Or(t.stop, t.diagnose(status, t.problem))
}

// retrying takes in an error that the CLI means to try again, for minutes. One retry
// may renew a login; more help only with an outage.
func (t *tracker) retrying(attempt, status int, message string) {
	message = clip(message, 500)
	t.output.line("retrying: " + message)
	t.Transcript.Step("retries after an error", message)
	if stop := t.diagnose(status, message); attempt > 1 && stop != nil && stop.Cause != meter.Unavailable {
		t.stop = stop
		t.interrupt()
	}
}

// diagnose reads a CLI's error once, to tell a failure of the provider from one of the agent.
// It gives nil for a metered call, which the meter diagnoses itself.
func (t *tracker) diagnose(status int, message string) *meter.Stop {
	if match := statusInText().FindStringSubmatch(message); status == 0 && match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	refused := status >= http.StatusUnauthorized && status <= http.StatusForbidden
	unavailable := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	switch {
	case t.login == nil:
	case t.login.subscription && t.isAtUsageLimit(status, message):
		return t.stopAtUsageLimit(message)
	case meter.SaysSpendLimit(status, message):
		return &meter.Stop{Cause: meter.SpendLimit, Message: fmt.Sprintf(
			"the account of %s is at its spend limit or has no credit left (%s); raise the limit or add credit",
			t.login.name, message)}
	case refused || rejection().MatchString(message):
		return &meter.Stop{Cause: meter.Rejected, Message: fmt.Sprintf(
			"the provider refused %s (%s); renew it, or use an API key", t.login.name, message)}
	case meter.SaysModelGone(status, message):
		return &meter.Stop{Cause: meter.ModelGone, Message: fmt.Sprintf(
			"the model is gone from its provider, or is misspelt (%s); "+
				"set engine.model in config.yaml to one that it serves", message)}
	case unavailable || outage().MatchString(message):
		return &meter.Stop{Cause: meter.Unavailable, Message: fmt.Sprintf(
			"%s met a rate limit or an outage (%s); try again later", t.cli.Name, message)}
	}
	return nil
}

// close gives the call's account. A CLI that gave up before any model answered has spent nothing.
func (t *tracker) close(gaveUp bool) meter.Usage {
	unknown := t.login != nil && !t.accounted && (t.worked || !gaveUp)
	if unknown {
		t.session.ChargeRest()
	}
	usage := t.session.Close()
	usage.Stop = cmp.Or(usage.Stop, t.stop)
	if t.login != nil && t.login.subscription {
		usage.Spend.Cost = 0
		for i := range usage.Charges {
			usage.Charges[i].Spend.Cost = 0
		}
		usage.Warnings = nil // The warnings are about prices.
	}
	if unknown {
		usage.Warnings = append(usage.Warnings, unknownUsage)
	}
	usage.Warnings = append(usage.Warnings, t.refusals...)
	return usage
}
