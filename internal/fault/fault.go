// Package fault tells a person's mistakes from other failures, and gives each its exit code.
package fault

import (
	"errors"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks wrong usage or unreadable policy: a person has to change something, and nothing was spent.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// ExitCode maps an error to the process's status.
func ExitCode(err error) int {
	if errors.As(err, new(usageError)) || errors.As(err, new(spine.Problems)) {
		return 2
	}
	return 1
}

// Explain gives an error's text. The program's own errors end in "; how to fix it".
// A bare one from git or the system gets a next step here.
func Explain(err error) string {
	if text := err.Error(); !strings.ContainsAny(text, ";\n") {
		return text + "; try again, and if this stays, run loopbeat doctor"
	}
	return err.Error()
}
