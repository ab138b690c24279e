package catalog

import (
	"slices"
	"strings"
)

// Find gives the engine of that name. Command is not one of them.
func Find(name string) (Engine, bool) {
	for _, engine := range Engines() {
		if engine.Name == name {
			return engine, true
		}
	}
	return Engine{}, false
}

// FindProvider gives the provider of that name.
func FindProvider(name string) (Provider, bool) {
	for _, provider := range Providers() {
		if provider.Name == name {
			return provider, true
		}
	}
	return Provider{}, false
}

// Pin is the engine's package and version, as npm takes them.
func (e Engine) Pin() string { return e.Package + "@" + e.Version }

// ProviderOf names the provider that serves a model to this engine, which need not be one of
// Providers. It is false if the model has to name its provider and does not.
func (e Engine) ProviderOf(model string) (string, bool) {
	if e.Provider != "" {
		return e.Provider, true
	}
	provider, _, found := strings.Cut(model, "/")
	if found {
		return provider, true
	}
	// A bare name is the provider's whose default model starts with the same word, such as claude or gpt.
	family, _, _ := strings.Cut(model, "-")
	for _, p := range Providers() {
		if slices.Contains(e.OnlyProviders, p.Name) && strings.HasPrefix(p.DefaultModel, family+"-") {
			return p.Name, true
		}
	}
	return "", false
}

// CanUse reports whether the engine's models may name that provider.
func (e Engine) CanUse(provider string) bool {
	return len(e.OnlyProviders) == 0 || slices.Contains(e.OnlyProviders, provider)
}

// DefaultModel is the model that the engine runs on where none is named. An engine that can use
// any provider takes the first for which hasKey is true, or else the first of all.
func (e Engine) DefaultModel(hasKey func(Provider) bool) string {
	if provider, found := FindProvider(e.Provider); found {
		return provider.DefaultModel
	}
	providers := slices.DeleteFunc(Providers(), func(p Provider) bool { return !e.CanUse(p.Name) })
	chosen := providers[0]
	if at := slices.IndexFunc(providers, hasKey); at >= 0 {
		chosen = providers[at]
	}
	return chosen.Name + "/" + chosen.DefaultModel
}

// Names lists what a config may name as its engine: the CLIs, then Command.
func Names() []string {
	names := collect(func(e Engine) []string { return []string{e.Name} })
	return append(names, Command)
}

// KeyVariables lists every variable that holds a provider's key.
func KeyVariables() []string {
	var names []string
	for _, provider := range Providers() {
		names = append(names, provider.KeyVariables...)
	}
	return names
}

// GatewayVariables lists the variables that hold a gateway's token or headers.
func GatewayVariables() []string {
	var names []string
	for _, provider := range Providers() {
		names = append(names, provider.TokenVariable, provider.HeadersVariable)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// ModelCredentials lists every variable that pays for a model: the providers' keys,
// what gateways take, and the engines' tokens.
func ModelCredentials() []string {
	return slices.Concat(KeyVariables(), GatewayVariables(), collect(func(e Engine) []string { return e.Tokens }))
}

// SecretVariables lists every variable that holds a credential of any engine.
func SecretVariables() []string {
	return append(ModelCredentials(), collect(func(e Engine) []string { return e.CloudSecrets })...)
}

// LoginPlaces lists the paths under HOME where any engine keeps a login.
func LoginPlaces() []string {
	return collect(func(e Engine) []string { return e.LoginPlaces })
}

// RulesFiles lists the names of the files that any engine reads a folder's instructions from.
func RulesFiles() []string {
	return collect(func(e Engine) []string { return []string{e.RulesFile} })
}

// GuardedPaths lists the settings and rules of every engine, as gitignore patterns. They
// act on later beats, so an agent may not change them.
func GuardedPaths() []string {
	return append(RulesFiles(), collect(func(e Engine) []string { return e.Guarded })...)
}

// collect joins one list of every engine, without repeats or empty values.
func collect(list func(Engine) []string) []string {
	var all []string
	for _, engine := range Engines() {
		for _, value := range list(engine) {
			if value != "" && !slices.Contains(all, value) {
				all = append(all, value)
			}
		}
	}
	return all
}
