package audit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

// guardLedger allows what beats and commands do to the ledger, and nothing that takes from its record.
func (c *check) guardLedger(arrived archive) {
	if !c.after.canRead(spine.LedgerPath) {
		return // validation has the word on that
	}
	later := c.after.Spine.Ledger
	later.Items = slices.Concat(later.Items, archivedRecords(arrived))
	for _, old := range c.before.Spine.Ledger.Items {
		if what := recordFault(old, later.Record(old.Key)); what != "" {
			c.fault(spine.LedgerPath, c.ledgerLine(old.ID), "history_edited", what+"; "+keepHistory)
		}
	}
	for _, old := range c.before.Spine.Ledger.Claims {
		if claim := later.Claim(old.ID); claim == nil && !c.isSettled(old, arrived) || claim != nil && fmt.Sprint(*claim) != fmt.Sprint(old) {
			c.fault(spine.LedgerPath, c.ledgerLine(old.ID), "history_edited", fmt.Sprintf(
				"the claim on %s was edited or deleted without being settled; restore it, and a beat will release it after its deadline", old.Item.ID))
		}
	}
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

// archivedRecords reads each YAML document that is a ledger, or a list of records.
func archivedRecords(arrived archive) (records []spine.Record) {
	for _, name := range keysOf(arrived.texts) {
		decoder := yaml.NewDecoder(strings.NewReader(arrived.texts[name]))
		for document := new(yaml.Node); isYAML(name) && decoder.Decode(document) == nil; {
			var ledger spine.Ledger
			if document.Decode(&ledger) == nil || document.Decode(&ledger.Items) == nil {
				records = append(records, ledger.Items...)
			}
		}
	}
	return records
}

// recordFault says what was taken from a record, or "". A finished one moves on only through
// another run, or through retry and skip, which leave what happened as it is.
func recordFault(old spine.Record, later *spine.Record) string {
	finished := old.Status == spine.Done || old.Status == spine.Skipped
	switch {
	case later == nil && (finished || old.Spend != budget.Spend{} || len(old.Evidence) > 0):
		return "the record of " + old.ID + " was deleted"
	case later == nil:
		return ""
	case old.Spend.Beyond(later.Spend) != budget.Spend{}:
		return fmt.Sprintf("the spend on %s was lowered from %s to %s", old.ID, spent(old.Spend), spent(later.Spend))
	case finished && !later.LastRun.After(old.LastRun) && happened(old) != happened(*later),
		old.Status == spine.Done && !later.LastRun.After(old.LastRun) && outcome(old) != outcome(*later):
		return "the finished record of " + old.ID + " was edited"
	}
	return ""
}

func happened(r spine.Record) string { return fmt.Sprintln(r.LastRun.UTC(), r.Evidence, r.Validation) }

func outcome(r spine.Record) string {
	return fmt.Sprintln(r.Status, r.Title, r.Owner, r.Attempts, r.StopCondition, r.Target.Branch, r.Target.Commit, r.Target.PullRequest)
}

func spent(s budget.Spend) string {
	return dollars(int64(s.Cost)) + " and " + s.Tokens.String() + " tokens"
}

// isSettled looks for the log entry with which every claim ends.
func (c *check) isSettled(claim spine.Claim, arrived archive) bool {
	return slices.ContainsFunc(slices.Concat(c.after.Spine.Log(), c.archivedEntries(arrived)), func(e spine.Entry) bool { return e.Beat == claim.ID })
}

// ledgerLine finds a record or a claim in the head's ledger.
func (c *check) ledgerLine(id string) int {
	text := c.text(c.After, spine.LedgerPath)
	return 1 + strings.Count(text[:max(0, strings.Index(text, " id: "+id+"\n"))], "\n")
}
