package beat

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// Secrets lists the credentials in an environment.
func Secrets(environ []string) []string {
	env := envMap(environ)
	values := append(engine.Secrets(environ), env["GITHUB_TOKEN"], env["GH_TOKEN"], env["ACTIONS_RUNTIME_TOKEN"], env["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// hold keeps more values out of everything that the session writes.
func (s *Session) hold(values ...string) {
	s.held = append(s.held, values...)
	s.secrets = secret.NewSet(s.held...)
	if s.forge != nil {
		s.forge.Secrets = s.secrets
	}
}
