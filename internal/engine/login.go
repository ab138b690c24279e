package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
}

// chooseLogin gives nil where the meter has a key for the model of every role.
func (e *Engine) chooseLogin() (*login, error) {
	if chosen := e.cli.findLogin(func(l login) bool { return e.environ.isOn(l.toggle) }); chosen != nil {
		return chosen, nil
	}
	for _, role := range roles() {
		id, err := e.cli.providerOf(e.model(role))
		if err != nil {
			return nil, err
		}
		if !e.environ.hasKey(id) {
			return e.withoutKey(providerNamed(id), e.model(role))
		}
	}
	return nil, nil
}

func (e *Engine) withoutKey(p provider, model string) (*login, error) {
	found := e.cli.findLogin(func(l login) bool { return e.environ.get(l.variable) != "" || e.environ.inHome(l.file) != "" })
	switch {
	case found != nil:
		return found, nil
	case p.id != "":
		key := p.keys[0]
		return nil, &MissingKeyError{
			Problem:     fmt.Sprintf("%s has no key for %s", e.spec.Name, model),
			WorkflowFix: fmt.Sprintf("add the secret %[1]s and give the step `env: {%[1]s: \"${{ secrets.%[1]s }}\"}`", key),
			ShellFix:    fmt.Sprintf("`export %s=...`, or %s", key, e.cli.howToLogIn),
		}
	case len(e.environ.values(e.spec.Env)) > 0:
		return &login{name: "the variables in engine.env"}, nil
	}
	return nil, fmt.Errorf("the meter does not speak to the provider of %s; set that provider's key and list its name in engine.env, or %s",
		model, e.cli.howToLogIn)
}

func (c *cli) findLogin(present func(login) bool) *login {
	if at := slices.IndexFunc(c.logins, present); at >= 0 {
		return &c.logins[at]
	}
	return nil
}

// needsHome is true of a login that its CLI renews in place: a copy would log the user out.
func (l *login) needsHome(env environ) bool { return l != nil && env.inHome(l.home) != "" }

// lend gives the CLI the login's variables, and a copy of each file that one of them names.
func (l *login) lend(s *start) error {
	names := strings.Fields(l.toggle + " " + l.variable + " " + l.pass)
	s.env = append(s.env, s.environ.only(names)...)
	for name := range strings.FieldsSeq(credentialFiles) {
		if path := s.environ.get(name); path != "" && slices.Contains(names, name) {
			s.env = append(s.env, name+"="+filepath.Join(s.folder, name))
			if err := s.copy(path, name); err != nil {
				return fmt.Errorf("%w; correct or unset %s", err, name)
			}
		}
	}
	return nil
}

func (e environ) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(e.get(name)))
}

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
