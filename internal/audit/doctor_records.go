package audit

import (
	"io/fs"
	"slices"

	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/spine"
)

// examineRecords reads all the evidence, of which a beat reads only this week's receipts, and holds each record to the others.
func (e *examination) examineRecords() {
	found := readEvidence(e.Subject)
	e.addUntold(e.schemaFaults())
	e.addUntold(found.problems)
	for _, filed := range found.traces {
		trace := filed.record
		if trace.Outcome == spine.Proposed && (!found.proves(trace) && len(trace.Checks) > 0 || !allPass(trace.Holdouts)) {
			e.report(flaw, filed.path, "done_without_evidence", "%s was proposed, but no green verify bundle bears that out, or a check was red; restore the records from the last good commit (git log -- .loop)", trace.Item)
		}
	}
	for _, filed := range found.repairs {
		if before, after, anchored := found.anchors(filed.record); anchored && filed.record.misstates(before, after) {
			e.report(flaw, filed.path, "contradictory_repair", "%s", contradictoryRepair+restoreFromGit(filed.path))
		}
	}
	for _, record := range e.Spine.Ledger.Items {
		if target := record.Target; target.Live() && !e.has(target.Trace) {
			e.report(flaw, spine.LedgerPath, "done_without_evidence", "the trace of %s, which is under review, is missing; %s", record.ID, restoreFromGit(target.Trace))
		}
	}
}

// addUntold passes over the lines that another reader has already found fault with.
func (e *examination) addUntold(problems spine.Problems) {
	faulted := map[string]bool{}
	for _, issue := range e.health.Issues {
		faulted[lineIn(issue.File, issue.Line)] = true
	}
	for _, problem := range problems {
		if !faulted[lineIn(problem.File, problem.Line)] {
			e.add(flaw, problem)
		}
	}
}

// schemaFaults validates repair records, receipts and rollouts, which have the contract's form in every layout.
func (s Subject) schemaFaults() spine.Problems {
	return slices.DeleteFunc(contract.Doctor(s.Files), func(p spine.Problem) bool { return p.Severity != spine.Error || !spine.IsEvidence(p.File) })
}

// schemas lists those of the contract's that the spine has records of.
func (s Subject) schemas() []string {
	checked := []string{}
	for _, kind := range [][2]string{{"repair", ".loop/repair/*.json"}, {"rollout", ".loop/rollout.jsonl"}, {"receipt", ".loop/receipts/*.jsonl"}} {
		if found, _ := fs.Glob(s.Files, kind[1]); found != nil {
			checked = append(checked, "loop-engineer/"+kind[0]+"@1")
		}
	}
	return checked
}
