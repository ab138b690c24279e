package contract

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/loopbeat/loopbeat/spine"
)

const succeeded = "Succeeded"

// endings are the seven terminal states, in the order that a manifest lists them.
func endings() []string {
	return []string{
		succeeded, "FailedUnverifiable", "FailedBlocked", "FailedBudget", "FailedSafety", "FailedSpecGap",
		"AbortedByHuman",
	}
}

func (d *doctor) checkEnding() {
	d.checkInside(d.state, d.state.fields["checkpoint_path"], "checkpoint_path")
	d.checkInside(d.terminal, d.terminal.fields["evidence"], "evidence")
	d.checkInside(d.terminal, d.terminal.fields["lessons_ref"], "lessons_ref")
	ending := as[string](d.terminal.fields["state"])
	inState := d.state.fields["terminal_state"]
	switch {
	case !slices.Contains(endings(), ending) || d.state.fields == nil:
	case inState == nil:
		// The record is written first, so this is what a run leaves if it is cut off between the two.
		d.note(spine.Warning, statePath, d.state.line("terminal_state"), "unfinished_terminal",
			"the terminal record says "+ending+", and the state does not yet", "set terminal_state to "+ending)
	case inState != ending && slices.Contains(endings(), as[string](inState)):
		d.contradiction("the record says "+ending+", but the state says "+as[string](inState),
			"make both name the true ending", "state")
	}
	if ending == succeeded {
		d.checkCriteria()
		d.checkEvidence()
	}
}

func (d *doctor) contradiction(what, fix string, steps ...string) {
	d.fail(d.terminal.file, d.terminal.line(steps...), "contradictory_terminal", what, fix)
}

const proveOrFail = "prove it, or record the ending FailedUnverifiable"

func (d *doctor) checkCriteria() {
	if d.terminal.fields["false_completion"] == true {
		d.contradiction("success is marked as a false completion", proveOrFail, "false_completion")
	}
	criteria := as[object](d.terminal.fields["criteria_met"])
	if !slices.Contains(slices.Collect(maps.Values(criteria)), any(true)) {
		d.contradiction("success is claimed with no criterion met", proveOrFail, "criteria_met")
		return
	}
	for _, name := range slices.Sorted(maps.Keys(criteria)) {
		if criteria[name] == false {
			d.contradiction("success is claimed with criterion "+shown(name)+" not met",
				proveOrFail, "criteria_met", name)
		}
	}
}

// checkEvidence also takes a file of the same name anywhere in .loop, as metrics does, since evidence may be archived.
func (d *doctor) checkEvidence() {
	cited := d.terminal.fields["evidence"]
	if empty(cited) {
		d.contradiction("success is claimed with no evidence", proveOrFail, "evidence")
	}
	kept := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, name := range newReader(d.Files).filesInLoop("") {
			names[path.Base(name)] = true
		}
		return names
	})
	for i, entry := range as[[]any](cited) {
		name := spine.FileNamed(as[string](entry))
		if name == "" || leavesRoot(name) || path.IsAbs(name) {
			continue
		}
		if _, err := fs.Stat(d.Files, name); errors.Is(err, fs.ErrNotExist) && !kept()[path.Base(name)] {
			d.contradiction("the evidence "+shown(entry)+" does not exist",
				"restore it, or correct the path", "evidence", strconv.Itoa(i))
		}
	}
}

// checkInside reports a path, or those of a list, that lead out of the workspace.
func (d *doctor) checkInside(rec record, value any, steps ...string) {
	for i, entry := range as[[]any](value) {
		d.checkInside(rec, as[string](entry), append(steps, strconv.Itoa(i))...)
	}
	name := spine.FileNamed(as[string](value))
	if name == "" {
		return
	}
	if path.IsAbs(name) {
		d.note(spine.Warning, rec.file, rec.line(steps...), "outside_workspace",
			shown(value)+" holds on one machine only", "make it relative to the workspace")
	} else if _, err := fs.Stat(d.Files, name); leavesRoot(name) || errors.Is(err, errOutside) {
		d.fail(rec.file, rec.line(steps...), "outside_workspace",
			shown(value)+" leads out of the workspace", "keep the file in the workspace")
	}
}
