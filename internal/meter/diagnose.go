package meter

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Providers report these under statuses that also have other meanings.
var (
	spendLimit = lazy.Regexp(`(?i)credit.balance|insufficient_quota|billing_error|billing_hard_limit|` +
		`reached your specified .{0,20}usage limits|spend(ing)?.(limit|cap)|organization_usage_limit|budget.exceeded`)
	noModel = lazy.Regexp(`(?i)model_not_found|\bmodel: |(invalid|unknown|not a valid) model|no endpoints found|` +
		`\bmodels?\b.{0,100}(not found|not exist|no longer|been (deprecated|retired))`)
	badKey   = lazy.Regexp(`(?i)API key not valid|API key expired|API_KEY_INVALID`)
	overload = lazy.Regexp(`(?i)overloaded|rate_limit|server_error|api_error|` +
		`UNAVAILABLE|RESOURCE_EXHAUSTED|"INTERNAL"`)
)

// SaysSpendLimit reports whether a provider's error says that the account may spend no more.
func SaysSpendLimit(status int, text string) bool {
	return status == http.StatusPaymentRequired ||
		status < http.StatusInternalServerError && spendLimit().MatchString(text)
}

// SaysModelGone reports whether a provider's error says that it does not serve the model. The status is 0 if unknown.
func SaysModelGone(status int, text string) bool {
	statuses := []int{0, http.StatusBadRequest, http.StatusNotFound, http.StatusGone}
	return slices.Contains(statuses, status) && noModel().MatchString(text)
}

// diagnose says what an HTTP error means for the session, or nil if only the request was at fault.
func (e *endpoint) diagnose(status int, body []byte) *Stop {
	p := e.provider
	said := fmt.Sprintf("HTTP %d%s", status, excerpt(body))
	refusesKey := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status < http.StatusBadRequest:
		return stopFor(Unavailable, "%s redirected a model call (HTTP %d), and the key is sent nowhere else; "+
			"set %s to the final address", p, status, p.urlVariable())
	case SaysSpendLimit(status, string(body)):
		return e.atSpendLimit(said)
	case refusesKey || status == http.StatusBadRequest && badKey().Match(body):
		return stopFor(Rejected, "%s rejected the key (%s); set %s to a valid key that may use this model",
			p, said, e.keyVariable)
	case SaysModelGone(status, string(body)):
		return e.modelGone(said)
	case status == http.StatusNotFound:
		return stopFor(Unavailable, "%s has nothing at the address of a model call (%s); check %s and engine.model",
			p, said, p.urlVariable())
	case status == http.StatusTooManyRequests:
		return stopFor(Unavailable,
			"%s is holding this key to its rate limit (%s); try again later, or have the limit raised", p, said)
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return e.outage(said)
	}
	return nil
}

// diagnoseEvent does the same for an error inside a response whose status was good.
func (e *endpoint) diagnoseEvent(problem []byte) *Stop {
	said := "an error in its answer" + excerpt(problem)
	switch {
	case spendLimit().Match(problem):
		return e.atSpendLimit(said)
	case overload().Match(problem):
		return e.outage(said)
	case noModel().Match(problem):
		return e.modelGone(said)
	}
	return nil
}

func (e *endpoint) atSpendLimit(said string) *Stop {
	return stopFor(SpendLimit, "the %s account is at its spend limit or has no credit left (%s); "+
		"raise the limit or add credit there, or set %s to another account's key", e.provider, said, e.keyVariable)
}

func (e *endpoint) modelGone(said string) *Stop {
	return stopFor(ModelGone, "the model is gone from %s, or is misspelt (%s); "+
		"set engine.model in config.yaml to one that it serves", e.provider, said)
}

func (e *endpoint) outage(said string) *Stop {
	return stopFor(Unavailable, "%s is unavailable (%s); try again later", e.provider, said)
}

func (e *endpoint) unreachable(reason string) *Stop {
	return stopFor(Unavailable, "the connection to %s failed (%s); try again later, or check the network and %s",
		e.provider, reason, e.provider.urlVariable())
}

// excerpt gives the provider's own words after a colon, short and on one line.
func excerpt(body []byte) string {
	root, _ := parseObject(body) // Without one there is nothing to quote.
	message := cmp.Or(root.get("error", "message").text(), root.get("message").text())
	words := strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if len(words) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.200s", strings.Join(words, " "))
}

func stopFor(cause Cause, format string, args ...any) *Stop {
	return &Stop{Cause: cause, Message: fmt.Sprintf(format, args...)}
}
