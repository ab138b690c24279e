package contract

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	eventsPath = ".loop/events.db"
	askItsTool = "check it with the doctor of the loop-engineer that wrote it"
)

var digest = lazy.Regexp(`\b[0-9a-fA-F]{64}\b`)

// warnOfUnchecked names the evidence that later versions of loop-engineer write and verify,
// so that a clean report is not taken to vouch for it.
func (d *doctor) warnOfUnchecked() {
	if d.usable(eventsPath) {
		d.unchecked(eventsPath, 1, "the event log and its hash chain were not checked, "+
			"and loopbeat does not run a contract that has one")
	}
	for i, entry := range as[[]any](d.terminal.fields["evidence"]) {
		if digest().MatchString(as[string](entry)) {
			line := d.terminal.line("evidence", strconv.Itoa(i))
			d.unchecked(d.terminal.file, line, "the hash in the evidence "+shown(entry)+" was not checked")
		}
	}
	unchecked := d.uncheckedRecords()
	for _, kind := range slices.Sorted(maps.Keys(unchecked)) {
		names := unchecked[kind]
		what := kind + " was not checked"
		if len(names) > 1 {
			what += fmt.Sprintf(", here and in %d more of the files under .loop", len(names)-1)
		}
		d.unchecked(names[0], 1, what)
	}
}

// uncheckedRecords lists the files under .loop that have a schema of another version, or a hash, by what that is.
func (d *doctor) uncheckedRecords() map[string][]string {
	known := []string{
		manifestKind.id, stateKind.id, tasksKind.id, terminalKind.id, repairKind.id, rolloutKind.id, receiptKind.id,
	}
	unchecked := map[string][]string{}
	quiet := newReader(d.Files) // a stray file that cannot be read is no fault of the contract
	for _, name := range quiet.filesInLoop("archive") {
		if !strings.HasPrefix(path.Ext(name), ".json") || evidence.IsBundle(name) {
			continue
		}
		text := quiet.head(name)
		schema := gjson.Get(text, "schema").Str
		kind := ""
		switch {
		case strings.HasPrefix(schema, "loop-engineer/") && !slices.Contains(known, schema):
			kind = "the record of schema " + shown(schema)
		case gjson.Get(text, "sha256").Exists():
			kind = "the sha256 of this record"
		default:
			continue
		}
		unchecked[kind] = append(unchecked[kind], name)
	}
	return unchecked
}

func (d *doctor) unchecked(file string, line int, what string) {
	d.note(spine.Warning, file, line, "unchecked_evidence", what, askItsTool)
}
