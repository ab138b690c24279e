package beat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// describe shows the caps of one loop, and the items of all unless one was asked for.
func (b *beat) describe(turn decide.Turn, loop string) render.Status {
	sp := turn.Spine
	status := render.Status{
		Layout: sp.Layout, Loop: loop, Location: b.locate(b.snapshot), LogEntries: len(sp.Log()) + sp.Ledger.Archived.Entries,
		HighPriority: []render.Entry{}, Watch: []render.Entry{},
	}
	status.Caps, status.Spent = b.rules.usage(loop, sp.Charges(turn.Now), turn.Now)
	last := turn.State().LastRun()
	if log := sp.Log(); last.IsZero() && len(log) > 0 && log[len(log)-1].Beat != "" { // a plain checklist has no header
		last = log[len(log)-1].At
	}
	if !last.IsZero() {
		status.LastRun = last.UTC().Format(time.RFC3339)
	}
	choice, paused := b.rules.paused(turn.Now)
	status.Paused = paused
	status.PauseReason = choice.Reason
	status.Queue = queues(turn)
	boards := []decide.Turn{turn}
	if !turn.Named {
		boards = turn.Boards()
	}
	for _, board := range boards {
		status.HighPriority = append(status.HighPriority, unfinished(board, spine.Inbox)...)
		status.Watch = append(status.Watch, unfinished(board, spine.Watch)...)
	}
	return status
}

// shown names the loop whose caps are shown. With none named, they are those that all share, and a loop's row only where the budget has no total.
func (r rules) shown() string {
	if r.named || r.policy.Loops[config.DefaultLoop] != nil {
		return r.loop.Name
	}
	return config.DefaultLoop
}

// usage gives a loop's caps, each with the spend that counts toward it, and the spend of all loops.
func (r rules) usage(loop string, charges []budget.Charge, now time.Time) (map[budget.Key]render.Cap, budget.Spent) {
	caps := map[budget.Key]render.Cap{}
	all := budget.Sum(charges, "", now)
	own := budget.Sum(charges, loop, now)
	for key, limit := range r.policy.For(loop) {
		if total, set := r.policy.Caps[key]; set && !r.named && loop != config.DefaultLoop {
			limit = total
		}
		used := all.Against(key)
		if r.policy.Loops[loop][key] == limit {
			used = own.Against(key)
		}
		caps[key] = render.Cap{Cap: limit, Key: key, Used: used}
	}
	return caps, all
}

// queues lists the items of all loops, unless one was asked for.
func queues(turn decide.Turn) []render.Entry {
	entries := []render.Entry{}
	for _, loop := range turn.Loops {
		if !turn.Named || loop.Name == turn.Loop.Name {
			entries = append(entries, queue(turn.As(loop.Name))...)
		}
	}
	return entries
}

// unmerged names the branches that hold finished items and have no pull request to show for them.
func unmerged(turn decide.Turn) (branches []string) {
	for _, stack := range turn.Spine.Ledger.Stacks {
		if stack.WithoutPull {
			branches = append(branches, stack.Branch)
		}
	}
	slices.Sort(branches)
	return branches
}

func queue(turn decide.Turn) (entries []render.Entry) {
	for _, e := range turn.Queue() {
		entry := render.Entry{ID: e.ID, Title: e.Title, Status: e.Status, Detail: detail(e), Issue: e.Issue}
		if turn.Loop.Name != config.DefaultLoop {
			entry.Loop = turn.Loop.Name
		}
		if e.Record.Target.Live() {
			entry.PullRequest = e.Record.Target.PullRequest
		}
		entries = append(entries, entry)
	}
	return entries
}

func unfinished(board decide.Turn, section spine.Section) (entries []render.Entry) {
	issues := map[string]int{}
	for _, mirror := range board.Spine.Ledger.Mirrors {
		if board.As(mirror.Loop).State() == board.State() {
			issues[mirror.ID] = mirror.Issue
		}
	}
	for _, item := range board.State().Items(section) {
		if !item.Done {
			entries = append(entries, render.Entry{ID: item.ID, Title: item.Title, Status: spine.Open, Issue: cmp.Or(item.Issue, issues[item.ID])})
		}
	}
	return entries
}

const recentBeats = 10

// dashboard is the same whichever loop the beat was for, so that loops do not rewrite it in turn.
func (b *beat) dashboard(turn decide.Turn) render.Dashboard {
	all := beat{Session: b.Session, snapshot: b.snapshot}
	all.rules, _ = b.rulesOf(b.snapshot)
	all.rules.named, all.rules.loop = false, all.rules.loops[0]
	turn.Named, turn.Loop = false, turn.Loops[0]
	dashboard := render.Dashboard{Status: all.describe(turn, turn.Loop.Name)}
	charges := turn.Spine.Charges(turn.Now)
	log := turn.Spine.Log()
	for day := budget.WeekStart(turn.Now); !day.After(turn.Now); day = day.AddDate(0, 0, 1) {
		ofDay := slices.DeleteFunc(slices.Clone(charges), func(c budget.Charge) bool { return !c.At.Before(day.AddDate(0, 0, 1)) })
		dashboard.Days = append(dashboard.Days, render.Day{Date: day, Total: budget.Sum(ofDay, "", day).Daily})
	}
	for _, record := range turn.Spine.Ledger.Items {
		if turn.As(record.Loop).Loop.Recurs() && len(record.Evidence) > 0 {
			if trace, err := turn.Spine.Trace(record.Evidence[len(record.Evidence)-1]); err == nil && trace.Summary != "" {
				dashboard.Reports = append(dashboard.Reports, trace)
			}
		}
	}
	dashboard.Capped = all.rules.capped(turn, charges)
	dashboard.Recent = log[max(0, len(log)-recentBeats):]
	return dashboard
}

// capped says which cap keeps every loop from starting. While a beat holds a reservation, that is not known.
func (r rules) capped(turn decide.Turn, charges []budget.Charge) (refusal string) {
	for _, loop := range r.loops {
		_, refusal = r.policy.Reserve(loop.Name, charges, turn.Now)
		if refusal == "" || len(turn.Spine.Ledger.Claims) > 0 {
			return ""
		}
	}
	return refusal
}

func detail(entry decide.QueueEntry) string {
	switch target := entry.Record.Target; {
	case entry.Held != "":
		return entry.Held
	case entry.Status == spine.Covered && target.PullRequest != 0:
		return fmt.Sprintf("in review as pull request #%d", target.PullRequest)
	case entry.Status == spine.Covered:
		return "in review on the branch " + target.Branch
	case entry.Status == spine.Paused && entry.Record.Approval != nil:
		return "needs approval at the " + entry.Record.Approval.Gate + " gate"
	case entry.Status == spine.Open && entry.Record.Attempts > 0:
		return render.Count(entry.Record.Attempts, "attempt") + " so far"
	}
	return entry.Why
}
