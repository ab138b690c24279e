package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
)

// Variables that name a file of credentials, which the sandbox's user may be unable to read.
const credentialFiles = "GOOGLE_APPLICATION_CREDENTIALS AWS_WEB_IDENTITY_TOKEN_FILE"

// login is a way for a CLI to pay without an API key, and so without the meter.
// It is found by one of toggle, variable and file.
type login struct {
	name     string
	toggle   string // a variable that chooses it, even over an API key
	variable string // a variable that holds it
	file     string // a file that holds it, relative to HOME

	pass         string // further variables that the CLI needs
	home         string // a path under HOME that the CLI uses in place, if it exists
	model        string // replaces the CLI's default
	subscription bool

	service string // for catalog.ServiceHosts, where that is not the model's provider
	address string // a variable that moves the service, and that the adapter passes on in its own way
}

// chooseLogin gives nil where the meter has a key for the model of every role.
func (e *Engine) chooseLogin() (*login, error) {
	if chosen := e.cli.findLogin(e.environ.togglesOn); chosen != nil {
		return chosen, nil
	}
	for _, role := range roles() {
		model := e.model(role)
		name, named := e.cli.ProviderOf(model)
		if !named {
			example := e.cli.DefaultModel(environ(nil).hasKey)
			return nil, fmt.Errorf("the model %q names no provider, which %s needs; write it like %s",
				model, e.cli.Name, example)
		}
		if !e.cli.CanUse(name) {
			return nil, fmt.Errorf("%s cannot use the model %q; choose one from %s",
				e.cli.Name, model, strings.Join(e.cli.OnlyProviders, " or "))
		}
		provider, metered := catalog.FindProvider(name)
		if e.environ.hasKey(provider) {
			continue
		}
		if found := e.cli.findLogin(e.environ.holdsLogin); found != nil {
			return found, nil
		}
		if metered {
			return nil, e.missingKey(provider, model)
		}
		return e.loginFromConfig(model)
	}
	return nil, nil
}

func (e *Engine) missingKey(provider catalog.Provider, model string) error {
	key := provider.KeyVariables[0]
	shellFix := fmt.Sprintf("`export %s=...`", key)
	if e.cli.howToLogIn != "" {
		shellFix += ", or " + e.cli.howToLogIn
	}
	return &MissingKeyError{
		Problem:     fmt.Sprintf("%s has no key for %s", e.spec.Name, model),
		WorkflowFix: addSecretAdvice(key),
		ShellFix:    shellFix,
	}
}

// addSecretAdvice says how a workflow supplies a variable.
func addSecretAdvice(name string) string {
	return fmt.Sprintf("add the secret %[1]s and give the step `env: {%[1]s: \"${{ secrets.%[1]s }}\"}`", name)
}

// loginFromConfig is for a provider that the meter does not speak to, whose key engine.env has to pass on.
func (e *Engine) loginFromConfig(model string) (*login, error) {
	if len(e.environ.values(e.spec.Env)) == 0 {
		return nil, fmt.Errorf("the meter does not speak to the provider of %s; "+
			"set that provider's key and list its name in engine.env, or %s", model, e.cli.howToLogIn)
	}
	return &login{name: "the variables in engine.env"}, nil
}

func (c *cli) findLogin(present func(login) bool) *login {
	if at := slices.IndexFunc(c.logins, present); at >= 0 {
		return &c.logins[at]
	}
	return nil
}

// needsHome is true of a login that its CLI renews in place: a copy would log the user out.
func (l *login) needsHome(env environ) bool { return l != nil && env.inHome(l.home) != "" }

// passTo gives the CLI the login's variables, and a copy of each file that one of them names.
func (l *login) passTo(inv *invocation) error {
	names := strings.Fields(l.toggle + " " + l.variable + " " + l.pass)
	inv.env = append(inv.env, inv.environ.only(names)...)
	for name := range strings.FieldsSeq(credentialFiles) {
		if path := inv.environ.get(name); path != "" && slices.Contains(names, name) {
			inv.env = append(inv.env, name+"="+filepath.Join(inv.folder, name))
			if err := inv.copy(path, name); err != nil {
				return fmt.Errorf("%w; correct or unset %s", err, name)
			}
		}
	}
	return nil
}

func (e environ) togglesOn(l login) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(e.get(l.toggle)))
}

func (e environ) holdsLogin(l login) bool { return e.get(l.variable) != "" || e.inHome(l.file) != "" }

// inHome gives the full path of something under HOME, or "" if it is not there.
func (e environ) inHome(name string) string {
	path := filepath.Join(e.get("HOME"), name)
	if name == "" || !filepath.IsAbs(path) {
		return ""
	}
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
