package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// VariableError says why a variable cannot be used. It never holds the value.
type VariableError struct {
	Name    string
	Message string // with the name, the cause and the fix
}

func (e VariableError) Error() string { return e.Message }

// CheckVariables gives all that is wrong with the variables that a loop's workspaces need.
// A blank one counts as unset, as that is what a workflow makes of a missing secret.
func CheckVariables(environ []string, loop config.Loop) (found []VariableError) {
	add := func(key, name, problem string) {
		if problem != "" {
			found = append(found, VariableError{name, fmt.Sprintf("%s: lists %s, which %s", key, name, problem)})
		}
	}
	for _, name := range loop.Env {
		problem := problemWithValue(environ, name)
		if held := heldIn(environ, name, loop.Secrets); problem == "" && held != "" {
			problem = "would give the agent the secret in " + held + "; list it under secrets:"
		}
		add("env", name, problem)
	}
	if loop.Level >= config.DraftPulls { // no command runs below that
		for _, name := range loop.Secrets {
			problem := problemWithValue(environ, name)
			if problem == "" && len(valueOf(environ, name)) < secret.Shortest {
				const tooShort = "has under %d characters, too few to mask; use a longer one, or list it under env:"
				problem = fmt.Sprintf(tooShort, secret.Shortest)
			}
			add("secrets", name, problem)
		}
	}
	if _, err := readCacheLimit(environ); err != nil {
		found = append(found, VariableError{cacheLimitVariable, err.Error()})
	}
	return found
}

func problemWithValue(environ []string, name string) string {
	if valueOf(environ, name) == "" {
		return "is not set; set it (in a workflow, under env: of loopbeat's step), or remove it from the config"
	}
	if key := heldIn(environ, name, catalog.ModelCredentials()); key != "" {
		return "holds the model's key from " + key + "; an agent's code could spend past the cap with it, so remove it"
	}
	if token := heldIn(environ, name, secret.GitHubVariables()); token != "" {
		return "holds the loop's own GitHub token from " + token + "; give it a token of its own that only reads"
	}
	return ""
}

// heldIn names one of the credentials whose value a variable contains, if there is one.
func heldIn(environ []string, name string, credentials []string) string {
	for _, credential := range credentials {
		secrets := meter.SecretsIn(credential, valueOf(environ, credential))
		if secret.NewSet(secrets...).HasValue([]byte(valueOf(environ, name))) {
			return credential
		}
	}
	return ""
}

func valueOf(environ []string, name string) string {
	return strings.TrimSpace(proc.Getenv(environ, name))
}

// SecretValues gives what is to be masked for a loop. A secret of several lines, such as a key,
// is also known by each long line, since programs indent and prefix what they print.
func SecretValues(environ []string, loop config.Loop) (values []string) {
	const shortestLine = 32 // shorter ones are markers, such as a key's last line, and the keys of JSON
	for _, name := range loop.Secrets {
		value := valueOf(environ, name)
		if value != "" {
			values = append(values, value)
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if line != value && len(line) >= shortestLine && !strings.ContainsRune(line, ' ') {
				values = append(values, line)
			}
		}
	}
	return values
}

// ownSecrets knows only the loop's secrets. It is nil if there are none.
func (f *Factory) ownSecrets() *secret.Set {
	if len(f.Loop.Secrets) == 0 {
		return nil
	}
	return secret.NewSet(SecretValues(f.Environ, f.Loop)...)
}

// entries gives NAME=value for each name.
func (f *Factory) entries(names []string) (entries []string) {
	for _, name := range names {
		entries = append(entries, name+"="+proc.Getenv(f.Environ, name))
	}
	return entries
}

// environWithoutSecrets keeps from the agent a secret that every sandbox would inherit, such as a registry's address.
func (f *Factory) environWithoutSecrets() []string {
	return slices.DeleteFunc(slices.Clone(f.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(f.Loop.Secrets, name)
	})
}

// ownHome is for the project's commands. Only a logged-in agent has use for the user's real one.
func (w *Workspace) ownHome() string { return "HOME=" + w.Sandbox.Home() }

// envWithSecrets is what setup, services and checks get beyond the sandbox's environment.
func (w *Workspace) envWithSecrets() []string {
	secrets := w.factory.entries(w.factory.Loop.Secrets)
	return slices.Concat(secrets, w.Proxy.Overrides(secrets), []string{w.ownHome()})
}
