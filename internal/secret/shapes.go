package secret

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// shape is a kind of key. Its pattern begins with a literal, which makes the search fast.
type shape struct {
	kind    string
	pattern *regexp.Regexp
	// word is set where the prefix also occurs by chance, inside words or base64.
	word bool
}

var shapes = sync.OnceValue(func() []shape {
	anywhere := func(kind, pattern string) shape { return shape{kind, regexp.MustCompile(pattern), false} }
	word := func(kind, pattern string) shape { return shape{kind, regexp.MustCompile(pattern), true} }
	return []shape{
		anywhere("a GitHub token", `ghs_\d+_[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}`),
		anywhere("a GitHub token", `ghs_\d+_[\w.-]{100,}`),
		anywhere("a GitHub token", `gh[pousr]_[A-Za-z0-9]{36,}`),
		anywhere("a GitHub token", `github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{40,}`),
		anywhere("a GitLab token", `glpat-[\w-]{20,}(?:\.[\w-]+)*`),
		anywhere("an Anthropic key", `sk-ant-[a-z]+\d\d-[\w-]{32,}`),
		word("an OpenAI key", `sk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48,})`),
		word("an OpenRouter key", `sk-or-v1-[0-9a-f]{64}`),
		word("a Google API key", `AIza[\w-]{35,}`),
		anywhere("a Google OAuth credential", `ya29\.[\w.-]{50,}`),
		anywhere("a Google OAuth credential", `GOCSPX-[\w-]{28}`),
		word("an AWS access key", `AKIA[A-Z0-9]{16}\b`),
		word("an AWS access key", `ASIA[A-Z2-7]{16}\b`),
		anywhere("an AWS secret key", `aws_secret_access_key["']?\s?[=:]\s?["']?[A-Za-z0-9/+]{40}`),
		anywhere("an AWS secret key", `AWS_SECRET_ACCESS_KEY["']?\s?[=:]\s?["']?[A-Za-z0-9/+]{40}`),
		anywhere("a Slack token", `xox[abeprs]-\d+-[A-Za-z0-9-]{16,}`),
		anywhere("a Slack token", `xapp-\d-[A-Z0-9]+-\d+-[A-Za-z0-9]{16,}`),
		anywhere("a Slack webhook", `hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]+/){2,3}[A-Za-z0-9]{20,}`),
		anywhere("a Discord webhook", `discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/[\w-]{40,}`),
		word("an npm token", `npm_[A-Za-z0-9]{36}\b`),
		anywhere("a PyPI token", `pypi-AgE[\w-]{50,}`),
		word("a Stripe key", `sk_live_[A-Za-z0-9]{24,}`),
	}
})

func shapedKeys(data []byte) []span {
	found := discordTokens(data)
	for _, s := range shapes() {
		if prefix, _ := s.pattern.LiteralPrefix(); !bytes.Contains(data, []byte(prefix)) {
			continue
		}
		for _, at := range s.pattern.FindAllIndex(data, -1) {
			if !isExample(data[at[0]:at[1]]) && (!s.word || startsWord(data, at[0])) {
				found = append(found, span{at[0], at[1], s.kind})
			}
		}
	}
	return found
}

// isExample knows the placeholders that documentation uses.
func isExample(key []byte) bool {
	return bytes.Contains(key, []byte("EXAMPLE")) || bytes.Contains(bytes.ToLower(key), []byte("xxxxxxxxxxxx"))
}

// The end of an escape, in a string, a URL or a terminal, after which a word may start.
var escapeEnd = lazy.Regexp(`(?:\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*m)$`)

func startsWord(data []byte, at int) bool {
	return at == 0 || !isAlphanumeric(data[at-1]) || escapeEnd().Match(data[max(0, at-16):at])
}

func isAlphanumeric(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

var discordToken = lazy.Regexp(`[MNO][DTjz][A-Za-z0-9][w-z0-5][A-Za-z0-9]{20,22}\.[\w-]{6}\.[\w-]{27,40}`)

// discordTokens have no prefix: they are a number in base64, a time and a signature.
// The search goes by the two dots between those.
func discordTokens(data []byte) (found []span) {
	for dot := range occurrences(data, []byte(".")) {
		if !mayBeFirstDot(data, dot) {
			continue
		}
		from := max(0, dot-27)
		if at := discordToken().FindIndex(data[from:min(len(data), dot+48)]); at != nil {
			found = append(found, span{from + at[0], from + at[1], "a Discord token"})
		}
	}
	return found
}

// mayBeFirstDot is a quick test of whether a dot can be the first of a Discord token's two.
func mayBeFirstDot(data []byte, dot int) bool {
	hasRoom := dot >= 24 && dot+34 < len(data)
	return hasRoom && data[dot+7] == '.' && isAlphanumeric(data[dot-1])
}

const (
	keyBegin   = "-----BEGIN "
	longestKey = 16 << 10
)

type keyPatterns struct{ header, body, footer, lines *regexp.Regexp }

var keyBlock = sync.OnceValue(func() keyPatterns {
	return keyPatterns{
		header: regexp.MustCompile(keyBegin + `[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`),
		body:   regexp.MustCompile(`[A-Za-z0-9+/]{40}`),
		footer: regexp.MustCompile(`-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`),
		lines:  regexp.MustCompile(`^[A-Za-z0-9+/=]+(?:(?:\\[nr]|\s)+[A-Za-z0-9+/=]{16,})*`),
	}
})

// privateKeys finds blocks with key material in them: code that only names the header is no secret.
// A block that was cut off ends with its last line of base64.
func privateKeys(data []byte) (found []span) {
	const longestPreamble = 256
	p := keyBlock()
	for _, header := range p.header.FindAllIndex(data, -1) {
		rest := data[header[1]:min(len(data), header[1]+longestKey)]
		body := p.body.FindIndex(rest[:min(len(rest), longestPreamble)])
		if body == nil {
			continue
		}
		footer := p.footer.FindIndex(rest)
		if footer == nil {
			end := header[1] + body[0] + len(p.lines.Find(rest[body[0]:]))
			found = append(found, span{header[0], end, "a private key"})
		} else if footer[0] > body[0] {
			found = append(found, span{header[0], header[1] + footer[1], "a private key"})
		}
	}
	return found
}

// openKey returns where a block starts that may not have ended yet, or len(data).
func openKey(data []byte) int {
	p := keyBlock()
	for _, header := range p.header.FindAllIndex(data, -1) {
		if rest := data[header[1]:]; len(rest) < longestKey && !p.footer.Match(rest) {
			return header[0]
		}
	}
	return len(data)
}
