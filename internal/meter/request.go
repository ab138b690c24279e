package meter

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// mostBytes bounds a request, a response that is not streamed, and one event of a stream.
const mostBytes = 32 << 20

const (
	removed = "%.60q was removed from a request, since the cap could not be held with it"
	allowIt = "set server_tools: true in config.yaml to allow it, at the price of a softer cap"
)

// Tokens held for what is not billed by its bytes.
const (
	anthropicImage = 4_784
	otherImage     = 50_000
	builtInTool    = 2_000 // its definition is the provider's
)

// request is a model call on its way to the provider.
type request struct {
	wire        wire
	endpoint    *endpoint
	body        *node
	model       string
	serverTools bool

	limit     int64           // the output limit asked for, or 0
	oldLimit  bool            // it asked by the deprecated name
	hourCache bool            // it asks for the dearer cache lifetime
	region    string          // the one that it names, if any
	pruned    bool            // it lets the provider drop parts of its input
	surplus   map[*node]int64 // tokens that a part can cost beyond its bytes; negative for a large image
	warnings  []string
	outline   outline

	withoutTier bool // it is sent again without service_tier, which an error named

	countAsked bool
	counted    int64 // the provider's count of its input, or 0
}

// maySurcharge reports whether the call may be served in a dearer region. An Anthropic workspace
// can choose one without the request showing it, so only an earlier answer rules that out.
func (r *request) maySurcharge() bool {
	if r.wire.provider() != Anthropic {
		return false
	}
	return r.region != "" || !r.endpoint.noSurcharge
}

// offersTools tells an agent's turn from a side call, such as one for a title.
func (r *request) offersTools() bool {
	listsTools := func(holder *node) bool { return len(holder.get("tools").items()) > 0 }
	return listsTools(r.body) || slices.ContainsFunc(r.body.get("input").items(), listsTools)
}

func readBody(r *http.Request) ([]byte, error) {
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return readAll(r.Body, r.ContentLength)
	case "gzip":
		plain, err := gzip.NewReader(r.Body)
		if err != nil {
			return nil, err
		}
		return readAll(plain, 0)
	default:
		return nil, fmt.Errorf("it is compressed with %.20q; send it plain or with gzip", encoding)
	}
}

// prepare makes a call safe to hold, or says why it cannot be.
func (m *Meter) prepare(route route, text []byte) (*request, error) {
	body, err := parseObject(text)
	if err != nil {
		return nil, err
	}
	r := &request{
		wire:        route.wire,
		endpoint:    m.endpoints[route.wire.provider()],
		body:        body,
		model:       route.model,
		serverTools: m.serverTools,
		surplus:     map[*node]int64{},
	}
	if r.model == "" {
		r.model = body.get("model").text()
	}
	if r.model == "" || len(r.model) > 200 {
		return nil, errors.New("it names no model")
	}
	if err := r.wire.confine(r); err != nil {
		return nil, err
	}
	r.outline = r.outlined(m.seed)
	return r, nil
}

func (r *request) warn(format string, what string) {
	if w := fmt.Sprintf(format, what); len(r.warnings) < mostWarnings && !slices.Contains(r.warnings, w) {
		r.warnings = append(r.warnings, w)
	}
}

// takeLimit moves the output limit out of the request. The hold decides what goes back.
func (r *request) takeLimit(from *node, key string) error {
	if limit := from.get(key); limit != nil {
		r.limit = limit.count()
		if r.limit == 0 {
			return fmt.Errorf("%s is not a positive number", key)
		}
	}
	from.remove(key)
	return nil
}

// strip removes settings that would make a call dearer than its hold.
func (r *request) strip(from *node, keys ...string) {
	for _, key := range keys {
		if value := from.get(key); value != nil && value.count() != 1 && string(value.raw) != "false" {
			r.warn(removed, key)
		}
		from.remove(key)
	}
}

// refuseStored refuses input that the provider keeps, whose size is unknown.
func (r *request) refuseStored(keys ...string) error {
	for _, key := range keys {
		if r.body.get(key) != nil && !r.serverTools {
			return storedError(key)
		}
	}
	return nil
}

func storedError(what string) error {
	return fmt.Errorf("%s brings in input of unknown size; send the whole conversation, or %s", what, allowIt)
}

// allows reports whether config allows something that no hold can bound, and warns if not.
func (r *request) allows(what string) bool {
	if !r.serverTools {
		r.warn(removed+"; "+allowIt, what)
	}
	return r.serverTools
}

// keepTools removes the tools that fail the test. A call that was made only
// for their sake is refused, or the model would invent their results.
func (r *request) keepTools(keep func(tool *node) bool) error {
	tools := r.body.get("tools")
	if tools == nil || tools.kind == '[' && len(tools.kids) == 0 {
		return nil
	}
	if tools.kind != '[' {
		return errors.New("its tools are not a list")
	}
	tools.removeIf(func(tool *node) bool { return !keep(tool) })
	if len(tools.kids) == 0 {
		return errors.New("all its tools run at the provider, at a cost that has no bound; " + allowIt)
	}
	return nil
}

// image holds a fixed number of tokens in place of an inline image's data.
func (r *request) image(part, data *node, tokens int64) {
	r.surplus[part] = tokens
	if data != nil {
		r.surplus[part] -= int64(len(data.raw))
	}
}

// attachment replaces a file of unknown size with a note, so that the
// conversation can go on. Gemini's text parts have no type.
func (r *request) attachment(part *node, textType string) {
	if r.allows("attached file") {
		return
	}
	part.kids = nil
	if textType != "" {
		part.set("type", literal(`"`+textType+`"`))
	}
	part.set("text", literal(`"[A file was left out here: only text and inline images can be sent.]"`))
}

// fitThinking lowers a thinking budget that would leave no room for the answer.
func (r *request) fitThinking(settings *node, key string, limit int64) {
	if limit != r.limit && settings.get(key).count() >= limit {
		settings.set(key, number(limit/2))
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func readAll(from io.Reader, expected int64) ([]byte, error) {
	var text bytes.Buffer
	text.Grow(int(min(max(expected, 0), 1<<20)) + bytes.MinRead)
	if _, err := text.ReadFrom(io.LimitReader(from, mostBytes+1)); err != nil {
		return nil, err
	}
	if text.Len() > mostBytes {
		return nil, fmt.Errorf("it is larger than %d MB", mostBytes>>20)
	}
	return text.Bytes(), nil
}
