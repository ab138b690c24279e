package engine

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
)

const (
	modelTokens  = `CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_AUTH_TOKEN AWS_BEARER_TOKEN_BEDROCK`
	loginSecrets = modelTokens + ` AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_CONTAINER_AUTHORIZATION_TOKEN`
	githubTokens = `GITHUB_TOKEN GH_TOKEN GITHUB_ENTERPRISE_TOKEN GH_ENTERPRISE_TOKEN INPUT_GITHUB-TOKEN INPUT_GITHUB_TOKEN
		ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN`

	// A shorter value could be part of another variable by chance.
	shortestSecret = 8
)

// provider names the variables of a maker of models. The first key is the usual one.
type provider struct {
	id      meter.Provider
	keys    []string
	baseURL string
}

func providers() []provider {
	return []provider{
		{meter.Anthropic, []string{"ANTHROPIC_API_KEY"}, "ANTHROPIC_BASE_URL"},
		{meter.OpenAI, []string{"OPENAI_API_KEY", "CODEX_API_KEY"}, "OPENAI_BASE_URL"},
		{meter.Google, []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, "GOOGLE_GEMINI_BASE_URL"},
	}
}

// providerNamed is the zero provider for one that the meter does not speak to.
func providerNamed(id meter.Provider) provider {
	for _, p := range providers() {
		if p.id == id {
			return p
		}
	}
	return provider{}
}

// Upstreams gives the real key and base URL of each provider that has a key in variables.
func Upstreams(variables []string) map[meter.Provider]meter.Upstream {
	env := environ(variables)
	upstreams := map[meter.Provider]meter.Upstream{}
	for _, p := range providers() {
		if keys := env.values(p.keys); len(keys) > 0 {
			upstreams[p.id] = meter.Upstream{Key: keys[0], BaseURL: env.get(p.baseURL)}
		}
	}
	return upstreams
}

// Secrets gives every credential of any engine in variables.
func Secrets(variables []string) []string {
	return environ(variables).values(append(keyNames(), strings.Fields(loginSecrets)...))
}

func keyNames() (names []string) {
	for _, p := range providers() {
		names = append(names, p.keys...)
	}
	return names
}

// standIns points each provider's clients at the meter.
func standIns(session *meter.Session) (env []string) {
	for _, p := range providers() {
		if url := session.URL(p.id); url != "" {
			env = append(env, p.baseURL+"="+url, p.keys[0]+"="+session.Key())
		}
	}
	return env
}

// environ is the program's environment. A blank variable counts as unset, as that is
// what a workflow makes of a missing secret.
type environ []string

func (e environ) get(name string) string { return strings.TrimSpace(proc.Getenv(e, name)) }

func (e environ) values(names []string) (values []string) {
	for _, name := range names {
		if value := e.get(name); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// only keeps the entries of the given names.
func (e environ) only(names []string) []string {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(names, name) || e.get(name) == ""
	})
}

func (e environ) hasKey(id meter.Provider) bool { return len(e.values(providerNamed(id).keys)) > 0 }

// mayPass refuses a name that would give the agent a provider's key or a GitHub token.
func (e environ) mayPass(names []string) error {
	for _, name := range names {
		if key := e.reveals(name, keyNames()); key != "" {
			return errorOfKind(ErrMisconfigured, "engine.env lists %s, which would give the agent the real %s and lift the cap; "+
				"remove it, as the agent gets a stand-in key that works through the meter", name, key)
		}
		if token := e.reveals(name, strings.Fields(githubTokens)); token != "" {
			return errorOfKind(ErrMisconfigured, "engine.env lists %s, which would give the agent the GitHub token in %s; "+
				"remove it, as loopbeat itself pushes and opens pull requests", name, token)
		}
	}
	return nil
}

// reveals names the credential that a variable is or contains, if any.
func (e environ) reveals(name string, credentials []string) string {
	if slices.Contains(credentials, name) {
		return name
	}
	for _, credential := range credentials {
		if value := e.get(credential); len(value) >= shortestSecret && strings.Contains(e.get(name), value) {
			return credential
		}
	}
	return ""
}
