package work

import (
	"cmp"
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

func (r *run) make(ctx context.Context) error {
	if r.at.Phase != spine.Making {
		return nil
	}
	answer, err := r.work(ctx, engine.Make, "")
	if err != nil {
		return err
	}
	r.at.Summary = answer.Summary
	r.at.Phase = spine.Verifying
	if r.Loop.Recurs() { // a mission says nothing of what was done this time
		r.trace.Title = cmp.Or(firstLine(answer.Summary), r.trace.Title)
	}
	return r.recordSomething(ctx)
}

// recordSomething is record, for when the agent says that it is done. Its word alone ticks nothing.
func (r *run) recordSomething(ctx context.Context) error {
	if err := r.record(ctx); err != nil || r.at.Commit != "" {
		return err
	}
	switch {
	case r.Loop.Pursues():
		return &ending{outcome: spine.Reported, reason: "the agent changed nothing", next: handoff.NoProgress}
	case r.Loop.Recurs():
		return &ending{outcome: spine.Reported, reason: firstLine(r.at.Summary)}
	}
	reason := "the agent changed nothing, so there is nothing to prove"
	// A contract's task has a command of its own, which earlier work may have satisfied. Work under review may yet be refused.
	if r.IsContract && len(r.Verify) > 0 && r.Verify[0].Name == handoff.TaskCheck && (r.Stack.Branch == "" || r.Stack.WithoutPull) {
		objected, err := r.verify(ctx)
		if objected == nil && err == nil {
			err = cmp.Or[error](r.holdout(ctx), &ending{outcome: spine.Reported, reason: "its check passes with no change"})
		}
		if err != nil {
			return err
		}
		reason = "the agent changed nothing, and " + objected.reason
	}
	if r.at.Summary != "" {
		reason += "; it says: " + r.at.Summary
	}
	return &ending{outcome: spine.Waiting, reason: reason, next: handoff.Block, keep: toLookAt}
}

// head is the commit that holds the work so far.
func (r *run) head() string { return cmp.Or(r.at.Commit, r.at.Start) }

func (r *run) message() string { return r.messageWith(r.at.Summary) }

func (r *run) messageWith(summary string) string {
	return safetext.CommitMessage(r.Item.ID, r.trace.Title, summary)
}

// record makes the bench's files the item's one commit, and inspects that.
func (r *run) record(ctx context.Context) error {
	commit, err := r.bench.tree.Commit(ctx, r.message())
	if err == nil && r.bench.commit != r.at.Start {
		commit, err = r.Repo.Rebase(ctx, r.at.Start, commit, r.at.Start, r.message())
	}
	if err != nil {
		return err
	}
	r.at.Commit = commit
	r.bench.unrecorded = false
	if commit == r.at.Start {
		r.at.Commit = ""
	}
	changed(&r.at)
	return r.inspect(ctx)
}

// changed withdraws what was said of an earlier commit. An approval of spend is not about a commit.
func changed(at *spine.Checkpoint) {
	at.Review = nil
	at.Granted = slices.DeleteFunc(at.Granted, func(gate string) bool {
		return gate == string(config.PullGate) || gate == string(config.FindingsGate)
	})
	if at.Phase == spine.Reviewing {
		at.Phase = spine.Verifying
	}
}

// inspect applies the diff rules to the work so far, and looks for checks that it weakens.
func (r *run) inspect(ctx context.Context) (err error) {
	r.tampering = nil
	r.weakened = nil
	r.changes, err = r.Repo.Diff(ctx, r.at.Start, r.head())
	if err != nil {
		// Work that could not be inspected must not be kept.
		return &ending{outcome: spine.Failed, reason: err.Error()}
	}
	if err := unsafe("the change may not be pushed", r.Rules.Diff(r.changes, r.Secrets)); err != nil {
		return err
	}
	commands := slices.Concat(r.Setup, r.Verify, r.Loop.Holdout.List, r.goalCommands())
	for _, warning := range verify.Gaming(r.changes, commands, r.Repo.Tree(ctx, r.at.Start)) {
		text := r.Secrets.Scrub(located(warning.Path, warning.Message))
		r.tampering = append(r.tampering, text)
		if warning.Grave {
			r.weakened = append(r.weakened, text)
		}
	}
	return nil
}
