package app

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/engine"
)

// Secrets lists the credentials in an environment.
func Secrets(environ []string) []string {
	env := envMap(environ)
	values := engine.Secrets(environ)
	tokens := []string{"GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"}
	for _, name := range tokens {
		values = append(values, env[name])
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// OnSecret has a function told of each secret that the session learns from the config, before any command gets it.
func (s *Session) OnSecret(tell func(value string)) { s.secrets.OnAdd = tell }
