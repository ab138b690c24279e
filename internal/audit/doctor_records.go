package audit

import (
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/spine"
)

// examineRecords reads all the evidence, and holds each record to the others. A beat reads only this week's receipts.
func (e *examination) examineRecords() {
	records := evidence.ReadRecords(e.Files)
	e.addUnreported(contract.CheckRecords(e.Files))
	e.addUnreported(records.Problems)
	for _, file := range records.Traces {
		trace := file.Record
		unproved := len(trace.Checks) > 0 && !records.Proves(trace)
		if trace.Outcome == spine.Proposed && (unproved || !evidence.AllPass(trace.Holdouts)) {
			e.report(flaw, file.Path, "done_without_evidence",
				"%s was proposed, but no green verify bundle bears that out, or a check was red; "+
					"restore the records from the last good commit (git log -- .loop)", trace.Item)
		}
	}
	for _, file := range records.Repairs {
		if records.CheckRepair(file.Record).Misstated {
			e.report(flaw, file.Path, "contradictory_repair", "%s", contradictoryRepair(file.Path))
		}
	}
	for _, record := range e.Spine.Ledger.Items {
		if target := record.Target; target.Live() && !e.has(target.Trace) {
			e.report(flaw, spine.LedgerPath, "done_without_evidence",
				"the trace of %s, which is under review, is missing; %s",
				record.ID, evidence.RestoreFromGit(target.Trace))
		}
	}
}

// addUnreported passes over the lines that another reader has already found fault with.
func (e *examination) addUnreported(problems spine.Problems) {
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
