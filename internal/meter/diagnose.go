package meter

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Providers report these under statuses that also have other meanings.
var (
	noCredit = lazy.Regexp(`(?i)credit balance|insufficient_quota|billing_error|billing_hard_limit|` +
		`reached your specified .{0,20}usage limits`)
	badKey   = lazy.Regexp(`(?i)API key not valid|API key expired|API_KEY_INVALID`)
	overload = lazy.Regexp(`(?i)overloaded|rate_limit|server_error|api_error|` +
		`UNAVAILABLE|RESOURCE_EXHAUSTED|"INTERNAL"`)
)

// diagnose says what an HTTP error means for the session, or nil if only the request was at fault.
func diagnose(p Provider, status int, body []byte) *Stop {
	said := fmt.Sprintf("HTTP %d%s", status, excerpt(body))
	refusesKey := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status < http.StatusBadRequest:
		return unavailable("%s redirected a model call (HTTP %d), and the key is sent nowhere else; "+
			"set %s to the final address", p, status, p.urlVariable())
	case status == http.StatusPaymentRequired || status < http.StatusInternalServerError && noCredit().Match(body):
		return outOfCredit(p, said)
	case refusesKey || status == http.StatusBadRequest && badKey().Match(body):
		return rejected("%s rejected the key (%s); set %s to a valid key that may use this model",
			p, said, p.keyVariable())
	case status == http.StatusTooManyRequests:
		return unavailable("%s is holding this key to its rate limit (%s); try again later, or have the limit raised",
			p, said)
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return outage(p, said)
	}
	return nil
}

// diagnoseEvent does the same for an error inside a response whose status was good.
func diagnoseEvent(p Provider, problem []byte) *Stop {
	said := "an error in its answer" + excerpt(problem)
	switch {
	case noCredit().Match(problem):
		return outOfCredit(p, said)
	case overload().Match(problem):
		return outage(p, said)
	}
	return nil
}

func outOfCredit(p Provider, said string) *Stop {
	return rejected("the %s account has no credit left (%s); add credit, or set %s to another account's key",
		p, said, p.keyVariable())
}

func outage(p Provider, said string) *Stop {
	return unavailable("%s is unavailable (%s); try again later", p, said)
}

func unreachable(p Provider, reason string) *Stop {
	return unavailable("the connection to %s failed (%s); try again later, or check the network and %s",
		p, reason, p.urlVariable())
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

func unavailable(format string, args ...any) *Stop {
	return &Stop{Cause: Unavailable, Message: fmt.Sprintf(format, args...)}
}

func rejected(format string, args ...any) *Stop {
	return &Stop{Cause: Rejected, Message: fmt.Sprintf(format, args...)}
}
