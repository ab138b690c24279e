package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// Upstreams gives the real credentials and base URL of each provider that has a key or a token in variables.
func Upstreams(variables []string) map[meter.Provider]meter.Upstream {
	env := environ(variables)
	upstreams := map[meter.Provider]meter.Upstream{}
	for _, p := range catalog.Providers() {
		if env.hasKey(p) {
			upstreams[meter.Provider(p.Name)] = meter.Upstream{
				Key:     cmp.Or(env.values(p.KeyVariables)...),
				BaseURL: env.get(p.URLVariable),
				Token:   env.get(p.TokenVariable),
				Headers: env.get(p.HeadersVariable),
			}
		}
	}
	return upstreams
}

// Secrets gives every credential of any engine in variables. Of a gateway's headers, it gives the secret values.
func Secrets(variables []string) (secrets []string) {
	for _, name := range catalog.SecretVariables() {
		secrets = append(secrets, meter.SecretsIn(name, environ(variables).get(name))...)
	}
	return secrets
}

// meterVariables points a provider's clients at the meter, with the session's stand-in key.
func meterVariables(session *meter.Session, name meter.Provider) []string {
	provider, _ := catalog.FindProvider(string(name))
	return []string{provider.URLVariable + "=" + session.URL(name), provider.KeyVariables[0] + "=" + session.Key()}
}

// allMeterVariables does the same for each provider that the meter has a key for.
func allMeterVariables(session *meter.Session) (env []string) {
	for _, provider := range catalog.Providers() {
		if name := meter.Provider(provider.Name); session.URL(name) != "" {
			env = append(env, meterVariables(session, name)...)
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

// hasKey reports whether the meter can pay for the provider's models, with its key or a gateway's token.
func (e environ) hasKey(p catalog.Provider) bool {
	return len(e.values(p.KeyVariables)) > 0 || e.get(p.TokenVariable) != ""
}

// forAgent gives the entries of the names in engine.env, less a gateway's token and headers where the meter sends them.
func (e environ) forAgent(names []string) []string {
	names = slices.Clone(names)
	for _, p := range catalog.Providers() {
		if e.hasKey(p) {
			names = slices.DeleteFunc(names, func(name string) bool {
				return name == p.TokenVariable || name == p.HeadersVariable
			})
		}
	}
	return e.only(names)
}

// checkAgentVariables refuses a name that would give the agent a provider's key or a GitHub token.
func (e environ) checkAgentVariables(names []string) error {
	for _, name := range names {
		if slices.Contains(catalog.GatewayVariables(), name) {
			continue // forAgent leaves it out.
		}
		if key := e.credentialIn(name, slices.Concat(catalog.KeyVariables(), catalog.GatewayVariables())); key != "" {
			return errorOfKind(ErrMisconfigured,
				"engine.env lists %s, which would give the agent the real %s and lift the cap; "+
					"remove it, as the agent gets a stand-in key that works through the meter", name, key)
		}
		if token := e.credentialIn(name, secret.GitHubVariables()); token != "" {
			return errorOfKind(ErrMisconfigured,
				"engine.env lists %s, which would give the agent the GitHub token in %s; "+
					"remove it, as loopbeat itself pushes and opens pull requests", name, token)
		}
	}
	return nil
}

// credentialIn names the credential that a variable is or contains, if any.
func (e environ) credentialIn(name string, credentials []string) string {
	if slices.Contains(credentials, name) {
		return name
	}
	for _, credential := range credentials {
		for _, value := range meter.SecretsIn(credential, e.get(credential)) {
			if len(value) >= secret.Shortest && strings.Contains(e.get(name), value) {
				return credential
			}
		}
	}
	return ""
}
