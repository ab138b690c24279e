package contract

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Doctor checks the contract at the root of files. Only its errors make a contract unhealthy.
func Doctor(files fs.FS) spine.Problems { return examine(files).problems }

// Doctor gives the report of the same checks, with its problems.
func (w *Workspace) Doctor() (Health, spine.Problems) {
	d := examine(w)
	d.warnOfManifest()
	d.warnOfUnchecked()
	health := Health{
		OK: d.problems.Err() == nil, Paths: map[string]string{}, ValidationMode: "jsonschema",
		SchemasChecked: d.checked, Lifecycle: d.lifecycle(),
		Issues: Issues(w.Root, d.problems, spine.Error), Warnings: Issues(w.Root, d.problems, spine.Warning),
	}
	for key, name := range d.paths {
		health.Paths[key] = filepath.Join(w.Root, name)
	}
	return health, d.problems
}

// doctor is one examination.
type doctor struct {
	*reader
	paths           map[string]string
	checked         []string
	state, terminal record
}

func examine(files fs.FS) *doctor {
	r := newReader(files)
	d := &doctor{reader: r, checked: []string{manifestKind.id, stateKind.id, tasksKind.id, terminalKind.id}}
	d.paths = map[string]string{
		"workspace": ".",
		"loop_dir":  evidence.LoopDir,
		"state":     statePath,
		"manifest":  r.manifestPath(),
		"terminal":  r.terminalPath(),
		"tasks":     r.tasksPath(),
		"runlog":    r.runlogPath(),
		"spec":      r.inRoot("SPEC.md"),
		"workflow":  r.inRoot("WORKFLOW.md"),
		"contract":  r.inRoot("loop-contract.md"),
	}
	d.state = d.record(statePath)
	d.terminal = d.record(d.paths["terminal"])
	tasks := d.record(d.paths["tasks"])
	d.checkPresence()
	d.validate(manifestKind, d.manifest())
	d.validate(stateKind, d.state)
	d.validate(tasksKind, tasks)
	d.validate(terminalKind, d.terminal)
	d.checkTasks(tasks)
	d.checkScripts(tasks)
	d.checkEnding()
	d.checkHistory()
	d.sortProblems()
	return d
}

func (d *doctor) sortProblems() {
	slices.SortStableFunc(d.problems, func(a, b spine.Problem) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
	})
}

// CheckRecords validates repair records, rollouts and receipts, which have the contract's form in every layout.
func CheckRecords(files fs.FS) spine.Problems {
	d := &doctor{reader: newReader(files)}
	d.checkHistory()
	d.sortProblems()
	return d.problems
}

// RecordSchemas lists the schemas of those records that files has.
func RecordSchemas(files fs.FS) []string {
	r := newReader(files)
	schemas := []string{}
	if len(r.Repairs()) > 0 {
		schemas = append(schemas, repairKind.id)
	}
	if r.usable(evidence.RolloutPath) {
		schemas = append(schemas, rolloutKind.id)
	}
	if len(r.Receipts()) > 0 {
		schemas = append(schemas, receiptKind.id)
	}
	return schemas
}

// warnOfManifest says what would stop a beat, or not bind it, in a manifest that is sound as a contract.
func (d *doctor) warnOfManifest() {
	name := d.paths["manifest"]
	if slices.ContainsFunc(d.problems, func(p spine.Problem) bool { return p.File == name }) {
		return
	}
	raw, _ := d.readFile(name, largestManifest)
	problems := spine.ManifestProblems(name, raw)
	for _, problem := range problems[:min(len(problems), maxOfAKind)] {
		problem.Severity = spine.Warning
		problem.Message = secret.NewSet().Scrub(problem.Message)
		d.problems = append(d.problems, problem)
	}
}

func (d *doctor) checkPresence() {
	for _, key := range []string{"manifest", "state", "tasks", "runlog"} {
		if !d.exists(d.paths[key]) {
			d.fail(d.paths[key], 1, "missing_file",
				"the contract has no "+key+" file", "restore it, or start a contract with loopbeat scaffold")
		}
	}
	d.head(d.paths["runlog"]) // for the problem, if it cannot be read
	switch {
	case d.exists(d.terminal.file):
	case d.state.fields == nil:
		d.fail(d.terminal.file, 1, "missing_file",
			"there is no terminal record, and no state to say that the loop has not ended", "mend "+statePath+" first")
	case d.state.fields["terminal_state"] != nil:
		d.fail(d.terminal.file, 1, "missing_file",
			"the state says that the loop has ended, but there is no terminal record",
			"write the record, or set terminal_state to null")
	}
}

// checkHistory validates the records that a run leaves behind.
func (d *doctor) checkHistory() {
	for _, name := range d.Repairs() {
		if repair := d.record(name); repair.fields != nil {
			d.checked = append(d.checked, repairKind.id)
			d.validate(repairKind, repair)
		}
	}
	if d.exists(evidence.RolloutPath) {
		d.checkLedger(rolloutKind, evidence.RolloutPath)
	}
	for _, name := range d.Receipts() {
		d.checkLedger(receiptKind, name)
	}
	d.checked = slices.Compact(d.checked)
}

func (d *doctor) checkLedger(k kind, name string) {
	d.checked = append(d.checked, k.id)
	if raw, ok := d.readFile(name, evidence.LargestFile); ok && d.isUTF8(name, raw) {
		for line := range d.ledger(name, raw) {
			d.validate(k, line)
		}
	}
}

func (d *doctor) lifecycle() string {
	ended := d.state.fields["terminal_state"]
	if ended != nil || d.exists(d.terminal.file) {
		for _, ending := range []any{d.terminal.fields["state"], ended} {
			if name, isString := ending.(string); isString {
				return "terminated:" + name
			}
		}
		return "terminated:unknown"
	}
	iteration := d.state.fields["iteration_id"]
	switch n, isNumber := number(iteration); {
	case iteration == "0", isNumber && n == 0:
		return "planned"
	case d.state.fields != nil:
		return "running"
	}
	return "unknown"
}
