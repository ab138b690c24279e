package engine

import (
	"errors"
	"fmt"
)

// Errors of Prepare that a caller may tell apart with errors.Is.
var (
	// ErrMisconfigured is a fault in engine.env, effort or version, which no environment can make up for.
	ErrMisconfigured = errors.New("the engine is misconfigured")
	// ErrNotInstalled means that only the CLI is missing: Prepare looks for it last.
	ErrNotInstalled = errors.New("the engine is not installed")
)

// kindError has a message of its own, and matches its kind.
type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

func errorOfKind(kind error, format string, args ...any) error {
	return &kindError{kind: kind, message: fmt.Sprintf(format, args...)}
}

// MissingKeyError means that an engine has neither a key for a model nor a login, or lacks an MCP server's token.
type MissingKeyError struct {
	Problem     string
	WorkflowFix string
	ShellFix    string
}

func (e *MissingKeyError) Error() string {
	return fmt.Sprintf("%s; in a workflow, %s; in a shell, %s", e.Problem, e.WorkflowFix, e.ShellFix)
}
