// Package overview says where a loop stands, as values for package render: its status, its dashboard,
// and what a person can do next.
package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Status shows the caps of one loop, and the items of all unless one was asked for.
func Status(t turn.Turn, p policy.Policy, loop string) render.Status {
	sp := t.Spine
	status := render.Status{
		Layout:       sp.Layout,
		Loop:         loop,
		LogEntries:   len(sp.Log()) + sp.Ledger.Archived.Entries,
		Queue:        Queue(t),
		HighPriority: []render.Entry{},
		Watch:        []render.Entry{},
	}
	status.Caps, status.Spent = Caps(p, loop, sp.Charges(t.Now), t.Now)
	if last := lastRun(t); !last.IsZero() {
		status.LastRun = last.UTC().Format(time.RFC3339)
	}
	if choice, paused := p.Paused(t.Now); paused {
		status.Paused = true
		status.PauseReason = choice.Reason.Text
	}
	owners := []turn.Turn{t}
	if !t.Named {
		owners = t.PerStateFile()
	}
	for _, owner := range owners {
		status.HighPriority = append(status.HighPriority, openEntries(owner, spine.Inbox)...)
		status.Watch = append(status.Watch, openEntries(owner, spine.Watch)...)
	}
	return status
}

// lastRun comes from the run log where the state file is a plain checklist, which has no header.
func lastRun(t turn.Turn) time.Time {
	if last := t.State().LastRun(); !last.IsZero() {
		return last
	}
	log := t.Spine.Log()
	if len(log) > 0 && log[len(log)-1].Beat != "" {
		return log[len(log)-1].At
	}
	return time.Time{}
}

// LoopToShow names the loop whose caps are shown. With none named, they are those that all share,
// and a loop's own only where the budget has no total.
func LoopToShow(p policy.Policy) string {
	if p.Named || p.Limits.Loops[config.DefaultLoop] != nil {
		return p.Loop.Name
	}
	return config.DefaultLoop
}

// Caps gives a loop's caps, each with the spend that counts toward it, and the spend of all loops.
func Caps(
	p policy.Policy, loop string, charges []budget.Charge, now time.Time,
) (map[budget.Key]render.Cap, budget.Spent) {
	caps := map[budget.Key]render.Cap{}
	byAll := budget.Sum(charges, "", now)
	byLoop := budget.Sum(charges, loop, now)
	prefersTotals := !p.Named && loop != config.DefaultLoop
	for key, limit := range p.Limits.For(loop) {
		if total, isSet := p.Limits.Caps[key]; isSet && prefersTotals {
			limit = total
		}
		used := byAll.Against(key)
		if p.Limits.Loops[loop][key] == limit {
			used = byLoop.Against(key)
		}
		caps[key] = render.Cap{Cap: limit, Key: key, Used: used}
	}
	return caps, byAll
}

// Queue lists the unfinished items of all loops, unless one was asked for.
func Queue(t turn.Turn) []render.Entry {
	shown := []render.Entry{}
	for _, loop := range t.Loops {
		if t.Named && loop.Name != t.Loop.Name {
			continue
		}
		for _, entry := range queue.List(t.As(loop.Name)) {
			shown = append(shown, queueEntry(loop.Name, entry))
		}
	}
	return shown
}

func queueEntry(loop string, entry queue.Entry) render.Entry {
	shown := render.Entry{
		ID:     entry.ID,
		Title:  entry.Title,
		Status: entry.Status,
		Detail: detail(entry),
		Issue:  entry.Issue,
	}
	if entry.IsBlockedByItsFile() {
		shown.Status = spine.Blocked
	}
	if loop != config.DefaultLoop {
		shown.Loop = loop
	}
	if entry.Record.Target.Live() {
		shown.PullRequest = entry.Record.Target.PullRequest
	}
	return shown
}

func detail(entry queue.Entry) string {
	record := entry.Record
	switch {
	case entry.Held != "":
		return entry.Held
	case entry.Due == item.GoalChanged:
		return "" // The record is of the earlier work.
	case entry.Status == spine.Covered && record.Target.PullRequest != 0:
		return fmt.Sprintf("in review as pull request #%d", record.Target.PullRequest)
	case entry.Status == spine.Covered:
		return "in review on the branch " + record.Target.Branch
	case entry.Status == item.AwaitingApproval && record.Approval != nil:
		return "needs approval at the " + record.Approval.Gate + " gate"
	case entry.Status == spine.Open && record.Attempts > 0:
		return render.Count(record.Attempts, "attempt") + " so far"
	}
	return entry.Why
}

// Proposed lists all work that counts toward pull_requests.max_open, also of items that were ticked or removed.
func Proposed(t turn.Turn) []render.Entry {
	var shown []render.Entry
	for _, record := range t.Ledger().Items {
		if !record.Target.Live() || t.Named && record.Loop != t.Loop.Name {
			continue
		}
		wanted := spine.Item{ID: record.ID, Title: record.Title}
		shown = append(shown, queueEntry(record.Loop, queue.Entry{Item: wanted, Record: &record, Status: spine.Covered}))
	}
	return shown
}

// Unmerged names the branches that hold finished items and have no pull request to show for them.
func Unmerged(t turn.Turn) []string {
	var branches []string
	for _, stack := range t.Ledger().Stacks {
		if stack.WithoutPull {
			branches = append(branches, stack.Branch)
		}
	}
	slices.Sort(branches)
	return branches
}

// openEntries lists a section of the loop's state file, with the issue that each entry has or asks on.
func openEntries(t turn.Turn, section spine.Section) []render.Entry {
	issues := map[string]int{}
	for _, mirror := range t.Ledger().Mirrors {
		if t.As(mirror.Loop).State() == t.State() {
			issues[mirror.ID] = mirror.Issue
		}
	}
	var shown []render.Entry
	for _, entry := range t.State().Items(section) {
		if !entry.Done {
			issue := cmp.Or(entry.Issue, issues[entry.ID])
			if question := inbox.AskedAbout(t, entry).Question; question != nil {
				issue = cmp.Or(issue, question.On)
			}
			shown = append(shown, render.Entry{
				ID: entry.ID, Title: entry.Title, Status: spine.Open, Issue: issue, ByLoop: entry.ByLoop,
			})
		}
	}
	return shown
}
