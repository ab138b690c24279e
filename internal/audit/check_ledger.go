package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// guardLedger allows what beats and commands do to the ledger, and nothing that takes from its record.
func (c *check) guardLedger(archived archive) {
	if !c.after.canRead(spine.LedgerPath) {
		return // validation has the word on that
	}
	later := c.after.Spine.Ledger
	later.Items = slices.Concat(later.Items, archivedRecords(archived))
	for _, old := range c.before.Spine.Ledger.Items {
		if what := recordFault(old, later.Record(old.Key)); what != "" {
			c.fault(spine.LedgerPath, c.ledgerLine(old.ID), "history_edited", what+"; "+keepHistory)
		}
	}
	for _, old := range c.before.Spine.Ledger.Claims {
		claim := later.Claim(old.ID)
		deleted := claim == nil && !c.isSettled(old, archived)
		edited := claim != nil && fmt.Sprint(*claim) != fmt.Sprint(old)
		if deleted || edited {
			c.fault(spine.LedgerPath, c.ledgerLine(old.ID), "history_edited", fmt.Sprintf(
				"the claim on %s was edited or deleted without being settled; "+
					"restore it, and a beat will release it after its deadline", old.Item.ID))
		}
	}
}

// archivedRecords gives the ledger's items in the YAML files of an archive.
func archivedRecords(archived archive) (records []spine.Record) {
	for _, name := range keysOf(archived.texts) {
		if evidence.IsYAML(name) {
			records = append(records, evidence.ArchivedItems(archived.texts[name])...)
		}
	}
	return records
}

// recordFault says what was taken from a record, or "". A finished one moves on only through
// another run, or through retry and skip, which leave what happened as it is.
func recordFault(old spine.Record, later *spine.Record) string {
	finished := old.Status == spine.Done || old.Status == spine.Skipped
	hasHistory := old.Spend != budget.Spend{} || len(old.Evidence) > 0
	switch {
	case later == nil && (finished || hasHistory):
		return "the record of " + old.ID + " was deleted"
	case later == nil:
		return ""
	case old.Spend.Beyond(later.Spend) != budget.Spend{}:
		return fmt.Sprintf("the spend on %s was lowered from %s to %s", old.ID, spent(old.Spend), spent(later.Spend))
	case later.LastRun.After(old.LastRun):
		return ""
	case finished && happened(old) != happened(*later),
		old.Status == spine.Done && outcome(old) != outcome(*later):
		return "the finished record of " + old.ID + " was edited"
	}
	return ""
}

func happened(r spine.Record) string { return fmt.Sprintln(r.LastRun.UTC(), r.Evidence, r.Validation) }

func outcome(r spine.Record) string {
	target := r.Target
	return fmt.Sprintln(r.Status, r.Title, r.Owner, r.Attempts, r.StopCondition, handoff.StopReason(r).Code,
		target.Branch, target.Commit, target.PullRequest)
}

func spent(s budget.Spend) string {
	return dollars(int64(s.Cost)) + " and " + s.Tokens.String() + " tokens"
}

// isSettled looks for the log entry with which every claim ends.
func (c *check) isSettled(claim spine.Claim, archived archive) bool {
	entries := slices.Concat(c.after.Spine.Log(), c.archivedEntries(archived))
	return slices.ContainsFunc(entries, func(e spine.Entry) bool { return e.Beat == claim.ID })
}

// ledgerLine finds a record or a claim in the head's ledger.
func (c *check) ledgerLine(id string) int {
	text := c.text(c.After, spine.LedgerPath)
	return 1 + strings.Count(text[:max(0, strings.Index(text, " id: "+id+"\n"))], "\n")
}
