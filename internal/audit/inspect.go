package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	endingPoints   = 40
	withoutHoldout = 79 // the most that such a loop can score, like the next
	withoutProof   = 49
)

// safeguard is something that a beat enforces, or would if the loop asked for it.
type safeguard struct {
	points       int
	holds        bool
	present, gap string
}

// Inspect scores the safeguards that a beat enforces in code. Of several loops it gives the weakest.
// It leaves the report's Warnings for the caller to fill from the problems.
func Inspect(s Subject, target string) (contract.Inspection, spine.Problems) {
	var all []contract.Inspection
	for _, loop := range s.Loops {
		if s.HasWork(loop) {
			all = append(all, s.inspectLoop(loop))
		}
	}
	report := slices.MinFunc(all, func(a, b contract.Inspection) int { return a.Score - b.Score })
	report.Target = target
	report.Verdict = contract.Verdict(report.Score)
	problems := slices.Clone(s.Problems)
	for i := range problems {
		problems[i].Severity = spine.Warning
	}
	if s.Stale != nil {
		problems = append(problems, *s.Stale)
	}
	return report, problems
}

func (s Subject) inspectLoop(loop Loop) contract.Inspection {
	report := contract.Inspection{Present: []string{}, Gaps: []string{}}
	if s.Problems.Err() != nil || loop.Fault != nil {
		report.Gaps = append(report.Gaps,
			"No beat can read this spine, so none of it is enforced; correct what loopbeat doctor shows.")
		return report
	}
	prefix := ""
	endings := loop.endings()
	if len(s.Loops) > 1 {
		prefix = "Loop " + loop.Name + ": "
	}
	for _, guard := range slices.Concat(loop.proofs(), s.limits(loop), endings) {
		if guard.holds {
			report.Score += guard.points
			report.Present = append(report.Present, prefix+guard.present)
		} else {
			report.Gaps = append(report.Gaps, prefix+guard.gap)
		}
	}
	for _, ending := range endings {
		if ending.holds {
			report.Endings++
		}
	}
	report.Score += int(math.Round(float64(endingPoints*report.Endings) / float64(len(endings))))
	report.Score = min(report.Score, loop.ceiling())
	if asked := s.Spine.Constraints.Asked; len(asked) > 0 {
		report.Gaps = append(report.Gaps, fmt.Sprintf(
			"The agent is only asked to follow %s, from %s on; "+
				"state as a denied path, forbidden text or a check what must hold.",
			count(len(asked), "rule"), asked[0].Source))
	}
	return report
}

func (l Loop) ceiling() int {
	switch {
	case l.writes() && !l.verifies():
		return withoutProof
	case !l.holdsOut():
		return withoutHoldout
	}
	return 100
}

func (l Loop) proofs() []safeguard {
	if !l.writes() {
		return []safeguard{
			{
				points: 20,
				holds:  true,
				present: fmt.Sprintf(
					"At level %s no change to the code is kept, so none needs a plan or a review.", l.Level),
			},
			{gap: "Nothing verifies a report or a plan, which stays the agent's word; level L2 proves its work."},
		}
	}
	_, reviewed := l.ReviewEngine()
	reviewStops := reviewed && (l.Gate(config.FindingsGate) == config.AutoFix || l.stopsAt(config.FindingsGate))
	return []safeguard{{
		points:  14,
		holds:   l.verifies(),
		present: "Commands that can fail are run on a fresh checkout of each change.",
		gap:     "No command that can fail verifies a change; name one under verify.",
	}, {
		points:  14,
		holds:   l.holdsOut(),
		present: "Held-out commands, which the agent never sees, have the last word.",
		gap: "No held-out command can catch a false completion; " +
			"name one under holdout that is not also under verify.",
	}, {
		points:  10,
		holds:   l.Plans(),
		present: "Work starts with a read-only plan, which is held to the path rules.",
		gap:     "The agent writes without a plan; set plan: true.",
	}, {
		points:  10,
		holds:   reviewStops || l.stopsAt(config.PlanGate) || l.stopsAt(config.PullGate),
		present: "A reviewer or a person must approve before a change is proposed.",
		gap: "No reviewer or person can stop a change before it is proposed; " +
			"name a reviewer, or set autonomy: {preset: ownership}.",
	}}
}

