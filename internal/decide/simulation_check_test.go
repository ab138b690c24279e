package decide_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/spine"
)

// check holds after every push.
func (s *simulation) check() {
	ledger := s.read().Ledger
	claimed := map[spine.Key]bool{}
	for _, claim := range ledger.Claims {
		s.require(!claimed[claim.Item], "an item has one open claim, but %s has two", claim.Item.ID)
		claimed[claim.Item] = true
	}
	for _, b := range s.beats {
		b.checkAccount()
	}
	s.checkBranches()
	s.checkLines()
}

// checkAppends also takes in new receipts, which the checks read for themselves.
func (s *simulation) checkAppends(changes spine.Files) {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		var before []byte
		if file := s.files[name]; file != nil {
			before = file.Data
		}
		added, grew := bytes.CutPrefix(changes[name], before)
		s.require(grew || name == statePath || name == ".loop/ledger.yaml", "the log and the evidence only grow, but %s was rewritten", name)
		if !strings.HasPrefix(name, ".loop/receipts/") {
			continue
		}
		for line := range bytes.Lines(added) {
			var receipt spine.Receipt
			s.require(json.Unmarshal(line, &receipt) == nil, "%s is not a receipt", line)
			s.receipts = append(s.receipts, receipt)
		}
	}
}

// checkClaim holds when a beat's claim has landed.
func (b *simBeat) checkClaim() {
	claim := b.job.Claim
	if claim.ID == "" {
		return
	}
	b.require(b.task == nil, "a claim's id is used once, but %s claims again", b.id)
	b.task = b.taskOf(b.job.Item.Title)
	b.reserved = claim.Reserved.Cost
	b.capAtClaim = b.dailyCap
	b.require(!b.paused && !b.task.withdrawn, "nothing starts against people's wishes, but %s claimed %s", b.id, b.task.title)
	total := budget.MicroUSD(0)
	runs := map[string]bool{}
	for _, open := range b.read().Ledger.Claims {
		total += open.Reserved.Cost
		runs[open.ID] = true
	}
	for _, receipt := range b.receipts {
		if !receipt.At.Before(claim.Started.Truncate(day)) {
			total += receipt.Cost
			if first := b.receipts[slices.IndexFunc(b.receipts, func(r spine.Receipt) bool { return r.Claim == receipt.Claim })]; first == receipt {
				runs[receipt.Claim] = true
			}
		}
	}
	b.require(claim.Reserved.Cost <= runCap && total <= b.dailyCap && len(runs) <= b.runsCap,
		"no claim is granted past a cap, but that of %s brings the day to %s and %d runs", b.id, total, len(runs))
	b.checkNotPaidFor()
}

// checkNotPaidFor holds that a claim goes on from the work that has been pushed for its item.
func (b *simBeat) checkNotPaidFor() {
	b.require(!b.job.Record.Target.Live() || b.task.retried, "pushed work is not paid for again, but %s follows up unasked", b.id)
	b.task.followedUp = b.task.followedUp || b.job.Record.Target.Live()
	resumed := b.resumed()
	for i := range len(b.commits) {
		c := b.commits[fmt.Sprint("c", i+1)]
		if work := c.work; work != nil && work.task == b.task && work != resumed && !work.rejected {
			b.require(!c.merged && !slices.Contains(b.kept(), c), "pushed work is not paid for again, but %s starts afresh despite %s", b.id, c.id)
		}
	}
}

// checkDay holds when an agent has spent. A cap that was lowered binds only later claims,
// and what is spent within the clocks' skew of midnight may be counted to either day.
func (b *simBeat) checkDay() {
	var total, allowed budget.MicroUSD
	for _, other := range b.beats {
		if since := other.spentAt.Sub(b.now.Truncate(day)); since >= maxSkew && since < day-maxSkew {
			total += other.spent
			allowed = max(allowed, other.capAtClaim)
		}
	}
	b.require(total <= allowed || !b.metered, "real spend stays within the day's cap, but %s passes %s", total, allowed)
}

// checkAccount compares what is recorded for a beat with what it really spent.
func (b *simBeat) checkAccount() {
	var recorded budget.MicroUSD
	reserved := b.reserved
	released := false
	if claim := b.read().Ledger.Claim(b.id); claim != nil {
		recorded = claim.Reserved.Cost
	}
	for _, receipt := range b.receipts {
		if receipt.Claim == b.id {
			recorded += receipt.Cost
			released = released || receipt.Released
		}
	}
	want := reserved
	switch {
	case b.settled && released:
		want = max(reserved, b.spent)
	case b.settled:
		want = b.spent
	}
	b.require(recorded == want, "spend is recorded in full and once, but %s spent %s of %s and is charged %s", b.id, b.spent, reserved, recorded)
}

