package spine

import (
	"io/fs"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

// This file holds what versions of loop-engineer after 0.7.0 add to a contract.

// contractEvents is the event log of loop-engineer's own runner.
const contractEvents = ".loop/events.db"

// otherRunner refuses a contract that has an event log, which a beat's edits would contradict.
func otherRunner(policy, state tree) Problems {
	for _, files := range []fs.FS{policy.files, state.files} {
		if _, err := fs.Stat(files, contractEvents); err == nil {
			return Problems{errorAt(contractEvents, 0, "other_runner",
				"this contract has another runner, loop-engineer, which keeps its events here, so loopbeat "+
					"does not run it; go on with that runner, or remove this file to hand the contract over")}
		}
	}
	return nil
}

// readContractPause adds the switch that "paused" sets in a contract's state, on either branch.
func readContractPause(caps *limits.Set, policy, state tree) {
	onBase := policy.open(contractState, stateLimit)
	files := []*source{onBase}
	if here := state.open(contractState, stateLimit); here.text != onBase.text {
		files = append(files, here)
	}
	for _, file := range files {
		paused := gjson.Get(file.text, "paused")
		at := diag.At(file.path, 1+strings.Count(file.text[:paused.Index], "\n"))
		switch words := markdown.Words(paused.String()); {
		case switches.IsOff(words):
		case switches.IsOn(words):
			const reason = `the contract says "paused": true`
			caps.Switches = append(caps.Switches, budget.Switch{On: true, Source: at.String(), Reason: reason})
		default:
			caps.UnclearSwitch(at, Plain(paused.String()), "write true or false")
		}
	}
}
