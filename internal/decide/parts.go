package decide

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// splitItem has an item done in the parts that its plan named. Work that was paid for goes to the first of them.
func splitItem(t turn.Turn, record *spine.Record, parts []string) error {
	kept := record.Checkpoint
	notes := record.Notes
	if err := ApplyEvent(t, record, item.Event{Kind: item.Split, Parts: parts}); err != nil {
		return err
	}
	parent := *record // Adding records moves them.
	for i, id := range queue.PartIDs(parent) {
		title, _, _ := strings.Cut(parts[i], "\n")
		part := t.EnsureRecord(id, turn.Shorten(title))
		part.Parent = parent.ID
		part.Notes = notes
		if i == 0 && kept != nil && kept.Commit != "" {
			part.Checkpoint = &spine.Checkpoint{
				Phase:   spine.Making,
				Branch:  kept.Branch,
				Start:   kept.Start,
				Commit:  kept.Commit,
				Summary: kept.Summary,
			}
		}
	}
	return nil
}

// mayBeSplit reports whether an item's plan may answer with parts.
func mayBeSplit(t turn.Turn, record spine.Record) bool {
	if !t.Loop.HasQueue() || t.Contract() != nil || t.Loop.Level < config.DraftPulls {
		return false
	}
	return record.Parent == "" && !record.Target.Live()
}

// capStopsBeforeSplit is how often a cap may stop an item before it is planned again in parts.
const capStopsBeforeSplit = 2

// mustBeSplit leaves out work that has been made whole, and loops that are set never to plan.
func mustBeSplit(t turn.Turn, record spine.Record) bool {
	kept := record.Checkpoint
	isMade := canResume(kept) && kept.Phase != spine.Planning && kept.Phase != spine.Making
	neverPlans := t.Loop.Plan != nil && !*t.Loop.Plan
	return record.CapStops >= capStopsBeforeSplit && mayBeSplit(t, record) && !isMade && !neverPlans
}

// countCapStop starts again after a plan in parts was asked for, so that one that declines is not asked each beat.
func countCapStop(a handoff.Assignment, record *spine.Record, trace spine.Trace) {
	if a.MustSplit || trace.Outcome == spine.Proposed {
		record.CapStops = 0
	}
	if trace.Outcome == spine.OverBudget && a.MaySplit {
		record.CapStops++
	}
}

// lastProposedSibling gives the proposed work of an item's other parts that is last on their branch.
func lastProposedSibling(t turn.Turn, record spine.Record) (last spine.Target, found bool) {
	for _, other := range t.Ledger().Items {
		isSibling := record.Parent != "" && other.Parent == record.Parent && other.Loop == record.Loop
		isLater := !found || other.Target.Iteration >= last.Iteration
		if isSibling && isLater && other.Target.Live() {
			last = other.Target
			found = true
		}
	}
	return last, found
}

// finishSplitItems finishes each item whose parts are all done, but for those that a person skipped.
func finishSplitItems(t turn.Turn) error {
	for i := range t.Ledger().Items {
		record := &t.Ledger().Items[i]
		owner := t.As(record.Loop)
		if len(record.Parts) == 0 || record.Status != spine.Open || !partsAreDone(owner, *record) {
			continue
		}
		if err := finish(owner, record, handoff.PartsDone, "all its parts are done"); err != nil {
			return err
		}
	}
	return nil
}

func partsAreDone(t turn.Turn, parent spine.Record) bool {
	anyIsDone := false
	for _, id := range queue.PartIDs(parent) {
		part := t.Record(id)
		if part == nil || part.Status == spine.Done { // Only a finished record leaves the ledger.
			anyIsDone = true
			continue
		}
		isGivenUp := handoff.StopReason(*part).Code == handoff.SkippedByPerson && part.SkipUntil.IsZero()
		if !isGivenUp || part.Target.Live() {
			return false
		}
	}
	return anyIsDone
}
