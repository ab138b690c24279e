package work

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// close completes the result from the last draft and the way in which the work ended.
func (j *journal) close(d draft, end *ending) handoff.Result {
	result := j.result
	result.Next = end.next
	result.Gate = end.gate
	result.Parts = end.parts
	result.LimitResets = end.resets
	if end.isToldToNextAttempt() {
		told := "The last attempt ended: " + end.reason + "\n\n" + end.detail
		result.NextInput = j.secrets.Scrub(strings.TrimSpace(told))
		result.Output = j.secrets.Scrub(end.detail)
	}
	if end.next == handoff.NoProgress {
		result.Checkpoint = &spine.Checkpoint{} // what was dropped is not resumed
	}
	if end.outcome == spine.Unsafe {
		// Nothing that this agent made or said is kept, nor what an earlier beat left for it.
		result.Notes = handoff.Notes{}
		result.Checkpoint = &spine.Checkpoint{}
		d.Commit = ""
	}

	trace := &result.Trace
	trace.Outcome = end.outcome
	trace.ReasonCode = string(end.code)
	trace.Reason, result.Advice = cutReason(j.secrets.Scrub(end.reason), end.advice)
	trace.Title = d.subject()
	trace.Summary = d.Summary
	trace.Proof = d.proof()
	trace.Review = d.Review
	trace.Start = d.Start
	trace.Commit = d.Commit
	trace.Plan = d.Plan
	trace.Warnings = warningsOf(j.ticket, d, *trace)
	trace.Artifacts = j.artifacts(d)
	trace.Unplanned = unplanned(d.plan, trace.Artifacts)
	if end.outcome == spine.Proposed {
		// A stack's pull request shows only an item's last trace, so that keeps the earlier ones in view.
		trace.Warnings = union(j.ticket.Memory.EarlierWarnings, trace.Warnings)
		trace.Artifacts = union(j.ticket.Memory.EarlierArtifacts, trace.Artifacts)
	}
	trace.Millis = time.Since(j.began).Milliseconds()
	return result
}

// isToldToNextAttempt reports whether the next attempt needs to know why this one ended.
func (e *ending) isToldToNextAttempt() bool {
	startsAfresh := e.keep == toLookAt || e.next == handoff.Block || e.next == handoff.NoProgress
	return startsAfresh || e.detail != ""
}

const longestReason = 500

// cutReason bounds a reason. The advice at its end stays whole, so that it can be taken off again.
func cutReason(reason, advice string) (cut, keptAdvice string) {
	statement, advises := strings.CutSuffix(reason, advice)
	if !advises {
		return textfile.Cut(reason, longestReason), ""
	}
	return textfile.Cut(statement, longestReason-len(advice)) + advice, advice
}

func warningsOf(ticket *handoff.Ticket, d draft, trace spine.Trace) []string {
	warnings := slices.Concat(d.signTexts(), d.findings().Warnings, d.Warnings)
	nothingRan := len(trace.Checks) == 0 && !ticket.Loop.IsGoal()
	if trace.Outcome == spine.Proposed && nothingRan {
		warnings = append(warnings, "Nothing verified this change: the loop has verify: none.")
	}
	if d.Review != nil && !d.Review.Approved {
		warnings = append(warnings, "The reviewer rejected this change.")
	}
	return warnings
}

// artifacts names the changed files. A change within the limit on files is named whole, with both ends of each rename.
func (j *journal) artifacts(d draft) (names []string) {
	most := 2*j.ticket.Loop.MaxFiles + 1
	for _, change := range d.changes {
		for _, name := range slices.Compact([]string{change.OldPath, change.Path}) {
			if name != "" && len(names) < most {
				names = append(names, j.secrets.Scrub(name))
			}
		}
	}
	return names
}

// unplanned gives the names that a plan, if there is one, does not cover.
func unplanned(plan *spine.Plan, names []string) (others []string) {
	if plan == nil {
		return nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(plan.WritePaths, func(planned string) bool { return covers(planned, name) }) {
			others = append(others, name)
		}
	}
	return others
}

func covers(planned, name string) bool {
	planned = path.Clean(planned)
	matched, _ := doublestar.Match(planned, name)
	return matched || name == planned || strings.HasPrefix(name, planned+"/")
}

// union gives old, and then the texts of added that are not in it.
func union(old, added []string) []string {
	all := slices.Clone(old)
	for _, text := range added {
		if !slices.Contains(old, text) {
			all = append(all, text)
		}
	}
	return all
}
