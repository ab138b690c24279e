package beat

import (
	"errors"
	"fmt"
	"math"
	"strconv"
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

// Explain gives an error's text. Ours end in "; how to fix it"; a bare one from git or the system gets a next step here.
func Explain(err error) string {
	if text := err.Error(); !strings.ContainsAny(text, ";\n") {
		return text + "; try again, and if this stays, run loopbeat doctor"
	}
	return err.Error()
}

// ParseBeats reads how many beats to run.
func ParseBeats(text string) (int, error) {
	if text == "all" {
		return math.MaxInt, nil
	}
	beats, err := strconv.Atoi(text)
	if err != nil || beats < 1 {
		return 0, fmt.Errorf("cannot read %q; write a number from 1 up, or all", text)
	}
	return beats, nil
}
