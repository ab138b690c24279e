package work

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

func TestALongCommandIsShownWholeOnlyIfItFails(t *testing.T) {
	const password = "correct-horse-battery-staple"
	command := "install " + strings.Repeat("x", 50) + " " + password + " --with-a-long-flag --last"
	for result, isWhole := range map[spine.CheckResult]bool{spine.Passed: false, spine.Red: true} {
		var log strings.Builder
		j := journal{log: &log, secrets: secret.NewSet(password)}
		j.sayRun(verify.Run{Check: spine.Check{Name: "setup", Command: command, Result: result}})
		if got := log.String(); strings.Contains(got, "--last") != isWhole || strings.Contains(got, "correct") {
			t.Errorf("%s: got %q", result, got)
		}
	}
}
