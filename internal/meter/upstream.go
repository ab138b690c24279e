package meter

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Upstream is where a provider's calls go, and what pays for them. It needs a Key or a Token.
type Upstream struct {
	Key     string
	BaseURL string // the provider's own if empty; it may have a path, with or without the API's version at its end
	Token   string // a gateway's bearer token
	Headers string // further headers for a gateway, one "Name: value" a line
}

// secretLength tells a real key from a placeholder, such as a local server takes.
// A placeholder can be a word of an honest answer, and is masked only in errors.
const secretLength = 16

var (
	headerLine     = lazy.Regexp(`^([\w.-]+)[ \t]*:[ \t]*([ -~]*)$`)
	credentialName = lazy.Regexp(`(?i)auth|key|token|secret|password|cookie`)
	labelName      = lazy.Regexp(`(?i)-(referer|title|agent|beta|version|repo|repository)$`)
)

// Secrets gives the key, the token, and each header's value that is long or is named like a credential.
// Any other, such as "openai" or "true", is a word that honest text has too. So is a label of
// any length, such as the repository's address, and a change that held it would be thrown away.
func (u Upstream) Secrets() []string {
	secrets := []string{u.Key, u.Token}
	headers, _ := readHeaders(u.Headers) // Start reports a line that cannot be read.
	for name := range headers {
		value := strings.TrimPrefix(headers.Get(name), "Bearer ")
		mayBeAKey := len(value) >= secretLength && !labelName().MatchString(name)
		if mayBeAKey || credentialName().MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	// The longest come first, since one may hold another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// SecretsIn gives what is secret in a variable that holds a credential: all of it, or some of a gateway's headers.
func SecretsIn(variable, value string) []string {
	for _, p := range catalog.Providers() {
		if variable == p.HeadersVariable {
			return Upstream{Headers: value}.Secrets()
		}
	}
	return Upstream{Key: value}.Secrets()
}

// readHeaders gives the headers that it could read, and the number of a line that is not one, or 0.
func readHeaders(text string) (headers http.Header, badLine int) {
	headers = http.Header{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if match := headerLine().FindStringSubmatch(line); match != nil {
			headers.Set(match[1], match[2])
		} else if line != "" {
			badLine = cmp.Or(badLine, i+1)
		}
	}
	return headers, badLine
}

// endpoint is an upstream that has been checked.
type endpoint struct {
	provider    Provider
	baseURL     string
	header      http.Header // the credentials, and a gateway's own headers
	secrets     []string
	keyVariable string // the one to name where the credentials are at fault

	// What its answers have shown. The meter's lock guards these.
	noSurcharge bool // a call that named no region was served at the standard rate
	refusesTier bool // it takes no service_tier
	cannotCount bool // it has no token count, or has given one that was too low
}

// resolve checks the upstreams that have a key or a token.
func resolve(given map[Provider]Upstream) (map[Provider]*endpoint, error) {
	endpoints := map[Provider]*endpoint{}
	for p, u := range given {
		u.Key = strings.TrimSpace(u.Key)
		u.Token = strings.TrimSpace(u.Token)
		if u.Key == "" && u.Token == "" {
			continue
		}
		e, err := newEndpoint(p, u)
		if err != nil {
			return nil, err
		}
		endpoints[p] = e
	}
	return endpoints, nil
}

func newEndpoint(p Provider, u Upstream) (*endpoint, error) {
	const notAKey = "%s holds a line break or another character that no key has; set it to the key alone"
	entry := p.entry()
	baseURL := strings.TrimRight(cmp.Or(strings.TrimSpace(u.BaseURL), entry.URL), "/")
	header, badLine := readHeaders(u.Headers)
	switch {
	case !isPrintable(u.Key):
		return nil, fmt.Errorf(notAKey, p.keyVariable())
	case !isPrintable(u.Token):
		return nil, fmt.Errorf(notAKey, entry.TokenVariable)
	case badLine > 0:
		return nil, fmt.Errorf("line %d of %s is not a header; write one a line, like `X-Team: tools`",
			badLine, entry.HeadersVariable)
	case !isPlainAddress(baseURL):
		return nil, fmt.Errorf("%s is not a plain http or https address; write it like %s, or unset it",
			entry.URLVariable, entry.URL)
	}
	// The meter has to read what comes back, so it alone says how that may be compressed.
	header.Del("Accept-Encoding")
	for name, value := range credentialHeaders(p, u) {
		if header.Get(name) == "" {
			header.Set(name, value)
		}
	}
	e := &endpoint{provider: p, baseURL: baseURL, header: header, secrets: u.Secrets(), keyVariable: p.keyVariable()}
	if u.Token != "" {
		e.keyVariable = entry.TokenVariable
	}
	return e, nil
}

func credentialHeaders(p Provider, u Upstream) map[string]string {
	headers := map[string]string{}
	switch {
	case u.Key == "":
	case p == Anthropic:
		headers["X-Api-Key"] = u.Key
	case p == OpenAI:
		headers["Authorization"] = "Bearer " + u.Key
	case p == Google:
		headers["X-Goog-Api-Key"] = u.Key
	}
	if u.Token != "" {
		headers["Authorization"] = "Bearer " + u.Token
	}
	return headers
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

// isPlainAddress is true of a web address with no user, query or fragment.
func isPlainAddress(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "?#") {
		return false
	}
	isWeb := parsed.Scheme == "http" || parsed.Scheme == "https"
	return isWeb && parsed.Host != "" && parsed.User == nil
}
