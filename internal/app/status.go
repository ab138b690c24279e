package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/overview"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Status says where the loop stands. What cannot be read is among its problems, not an error.
func (s *Session) Status(ctx context.Context) (render.Status, error) {
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return render.Status{}, err
	}
	deps := s.beatDeps()
	view := observe.View{BeatID: deps.BeatID, Snapshot: snapshot}
	overrides, unreachable := s.overridesWithGitHub(ctx)
	view.Policy, err = policy.Read(snapshot, overrides)
	broken, isBroken := errors.AsType[spine.Problems](errors.Join(policy.CheckContract(snapshot), err))
	if unreachable == nil {
		view.Facts, unreachable = deps.Gather(ctx, view, 0)
	}
	t, err := view.FreshTurn(ctx, s.store)
	if err != nil {
		return render.Status{}, err
	}

	status := overview.Status(t, view.Policy, overview.LoopToShow(view.Policy))
	status.Location = s.locate(snapshot)
	status.Enforced = enforcedRules(snapshot, view.Policy.Loop)
	status.Asked = rulesAs("rule", snapshot.Spine.Constraints.Asked)
	status.Problems = append(spine.Problems{}, broken...)
	status.Problems = append(status.Problems, view.Policy.Warnings...)
	status.Problems = append(status.Problems, s.sessionWarnings(ctx, snapshot, unreachable)...)
	if isBroken {
		status.Next = "stops at the errors below"
		return status, nil
	}
	// The queue is shown as the next beat will find it: with new issues, and without what has been merged.
	if decide.Reconcile(t) == nil {
		status.Queue = overview.Queue(t)
		status.Proposed = overview.Proposed(t)
		status.Problems = append(status.Problems, queue.Warnings(t)...)
		status.Unmerged = overview.Unmerged(t)
	}
	status.Next = describeNextBeat(t, view, deps)
	return status, nil
}

func enforcedRules(snapshot *store.Snapshot, loop config.Loop) []render.Rule {
	rules := instructions.DiffRules(snapshot, loop)
	enforced := append(rulesAs("denied path", rules.Deny), rulesAs("forbidden text", rules.Forbidden)...)
	_, checks := instructions.Commands(snapshot, loop)
	for _, check := range checks {
		enforced = append(enforced, render.Rule{Kind: "check", Text: check.Run, Source: check.Name})
	}
	size := fmt.Sprintf("at most %d files and %d bytes an item", rules.MaxFiles, rules.MaxBytes)
	return append(enforced, render.Rule{Kind: "size", Text: size})
}

func rulesAs(kind string, rules []spine.Rule) []render.Rule {
	shown := []render.Rule{}
	for _, rule := range rules {
		shown = append(shown, render.Rule{Kind: kind, Text: rule.Text, Source: rule.Source})
	}
	return shown
}

// sessionWarnings say what would keep a beat from running here, or in CI.
func (s *Session) sessionWarnings(ctx context.Context, snapshot *store.Snapshot, unreachable error) spine.Problems {
	var warnings spine.Problems
	add := func(file, code, message string) {
		message = s.secrets.Scrub(message)
		warnings = append(warnings, spine.Problem{File: file, Severity: spine.Warning, Code: code, Message: message})
	}
	if unreachable != nil {
		add("", "github", unreachable.Error())
	}
	if s.cannotWork != nil && s.checkout != nil && !s.Local {
		add("", "cannot_run", s.cannotWork.Error())
	}
	if !snapshot.Spine.Found {
		add("", "no_spine", "there is no spine here; run loopbeat init")
		return warnings
	}
	if s.checkout == nil || s.location != s.checkout.Root {
		return warnings
	}
	ignored, _ := s.checkout.Ignored(ctx, []string{snapshot.Spine.Paths.State, spine.LedgerPath})
	if len(ignored) > 0 {
		add(ignored[0], "spine_ignored", "git ignores this file, so it works with --local but is lost to CI; "+
			"take it out of .gitignore and commit it")
	}
	return warnings
}

// describeNextBeat applies the next beat's rules to the snapshot, which is then dropped.
func describeNextBeat(t turn.Turn, view observe.View, deps beat.Deps) string {
	ticket, choice, err := beat.Choose(t, view, deps)
	switch {
	case err != nil:
		return "stops: " + err.Error()
	case choice.Outcome == spine.Halted:
		return "does nothing while the loop is paused"
	case ticket == nil:
		return beat.ReportOf(choice).String()
	}
	title := safetext.Title(ticket.Item.Title, 50)
	return fmt.Sprintf("works on %q, and reserves %s", title, render.Reservation(ticket.Claim.Reserved))
}
