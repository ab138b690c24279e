package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// ending is an expected way for work to stop short.
type ending struct {
	outcome spine.Outcome
	reason  string
	detail  string // for the next attempt's prompt
	next    handoff.Next
	gate    string
	keep    keeping
}

func (e *ending) Error() string { return e.reason }

// keeping is what becomes of unfinished work.
type keeping int

const (
	notAtAll keeping = iota
	toLookAt         // pushed, but the next attempt starts afresh
	toResume
)

// Halt is the cause with which to cancel work that is told to stop. The work is kept.
func Halt(reason handoff.Reason) error {
	return &ending{outcome: spine.Halted, reason: reason.Text, next: handoff.TryAgainFree, keep: toResume}
}

func unsafe(what string, violations []diffrule.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	var texts []string
	for _, violation := range violations[:min(len(violations), 3)] {
		texts = append(texts, located(violation.Path, violation.Message))
	}
	reason := what + ": " + strings.Join(texts, "; ")
	if more := len(violations) - len(texts); more > 0 {
		reason += fmt.Sprintf("; and %d more", more)
	}
	return &ending{outcome: spine.Unsafe, reason: reason, next: handoff.Block}
}

func located(path, message string) string {
	if path == "" || strings.Contains(message, path) {
		return message
	}
	return path + ": " + message
}

const longestReason = 500

// end completes the result.
func (r *run) end(ctx context.Context, err error) {
	if err != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		r.stopShort(ctx, err)
	}
	r.trace.Reason = textfile.Cut(r.trace.Reason, longestReason)
	r.trace.Summary = r.at.Summary
	r.trace.Review = r.at.Review
	r.trace.Start = r.at.Start
	r.trace.Commit = r.at.Commit
	r.trace.Plan = r.at.Plan
	r.trace.Warnings = slices.Concat(r.tampering, r.at.Warnings)
	if r.trace.Outcome == spine.Proposed && len(r.trace.Checks) == 0 && !r.Loop.Pursues() {
		r.trace.Warnings = append(r.trace.Warnings, "Nothing verified this change: the loop has verify: none.")
	}
	if review := r.at.Review; review != nil && !review.Approved {
		r.trace.Warnings = append(r.trace.Warnings, "The reviewer rejected this change.")
	}
	r.listArtifacts()
	r.carryForward()
}

// carryForward keeps in view what an item's earlier commits on a stack were warned of, since its pull request shows only the last trace.
func (r *run) carryForward() {
	if r.trace.Outcome != spine.Proposed || !r.Stacked || !r.Record.Target.Live() {
		return
	}
	union := func(old, added []string) []string {
		return append(old, slices.DeleteFunc(added, func(text string) bool { return slices.Contains(old, text) })...)
	}
	r.trace.Warnings, r.trace.Artifacts = union(r.Memory.EarlierWarnings, r.trace.Warnings), union(r.Memory.EarlierArtifacts, r.trace.Artifacts)
}

func (r *run) stopShort(ctx context.Context, err error) {
	end := &ending{outcome: spine.Failed, reason: err.Error(), keep: toResume}
	errors.As(err, &end)
	if end.keep != notAtAll {
		if err := r.keep(ctx, end.keep); isUnsafe(err) {
			errors.As(err, &end)
		} else if err != nil {
			end = &ending{outcome: spine.Failed, reason: end.reason + "; the work could not be kept: " + err.Error()}
		}
	}
	r.trace.Outcome, r.trace.Reason = end.outcome, r.Secrets.Scrub(end.reason)
	r.result.Next = end.next
	r.result.Gate = end.gate
	if end.next == handoff.NoProgress {
		r.result.Checkpoint = &spine.Checkpoint{} // what was dropped is not resumed
	}
	if end.outcome == spine.Unsafe {
		// Nothing that this agent made or said is kept, nor what an earlier beat left for it.
		r.result.Notes = handoff.Notes{}
		r.result.Checkpoint = &spine.Checkpoint{}
		r.at.Commit = ""
	}
	if end.next == handoff.Block || end.next == handoff.NoProgress || end.keep == toLookAt || end.detail != "" {
		r.result.NextInput = r.Secrets.Scrub(strings.TrimSpace("The last attempt ended: " + end.reason + "\n\n" + end.detail))
	}
}

// keep makes a checkpoint of the work so far. It passes the same diff rules as finished work.
func (r *run) keep(ctx context.Context, how keeping) (err error) {
	if r.at.Start == "" {
		return nil
	}
	if r.bench != nil && r.bench.unrecorded {
		if err := r.record(ctx); err != nil {
			return err
		}
	}
	kept := r.at
	if how == toLookAt {
		kept.Phase = ""
	}
	if kept.Commit != "" && kept.Phase != spine.Reviewing {
		kept.Commit, err = r.Repo.Rebase(ctx, kept.Start, kept.Commit, kept.Start, safetext.Unverified+r.message())
		if err != nil {
			return err
		}
	}
	r.result.Checkpoint = &kept
	return nil
}
