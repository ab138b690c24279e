package decide_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// simBeat follows the steps of package beat. Between any two, anything else can happen.
type simBeat struct {
	*simulation
	id       string
	skew     time.Duration
	next     func() // nil once it has ended
	dead     bool   // and others can prove it
	facts    turn.Facts
	observed int          // the version at which it gathered them
	ledger   spine.Ledger // as last read or written, less what is left to other beats
	job      handoff.Assignment
	task     *task // set once its claim has landed
	result   handoff.Result

	reserved   budget.MicroUSD
	capAtClaim budget.MicroUSD
	spent      budget.MicroUSD
	spentAt    time.Time
	settled    bool
}

const untilDone = 100

func (s *simulation) startBeat() *simBeat {
	b := &simBeat{simulation: s, id: fmt.Sprint("b", len(s.beats)+1)}
	if s.chance(50) {
		b.skew = time.Duration(s.Int64N(int64(2*maxSkew))).Truncate(time.Second) - maxSkew
	}
	s.beats = append(s.beats, b)
	b.next = b.observe
	return b
}

func (b *simBeat) clock() time.Time { return b.now.Add(b.skew) }

func (b *simBeat) advance(steps int) {
	for ; steps > 0 && b.next != nil; steps-- {
		step := b.next
		b.next, b.now = nil, b.now.Add(5*time.Second)
		step()
	}
}

func (b *simBeat) kill() {
	b.next, b.dead = nil, b.chance(50)
	b.note("%s is killed; provably: %t", b.id, b.dead)
}

func (b *simBeat) observe() {
	ledger := b.read().Ledger
	b.observed = b.version
	b.facts = turn.Facts{GitHub: b.gitHub, Dead: map[string]bool{}, Landed: map[string]bool{}, Pulls: map[string]turn.Pull{}}
	for _, other := range b.beats {
		b.facts.Dead[other.id] = other.dead
	}
	for _, target := range turn.ProposedWork(ledger) {
		if _, known := b.facts.Pulls[target.Series]; !known && !target.WithoutPull {
			b.facts.Pulls[target.Series] = b.findPull(target)
		}
		if b.facts.NeedsLanded(target) {
			b.facts.Landed[target.Commit] = b.commits[target.Commit].merged
		}
	}
	b.observeClosed()
	b.note("%s, with its clock off by %s, observes pulls %v and landed %v", b.id, b.skew, b.facts.Pulls, b.facts.Landed)
	b.next = b.claim
}

// observeClosed looks again at closed pull requests, as package observe does.
func (b *simBeat) observeClosed() {
	b.facts.ClosedFiles = map[string]string{}
	b.facts.InReopened = map[string]bool{}
	tn := b.currentTurn()
	tn.Now = b.clock()
	tn.Facts = b.facts
	for _, entry := range decide.EntriesWithClosedPull(tn) {
		if commit := entry.Record.Target.Commit; b.commits[commit].merged {
			b.facts.ClosedFiles[commit] = "merged"
		}
	}
	for _, target := range decide.ClosedPullsToRecheck(tn) {
		pull := b.findPull(target)
		pull.Reopened = pull.Open || pull.Merged
		b.facts.Pulls[target.Series] = pull
	}
	for _, record := range tn.Ledger().Items {
		if pull := b.facts.Pulls[record.Target.Series]; pull.Reopened {
			b.facts.InReopened[record.Target.Commit] = slices.Contains(b.history(pull.Head), b.commits[record.Target.Commit])
		}
	}
}

// An update is what store.Update is given, and what follows it.
type update struct {
	name   string
	rules  func(turn.Turn) []gitrepo.Move
	landed func() // whether or not the beat hears of it
	then   func()
}

// update applies the rules in one step and pushes in the next, until it hears that a push has landed.
func (b *simBeat) update(u update) {
	var moves []gitrepo.Move
	version := b.version
	b.facts.Branches = maps.Clone(b.branches)
	b.facts.Stale = version != b.observed
	changes := b.apply(b.id, b.clock(), b.facts, func(tn turn.Turn) {
		moves = u.rules(tn)
		b.ledger = spine.Ledger{Items: slices.DeleteFunc(slices.Clone(tn.Ledger().Items), func(r spine.Record) bool { return outbox.LeasedByAnother(tn, r.Target.Commit) })}
	})
	b.next = u.then
	if len(changes)+len(moves) == 0 {
		b.note("%s has nothing to %s", b.id, u.name)
		return
	}
	b.note("%s prepares to %s", b.id, u.name)
	b.next = func() {
		b.next = func() { b.update(u) }
		if !b.leasesHold(version, moves) || b.chance(4) {
			b.note("%s fails to push", b.id)
			return
		}
		heard := !b.chance(15)
		b.note("%s pushes its %s %v; it hears so: %t", b.id, u.name, moves, heard)
		b.land(changes, moves)
		u.landed()
		b.check()
		if heard {
			b.next = u.then
		}
	}
}