// keptLate gives the commits that late beats have put on refs of their own.
func (s *simulation) keptLate() (commits []*commit) {
	for _, b := range s.beats {
		if id := s.branches[config.KeptWorkPrefix+b.id]; id != "" {
			commits = append(commits, s.commits[id])
		}
	}
	return commits
}

// checkNothingLost holds after the loop has moved branches.
func (s *simulation) checkNothingLost(before []*commit) {
	after := append(s.kept(), s.keptLate()...)
	for _, c := range before {
		if c.merged || slices.Contains(after, c) {
			continue
		}
		s.require(c.work != nil, "a person's commit is never overwritten, but %s is gone", c.id)
		s.require(c.work.rejected || c.work.merged || slices.ContainsFunc(after, func(other *commit) bool { return other.work == c.work }),
			"pushed work is never overwritten, but %s is gone", c.id)
	}
}

// checkBranches counts only work that is still wanted, and neither a branch that a person
// has taken over nor the one that keeps an unfinished follow-up out of a pull request.
func (s *simulation) checkBranches() {
	branchOf := map[*task]string{}
	pullOf := map[*task]string{}
	for _, name := range s.branchNames() {
		for i, c := range s.history(s.branches[name]) {
			if c.work == nil || c.work.merged || c.work.rejected {
				continue
			}
			t := c.work.task
			if kept := t.followedUp && !s.underReview(name); i == 0 && !kept {
				s.require(branchOf[t] == "", "an item has one branch, but %s has %s and %s", t.title, branchOf[t], name)
				branchOf[t] = name
			}
			if s.openPull(name) != nil {
				s.require(pullOf[t] == "" || pullOf[t] == name, "an item has one pull request, but %s is in those of %s and %s", t.title, pullOf[t], name)
				pullOf[t] = name
			}
		}
	}
}

var loopsMarks = regexp.MustCompile(`\[x\]|\[ \]| *<!-- id:[^>]*-->`)

// notPeoples tells the lines that people wrote from the rest, among them the loop's entries about their items.
func notPeoples(line string) bool {
	return !strings.Contains(line, "Chore ") || strings.Contains(line, "<!-- id: item-")
}

// checkLines allows the loop to tick a line and to give it an id.
func (s *simulation) checkLines() {
	lines := slices.DeleteFunc(strings.Split(string(s.files[statePath].Data), "\n"), notPeoples)
	s.require(slices.EqualFunc(s.lines, lines, func(was, is string) bool {
		return was == is || !strings.HasPrefix(was, "- [x]") && loopsMarks.ReplaceAllString(was, "") == loopsMarks.ReplaceAllString(is, "")
	}), "people's lines survive, but %q became %q", s.lines, lines)
}

// unfinished names something that has not reached an end, or gives "".
func (s *simulation) unfinished() string {
	if claims := s.read().Ledger.Claims; len(claims) > 0 {
		return "the claim of " + claims[0].ID + " is open"
	}
	for _, entry := range queue.List(s.currentTurn()) {
		if entry.Status != spine.Skipped {
			return fmt.Sprintf("%s is %s", entry.Title, entry.Status)
		}
	}
	return ""
}

// checkEnd holds that what the loop ticked was delivered, and that each item's spend is that of its receipts.
func (s *simulation) checkEnd() {
	s.check()
	for _, record := range s.read().Ledger.Items {
		s.require(!s.currentTurn().Archived(record.ID), "a finished item is not forgotten, but %s has a new record", record.ID)
	}
	for _, entry := range decide.EntriesWithClosedPull(s.currentTurn()) {
		target := entry.Record.Target
		wasMerged := s.findPull(target).Merged && s.commits[target.Commit].merged
		s.require(!wasMerged, "a pull request that was reopened and merged ticks its item, but not %s", entry.Title)
	}
	for _, item := range s.read().State.Items(spine.Queue) {
		t := s.taskOf(item.Title)
		delivered := slices.ContainsFunc(slices.Collect(maps.Values(s.commits)), func(c *commit) bool {
			onStack := s.stacked && !s.gitHub && c.verified
			return c.work != nil && c.work.task == t && (c.merged || onStack)
		})
		s.require(!item.Done || t.ticked || delivered, "only delivered work is ticked, but %s was never merged", t.title)
	}
	for _, record := range s.read().Ledger.Items {
		var total budget.MicroUSD
		for _, receipt := range s.receipts {
			if receipt.Item == record.ID {
				total += receipt.Cost
			}
		}
		s.require(record.Spend.Cost == total, "spend is counted once, but %s has %s against receipts of %s", record.ID, record.Spend.Cost, total)
	}
}
