package beat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Status says where the loop stands. What cannot be read is among its problems, not an error.
func (s *Session) Status(ctx context.Context) (status render.Status, err error) {
	b := s.newBeat()
	if b.snapshot, err = s.store.Read(ctx); err != nil {
		return status, err
	}
	unreachable := s.readOutside(ctx)
	var broken spine.Problems
	b.rules, err = s.rulesOf(b.snapshot)
	errors.As(err, &broken)
	if unreachable == nil {
		unreachable = b.observe(ctx)
	}
	turn, err := b.turn(ctx, b.snapshot)
	if err != nil {
		return status, err
	}
	status = b.describe(turn)
	status.Problems = append(append(spine.Problems{}, broken...), b.warnings(ctx, unreachable)...)
	if status.Next = "stops at the errors below"; broken == nil {
		status.Next = b.foresee(turn)
	}
	return status, nil
}

func (b *beat) describe(turn decide.Turn) render.Status {
	sp, loop := turn.Spine, turn.Loop.Name
	status := render.Status{
		Layout: sp.Layout, Loop: loop, Location: b.locate(b.snapshot), LogEntries: len(sp.Log()),
		Queue: []render.Entry{}, HighPriority: unfinished(sp, spine.Inbox), Watch: unfinished(sp, spine.Watch),
		Caps: map[budget.Key]render.Cap{}, Spent: budget.Sum(sp.Charges(turn.Now), "", turn.Now),
	}
	if last := sp.State.LastRun(); !last.IsZero() {
		status.LastRun = last.UTC().Format(time.RFC3339)
	}
	choice, paused := decide.Paused(b.rules.policy, loop, turn.Now)
	status.Paused, status.PauseReason = paused, choice.Reason
	for _, entry := range turn.Queue() {
		status.Queue = append(status.Queue, render.Entry{ID: entry.ID, Title: entry.Title, Status: entry.Status, Detail: detail(entry)})
	}
	own := budget.Sum(sp.Charges(turn.Now), loop, turn.Now)
	for key, limit := range b.rules.policy.For(loop) {
		used := status.Spent.Against(key)
		if b.rules.policy.Loops[loop][key] == limit {
			used = own.Against(key)
		}
		status.Caps[key] = render.Cap{Cap: limit, Key: key, Used: used}
	}
	status.Enforced, status.Asked = b.enforced(), rulesAs("rule", sp.Constraints.Asked)
	return status
}

func unfinished(sp *spine.Spine, section spine.Section) []render.Entry {
	entries := []render.Entry{}
	for _, item := range sp.State.Items(section) {
		if !item.Done {
			entries = append(entries, render.Entry{ID: item.ID, Title: item.Title, Status: spine.Open})
		}
	}
	return entries
}

func detail(entry decide.QueueEntry) string {
	switch target := entry.Record.Target; {
	case entry.Claimed:
		return "a beat is working on it"
	case entry.Status == spine.Covered && target.PullRequest != 0:
		return fmt.Sprintf("pull request #%d", target.PullRequest)
	case entry.Status == spine.Covered:
		return "branch " + target.Branch
	case entry.Status == spine.Paused && entry.Record.Approval != nil:
		return "waits at the " + entry.Record.Approval.Gate + " gate"
	case entry.Status == spine.Open && entry.Record.Attempts > 0:
		return render.Count(entry.Record.Attempts, "attempt") + " so far"
	}
	return entry.Why
}

func (b *beat) enforced() []render.Rule {
	rules := work.DiffRules(b.snapshot, b.rules.loop)
	enforced := append(rulesAs("denied path", rules.Deny), rulesAs("forbidden text", rules.Forbidden)...)
	_, checks := work.Commands(b.snapshot, b.rules.loop)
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
	warnings := slices.DeleteFunc(slices.Clone(b.snapshot.Problems), func(p spine.Problem) bool { return p.Severity == spine.Error })
	add := func(file, code, message string) {
		warnings = append(warnings, spine.Problem{File: file, Severity: spine.Warning, Code: code, Message: b.secrets.Scrub(message)})
	}
	if unreachable != nil {
		add("", "github", unreachable.Error())
	}
	if b.cannotWork != nil && b.checkout != nil && !b.Local && b.checkout.Origin.URL != "" {
		add("", "cannot_run", b.cannotWork.Error())
	}
	if sp := b.snapshot.Spine; !sp.Found {
		add("", "no_spine", "there is no spine here; run loopbeat init")
	} else if b.checkout != nil && b.location == b.checkout.Root {
		if ignored, _ := b.checkout.Ignored(ctx, []string{sp.Paths.State, spine.RecordPaths()[0]}); len(ignored) > 0 {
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
	return fmt.Sprintf("works on %q, and reserves %s", render.Title(job.Item.Title, 50), render.Reservation(job.Claim.Reserved))
}

// History gives the run log, oldest first.
func (s *Session) History(ctx context.Context) ([]spine.Entry, error) {
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	unreadable := slices.DeleteFunc(snapshot.Problems, func(p spine.Problem) bool { return p.File != snapshot.Spine.Paths.Log })
	return snapshot.Spine.Log(), Usage(unreadable.Err())
}