func (b *simBeat) claim() {
	b.update(update{name: "claim", rules: b.choose, landed: b.checkClaim, then: func() {
		if b.job.Claim.ID == "" {
			b.converge()
		} else {
			b.work()
		}
	}})
}

func (b *simBeat) choose(tn turn.Turn) []gitrepo.Move {
	if tn.Ledger().Claim(b.id) != nil {
		return nil
	}
	b.job = handoff.Assignment{}
	if _, paused := decide.Paused(tn.Spine.Budget, tn.Loop.Name, tn.Now); paused {
		return nil
	}
	b.require(decide.Reconcile(tn) == nil, "reconciling never fails")
	choice, err := decide.Choose(tn, tn.Spine.Budget, "")
	b.require(err == nil, "choosing never fails, but: %v", err)
	if choice.Outcome == "" {
		b.job, err = decide.Claim(tn, choice, spine.Holder{}, "")
		b.require(err == nil, "claiming never fails, but: %v", err)
	}
	outbox.LeaseWrites(tn, spine.Holder{})
	b.note("%s chooses %s%s", b.id, b.job.Item.ID, choice.Reason.Text)
	return nil
}

// work stands in for package work. An agent spends nothing once its holder's clock has passed the deadline.
func (b *simBeat) work() {
	claim := b.job.Claim
	b.result = handoff.Result{Trace: spine.Trace{Beat: b.id, Loop: claim.Item.Loop, Item: claim.Item.ID, Started: claim.Started, Outcome: spine.OverBudget}}
	if b.clock().Before(claim.Deadline) {
		b.spend()
		b.produce()
	}
	b.note("%s ends %s on %s with commit %q, for %s", b.id, b.result.Trace.Outcome, claim.Item.ID, b.result.Trace.Commit, b.spent)
	b.next = b.settle
}

func (b *simBeat) spend() {
	claim := b.job.Claim
	b.spent = claim.Reserved.Cost / 4 * budget.MicroUSD(min(4, 1+b.IntN(6)))
	b.spentAt = b.now
	if !b.metered && b.chance(50) {
		b.spent += runCap
	}
	b.result.Trace.Cost = b.spent
	b.result.Receipts = []spine.Receipt{{Iteration: 1, Claim: b.id, At: b.clock(), Loop: claim.Item.Loop, Item: claim.Item.ID, Spend: b.result.Trace.Spend}}
	b.checkDay()
}

// resumed gives the work that the assignment goes on from, or nil.
func (b *simBeat) resumed() *paidWork {
	if at := b.job.Record.Checkpoint; at != nil && at.Phase != "" && at.Commit != "" && b.job.Branches[at.Branch] != "" {
		return b.commits[at.Commit].work
	}
	if target := b.job.Record.Target; target.Live() && b.job.Stack.Branch == target.Branch {
		return b.commits[target.Commit].work
	}
	return nil
}

func (b *simBeat) produce() {
	trace := &b.result.Trace
	made := commit{parent: cmp.Or(b.job.Stack.Commit, b.base()), work: cmp.Or(b.resumed(), &paidWork{task: b.task})}
	trace.Start = made.parent
	trace.Outcome = spine.Proposed
	if b.chance(30) {
		trace.Outcome = pick(b.simulation, []spine.Outcome{spine.Failed, spine.Failed, spine.OverBudget, spine.Waiting})
		b.result.Next = map[spine.Outcome]handoff.Next{spine.Failed: handoff.TryAgain, spine.OverBudget: handoff.TryAgainFree, spine.Waiting: handoff.AskAPerson}[trace.Outcome]
	}
	made.verified = trace.Outcome == spine.Proposed
	if trace.Outcome == spine.Failed && b.chance(50) {
		return // with nothing to keep
	}
	trace.Commit = b.commit(made)
	if !made.verified {
		b.result.Checkpoint = &spine.Checkpoint{Phase: spine.Verifying, Start: trace.Start, Commit: trace.Commit}
	}
}

func (b *simBeat) settle() {
	b.update(update{name: "settle", landed: func() { b.settled = true }, then: b.converge, rules: func(tn turn.Turn) []gitrepo.Move {
		settled, applied, err := decide.Settle(tn, b.job, b.result)
		b.require(err == nil, "settling never fails, but: %v", err)
		if !applied {
			return nil
		}
		defer outbox.LeaseWrites(tn, spine.Holder{})
		return append(settled.Moves, decide.Archive(tn, 90)...)
	}})
}

// converge opens pull requests from the ledger as the beat last saw it.
func (b *simBeat) converge() {
	done := outbox.Published{Pulls: map[string]int{}}
	for _, record := range b.ledger.Items {
		if target := record.Target; target.Live() && !target.WithoutPull && !target.Published {
			if pull := b.ensurePull(target); pull.Open {
				done.Pulls[target.Commit] = pull.Number
			}
		}
	}
	b.checkBranches()
	b.note("%s has pull requests %v", b.id, done.Pulls)
	b.next = func() {
		b.update(update{name: "note", landed: func() {}, rules: func(tn turn.Turn) []gitrepo.Move {
			outbox.Record(tn, done)
			return nil
		}})
	}
}