func (s Subject) limits(loop Loop) []safeguard {
	spendCaps := []budget.Key{budget.DailyTokens, budget.DailyCost, budget.WeeklyTokens, budget.WeeklyCost}
	capped := false
	for key, limit := range s.Spine.Budget.For(loop.Name) {
		if limit.Source != byDefault && slices.Contains(spendCaps, key) {
			capped = true
		}
	}
	budgetFile := s.Spine.Paths.Budget
	return []safeguard{{
		points:  4,
		holds:   capped,
		present: "The budget caps tokens or cost by the day or the week.",
		gap:     "The budget sets no cap of its own on a day's or a week's spend; add one to " + budgetFile + ".",
	}, {
		points:  4,
		holds:   len(loop.Rules.Deny)+len(loop.Rules.Forbidden) > 0,
		present: "A change is refused for a denied path or forbidden text.",
		gap:     "Only the built-in paths are denied; add denylist_paths to " + budgetFile + ".",
	}, {
		points:  4,
		holds:   loop.Isolation != "off",
		present: "The agent and the checks run isolated.",
		gap:     "The agent runs with the beat's own rights; remove isolation: off.",
	}}
}

// endings are the contract's seven terminal states, each as a beat reaches it.
func (l Loop) endings() []safeguard {
	return []safeguard{
		{
			holds:   l.verifies(),
			present: "Succeeded: only a proved change is proposed.",
			gap:     "Succeeded: no success is proved.",
		},
		{
			holds:   l.verifies(),
			present: "FailedUnverifiable: a change that stays red is not proposed.",
			gap:     "FailedUnverifiable: no work can be found red.",
		},
		{holds: true, present: "FailedBlocked: an item is escalated after " + count(l.MaxAttempts, "attempt") + "."},
		{holds: true, present: "FailedBudget: spend is reserved before the agent starts, and time is capped."},
		{
			holds:   true,
			present: "FailedSafety: a change with a secret, or to the spine or the workflows, is never pushed.",
		},
		{
			holds:   l.writes() && l.Plans() && l.stopsAt(config.GapsGate),
			present: "FailedSpecGap: a plan's open questions stop the work.",
			gap: "FailedSpecGap: open questions do not stop the work; " +
				"at L2, set plan: true and gates: {spec_clarification_gate: {on_gaps: ask}}.",
		},
		{holds: true, present: "AbortedByHuman: the kill switch stops a beat, also midway."},
	}
}

func (l Loop) stopsAt(gate config.Gate) bool {
	return l.Gate(gate) == config.Ask || l.Gate(gate) == config.Abort
}

func (l Loop) verifies() bool {
	checkCanFail := func(c spine.Command) bool { return canFail(c.Run) }
	return l.writes() && (canFail(l.Goal.Until) || slices.ContainsFunc(l.Checks, checkCanFail))
}

func (l Loop) holdsOut() bool {
	return l.writes() && slices.ContainsFunc(l.Holdout.List, func(held spine.Command) bool {
		isSame := func(shown spine.Command) bool { return shown.Run == held.Run }
		return canFail(held.Run) && !slices.ContainsFunc(l.Checks, isSame)
	})
}

var (
	quotedText   = lazy.Regexp(`'[^']*'|"[^"]*"`)
	shellComment = lazy.Regexp(`(?m)(^|\s)#.*$`)
	alwaysPasses = lazy.Regexp(`^\s*(|true|:|exit(\s+0)?|(echo|printf|set)\b.*)\s*$`)
	shellJoint   = lazy.Regexp(`&&|\|\|?|[;\n]`)
	excused      = lazy.Regexp(`\|\|\s*(true|:|exit\s+0|echo\b[^;&|\n]*)\s*$`)
)

// canFail is false of a command that only prints, and of one whose failure is swallowed.
func canFail(command string) bool {
	command = shellComment().ReplaceAllString(quotedText().ReplaceAllString(command, "_"), "")
	mayFail := func(part string) bool { return !alwaysPasses().MatchString(part) }
	for line := range strings.FieldsFuncSeq(command, func(r rune) bool { return r == '\n' || r == ';' }) {
		if !excused().MatchString(line) && slices.ContainsFunc(shellJoint().Split(line, -1), mayFail) {
			return true
		}
	}
	return false
}
