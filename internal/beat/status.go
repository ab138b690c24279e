package beat

import (
	"context"
	"errors"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

// Status says where the loop stands. What cannot be read is among its problems, not an error.
func (s *Session) Status(ctx context.Context) (status render.Status, err error) {
	b := s.newBeat()
	b.first = true
	b.snapshot, err = s.store.Read(ctx)
	if err != nil {
		return status, err
	}
	unreachable := s.readOutside(ctx)
	var broken spine.Problems
	b.rules, err = s.rulesOf(b.snapshot)
	errors.As(errors.Join(contractFaults(b.snapshot), err), &broken)
	if unreachable == nil {
		unreachable = b.observe(ctx)
	}
	turn, err := b.turn(ctx, b.snapshot)
	if err != nil {
		return status, err
	}
	status = b.describe(turn, b.rules.shown())
	status.Enforced, status.Asked = b.enforced(), rulesAs("rule", b.snapshot.Spine.Constraints.Asked)
	status.Problems = append(append(spine.Problems{}, broken...), b.warnings(ctx, unreachable)...)
	// The queue is shown as the next beat will find it: with new issues, and without what has been merged.
	if broken == nil && turn.Reconcile() == nil {
		status.Queue, status.Unmerged = queues(turn), unmerged(turn)
	}
	status.Next = "stops at the errors below"
	if broken == nil {
		status.Next = b.foresee(turn)
	}
	return status, nil
}

func (b *beat) enforced() []render.Rule {
	rules := instructions.DiffRules(b.snapshot, b.rules.loop)
	enforced := append(rulesAs("denied path", rules.Deny), rulesAs("forbidden text", rules.Forbidden)...)
	_, checks := instructions.Commands(b.snapshot, b.rules.loop)
	for _, check := range checks {
		enforced = append(enforced, render.Rule{Kind: "check", Text: check.Run, Source: check.Name})
	}
	return append(enforced, render.Rule{Kind: "size", Text: fmt.Sprintf("at most %d files and %d bytes an item", rules.MaxFiles, rules.MaxBytes)})
}

func rulesAs(kind string, rules []spine.Rule) []render.Rule {
	shown := []render.Rule{}
	for _, rule := range rules {
		shown = append(shown, render.Rule{Kind: kind, Text: rule.Text, Source: rule.Source})
	}
	return shown
}

func (b *beat) warnings(ctx context.Context, unreachable error) spine.Problems {
	warnings := b.rules.warnings
	add := func(file, code, message string) {
		warnings = append(warnings, spine.Problem{File: file, Severity: spine.Warning, Code: code, Message: b.secrets.Scrub(message)})
	}
	if unreachable != nil {
		add("", "github", unreachable.Error())
	}
	if b.cannotWork != nil && b.checkout != nil && !b.Local {
		add("", "cannot_run", b.cannotWork.Error())
	}
	if sp := b.snapshot.Spine; !sp.Found {
		add("", "no_spine", "there is no spine here; run loopbeat init")
	} else if b.checkout != nil && b.location == b.checkout.Root {
		if ignored, _ := b.checkout.Ignored(ctx, []string{sp.Paths.State, spine.LedgerPath}); len(ignored) > 0 {
			add(ignored[0], "spine_ignored", "git ignores this file, so it works with --local but is lost to CI; take it out of .gitignore and commit it")
		}
	}
	return warnings
}

// foresee applies the next beat's rules to the snapshot, which is then dropped.
func (b *beat) foresee(turn decide.Turn) string {
	job, err := b.choose(turn, b.snapshot)
	switch {
	case err != nil:
		return "stops: " + err.Error()
	case job == nil && b.summary.Outcome == spine.Halted:
		return "does nothing while the loop is paused"
	case job == nil:
		return b.summary.String()
	}
	return fmt.Sprintf("works on %q, and reserves %s", safetext.Title(job.Item.Title, 50), render.Reservation(job.Claim.Reserved))
}
