package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// describe tells the spine's diff, with what loosens something first. A file that cannot be
// read is not compared: all that it says would seem to have gone.
func (c *check) describe(touched []touch) {
	before := c.before.Spine
	after := c.after.Spine
	if after.Found && !before.Found {
		c.addDifference(after.Paths.State, false, "the spine is created")
	} else if before.Found && !after.Found {
		c.addDifference(after.Paths.State, true, "the spine is removed")
	}
	if c.after.canRead(after.Paths.Budget, after.Paths.Constraints, after.Paths.State, spine.LedgerPath) {
		c.describeCaps()
		c.describeSwitches()
		c.describeConstraints()
	}
	if c.before.configured && c.after.configured {
		c.describeConfig()
	}
	if c.before.canRead(before.Paths.State) && c.after.canRead(after.Paths.State) {
		for _, section := range []spine.Section{spine.Queue, spine.Inbox, spine.Watch, spine.Lessons} {
			c.describeItems(section)
		}
	}
	c.describeRecords()
	c.describeFiles(touched)
	rank := func(d Difference) int {
		if d.Loosens {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(c.verdict.Differences, func(a, b Difference) int { return rank(a) - rank(b) })
}

func (c *check) describeItems(section spine.Section) {
	place := map[spine.Section]string{
		spine.Queue:   "the queue",
		spine.Inbox:   "the inbox",
		spine.Watch:   "the watch list",
		spine.Lessons: "the lessons",
	}[section]
	left := slices.Clone(c.before.Spine.State.Items(section))
	file := c.after.Spine.Paths.State
	for _, item := range c.after.Spine.State.Items(section) {
		at := fmt.Sprintf("%s:%d", file, item.Line)
		i := slices.IndexFunc(left, func(old spine.Item) bool {
			if old.ID != "" && item.ID != "" {
				return old.ID == item.ID
			}
			return old.Title == item.Title
		})
		if i < 0 {
			c.addDifference(at, false, "%s added to %s%s", nameOf(item), place, titleOf(item))
			continue
		}
		c.describeItem(at, left[i], item)
		left = slices.Delete(left, i, i+1)
	}
	for _, item := range left {
		c.addDifference(file, false, "%s removed from %s%s", nameOf(item), place, titleOf(item))
	}
}

func (c *check) describeItem(at string, old, item spine.Item) {
	switch {
	case item.Done && !old.Done:
		c.describeTick(at, item)
	case old.Done && !item.Done:
		c.addDifference(at, false, "%s unticked", nameOf(item))
	case old.Text != item.Text:
		c.addDifference(at, false, "%s reworded%s", nameOf(item), titleOf(item))
	}
}

// describeTick says whose word a tick rests on: the base's ledger, the change's own, the state branch's, or nobody's.
func (c *check) describeTick(at string, item spine.Item) {
	if item.Section != spine.Queue {
		c.addDifference(at, false, "%s ticked", nameOf(item))
	} else if how := finished(c.base.Spine.Ledger, item.ID); how != "" {
		c.addDifference(at, false, "%s ticked: the base records it as %s", nameOf(item), how)
	} else if how := finished(c.after.Spine.Ledger, item.ID); how != "" && !c.recordLaidOver {
		c.addDifference(at, false, "%s ticked: this change records it as %s", nameOf(item), how)
	} else if how := finished(c.recorded, item.ID); how != "" {
		c.addDifference(at, false, "%s ticked: the state branch records it as %s", nameOf(item), how)
	} else {
		c.addDifference(at, true, "%s ticked with no merged PR", nameOf(item))
	}
}

// finished says how a ledger has an item as done, or "".
func finished(ledger spine.Ledger, id string) string {
	for _, record := range ledger.Items {
		if record.ID == id && record.Status == spine.Done {
			return cmp.Or(record.StopCondition, "done")
		}
	}
	return ""
}

// nameOf is the id that an item leads with. A hidden id means nothing to a reader, so then it is the title.
func nameOf(item spine.Item) string {
	return cmp.Or(spine.LeadingID(item.Text), quoted(item.Title))
}

func titleOf(item spine.Item) string {
	if spine.LeadingID(item.Text) == "" {
		return ""
	}
	return ": " + quoted(item.Title)
}

func quoted(text string) string { return `"` + textfile.Cut(text, 120) + `"` }

func (c *check) describeRecords() {
	before := c.before.Spine
	after := c.after.Spine
	if added := len(after.Log()) - len(before.Log()); added > 0 {
		c.addDifference(after.Paths.Log, false, "%s added", count(added, "run-log entry"))
	}
	if !c.after.canRead(spine.LedgerPath) {
		return
	}
	for _, record := range after.Ledger.Items {
		at := fmt.Sprintf("%s:%d", spine.LedgerPath, c.ledgerLine(record.ID))
		if old := before.Ledger.Record(record.Key); old == nil {
			c.addDifference(at, false, "%s enters the ledger as %s", record.ID, record.Status)
		} else if old.Status != record.Status {
			approved := old.Status == spine.Paused && record.Status == spine.Open
			c.addDifference(at, approved, "%s goes from %s to %s in the ledger", record.ID, old.Status, record.Status)
		}
	}
	old := c.settledThisWeek(*before)
	now := c.settledThisWeek(*after)
	if old.Beyond(now) != (budget.Spend{}) {
		c.addDifference(after.Paths.Log, true,
			"spend that counts toward this week's caps falls from %s to %s", spent(old), spent(now))
	}
}

// settledThisWeek leaves out claims, which fall to what was spent when they are settled.
func (c *check) settledThisWeek(s spine.Spine) budget.Spend {
	s.Ledger.Claims = nil
	return budget.Sum(s.Charges(c.Now), "", c.Now).Weekly.Spend
}

// describeFiles names each file of which nothing has been said, and counts the evidence.
func (c *check) describeFiles(touched []touch) {
	evidenceFiles := map[string]int{} // by verb
	for _, file := range touched {
		name := pathOf(file.Change)
		verb := verbFor(file.OldPath, file.Path)
		switch {
		case spine.IsEvidence(name) || evidence.InArchive(name):
			evidenceFiles[verb]++
		case file.kind != spineFile:
			c.addDifference(name, verb == "removed" && file.kind != skillFile, "%s %s: %s", file.kind, verb, name)
		case !slices.ContainsFunc(c.verdict.Differences, func(d Difference) bool { return d.File == name }):
			c.addDifference(name, false, "%s %s", name, verb)
		}
	}
	var counts []string
	for _, verb := range keysOf(evidenceFiles) {
		counts = append(counts, count(evidenceFiles[verb], "file")+" "+verb)
	}
	if counts != nil {
		c.addDifference("", false, "receipts, evidence and archives: %s", strings.Join(counts, ", "))
	}
}

func verbFor(before, after string) string {
	switch {
	case before == "":
		return "added"
	case after == "":
		return "removed"
	}
	return "changed"
}
