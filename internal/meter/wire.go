package meter

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// wire is one provider's protocol.
type wire interface {
	provider() Provider
	// confine takes out the output limit, and removes or refuses all that the hold could not bound.
	confine(r *request) error
	// limit puts the output limit in.
	limit(r *request, tokens int64)
	// read takes in one event of a stream, or a whole response.
	read(t *tally, event *node)
}

// tally is what a response has said so far.
type tally struct {
	bill
	lifetimes bool   // hourWrites was reported
	region    string // where it was served, if that was reported
	begun     bool   // some of the answer has come
	failed    bool   // it has reported an error
	finished  bool   // the answer has ended
	final     bool   // usage came with that end or after it
	last      bool   // the client expects nothing more
	truncated bool   // the answer reached the output limit
}

// hasEnded reports whether the response has said, in any way, that no more is to come.
func (t tally) hasEnded() bool { return t.finished || t.final || t.last || t.failed }

// isComplete reports whether the usage is all that the call can be billed for. A provider
// that reports an error before any output has nothing more to bill than it has said.
func (t tally) isComplete() bool {
	return t.final && t.Counts != (Counts{}) || t.failed && !t.begun
}

// route is an endpoint that the meter forwards.
type route struct {
	wire    wire
	version string // the first segment of the path
	rest    string
	model   string // if the path names it
	free    bool   // it only counts tokens
}

var geminiPath = lazy.Regexp(`^/(v1|v1beta)(/models/([\w.-]+):(generateContent|streamGenerateContent|countTokens))$`)

func routeOf(r *http.Request) (route, bool) {
	if r.Method != http.MethodPost || r.Header.Get("Upgrade") != "" {
		return route{}, false
	}
	found := route{version: "v1", rest: strings.TrimPrefix(r.URL.Path, "/v1")}
	switch r.URL.Path {
	case "/v1/messages":
		found.wire = messages{}
	case "/v1/messages/count_tokens":
		found.wire = messages{}
		found.free = true
	case "/v1/responses":
		found.wire = responses{}
	case "/v1/chat/completions":
		found.wire = chat{}
	default:
		m := geminiPath().FindStringSubmatch(r.URL.Path)
		if m == nil || m[4] == "streamGenerateContent" && r.URL.Query().Get("alt") != "sse" {
			return route{}, false
		}
		found = route{wire: gemini{}, version: m[1], rest: m[2], model: m[3], free: m[4] == "countTokens"}
	}
	return found, true
}

var endsInVersion = lazy.Regexp(`[^/]/v1(beta)?(/openai)?$`)

// under gives the endpoint's address at an upstream.
func (r route) under(base string) string {
	if endsInVersion().MatchString(base) {
		return base + r.rest
	}
	return base + "/" + r.version + r.rest
}

// refuse answers with an error of the meter's own, in a shape that every wire's clients can read.
func refuse(w http.ResponseWriter, status int, message string) {
	kind := "invalid_request_error"
	name := "INVALID_ARGUMENT"
	if status >= http.StatusInternalServerError {
		kind = "api_error"
		name = "UNAVAILABLE"
	} else {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"status":%q,"message":%s}}`,
		kind, name, appendQuoted(nil, "loopbeat: "+message))
}
