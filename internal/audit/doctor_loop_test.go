package audit

import (
	"fmt"
	"testing"

	"github.com/loopbeat/loopbeat/internal/engine"
)

func TestAMissingKeyGetsOnlyTheFixThatApplies(t *testing.T) {
	missing := &engine.MissingKeyError{Problem: "no key", WorkflowFix: "add a secret", ShellFix: "export it"}
	fault := fmt.Errorf("server docs: %w", missing)
	for inWorkflow, want := range map[bool]string{
		true:  "server docs: no key; add a secret",
		false: "server docs: no key; export it",
	} {
		if got := withOneFix(fault, inWorkflow); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
