package evidence

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// Proves reports whether a trace's checks passed, and there is a green bundle of its own commit.
// A goal's commands leave no bundle, so there the trace stands alone.
func (r *Records) Proves(trace spine.Trace) bool {
	notGoal := func(check spine.Check) bool { return check.Name != "goal" }
	onlyGoal := trace.Goal != nil && !slices.ContainsFunc(trace.Checks, notGoal)
	return AllPass(trace.Checks) && (onlyGoal || r.green[itemCommit{trace.Item, trace.Commit}])
}

// AllPass reports whether every check passed, by both its result and its exit code.
func AllPass(checks []spine.Check) bool { return countPassed(checks) == len(checks) }

func countPassed(checks []spine.Check) (passed int) {
	for _, check := range checks {
		if check.Result == spine.Passed && check.ExitCode == 0 {
			passed++
		}
	}
	return passed
}

// scoreOf is the share of a bundle's commands that passed, whatever it says of itself.
func scoreOf(bundle spine.Bundle) float64 {
	return float64(countPassed(bundle.Checks)) / float64(max(1, len(bundle.Checks)))
}

func isGreen(bundle spine.Bundle) bool { return scoreOf(bundle) == 1 && bundle.Outcome == "PASS" }

// Repair is what a repair record says of itself.
type Repair struct {
	Iteration  int                     `json:"iteration_id"`
	Task       string                  `json:"task"`
	Before     struct{ Score float64 } `json:"verification_before"`
	After      struct{ Score float64 } `json:"verification_after"`
	Productive bool                    `json:"productive"`
}

// RepairFinding is what the bundles say of a repair.
type RepairFinding struct {
	Anchored   bool // its iteration has a bundle, and the one before that is red
	Productive bool // the score rose between the two
	Misstated  bool // the record says something that they do not
}

// CheckRepair holds a repair record to the verifications on either side of it.
func (r *Records) CheckRepair(repair Repair) RepairFinding {
	bundles := r.bundles[repair.Task]
	at, found := slices.BinarySearchFunc(bundles, repair.Iteration, func(b spine.Bundle, iteration int) int {
		return b.Iteration - iteration
	})
	if !found || at == 0 || isGreen(bundles[at-1]) {
		return RepairFinding{}
	}
	before := scoreOf(bundles[at-1])
	after := scoreOf(bundles[at])
	productive := after > before
	misstated := repair.Before.Score != before || repair.After.Score != after || repair.Productive != productive
	return RepairFinding{Anchored: true, Productive: productive, Misstated: misstated}
}
