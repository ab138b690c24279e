package spine

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Bundle is the evidence of one verification, in the loop contract's form.
type Bundle struct {
	Iteration int     `json:"iteration_id"`
	Task      string  `json:"task"`
	Outcome   string  `json:"outcome"` // PASS or FAIL
	Score     float64 `json:"score"`   // the share of the commands that passed
	Commit    string  `json:"commit"`
	Checks    []Check `json:"checks"`
}

// Repair is the record of one attempt to turn a red verification green.
type Repair struct {
	Attempt     int
	FailureMode string
	Hypothesis  string
	Action      string
	Remaining   string
	Before      Bundle
	After       Bundle
}

// AddBundle stores a verify bundle.
func (r *Records) AddBundle(bundle Bundle) error {
	stem := strings.TrimSuffix(path.Base(bundlePath(bundle.Task, bundle.Iteration)), ".json")
	_, err := r.addJSON(bundlesDir, stem, bundle)
	return err
}

func bundlePath(task string, iteration int) string {
	return fmt.Sprintf("%s/verify-%s-%d.json", bundlesDir, Slug(task), iteration)
}

// AddVerdict stores how a trace's holdout compared with its visible checks, which all passed.
func (r *Records) AddVerdict(iteration int, trace Trace) error {
	type result struct {
		ID     string `json:"id"`
		Passed bool   `json:"passed"`
	}
	results := func(checks []Check) (list []result) {
		for _, check := range checks {
			list = append(list, result{check.Name, check.Result == Passed})
		}
		return list
	}
	held := !slices.ContainsFunc(trace.Holdouts, func(c Check) bool { return c.Result != Passed })
	verdict := "FailedUnverifiable"
	if held {
		verdict = "Succeeded"
	}
	_, err := r.addJSON(bundlesDir, fmt.Sprintf("holdout-%s-%d", Slug(trace.Item), iteration), struct {
		Iteration       int      `json:"iteration_id"`
		Verdict         string   `json:"verdict"`
		Visible         []result `json:"visible"`
		Holdout         []result `json:"holdout"`
		PassedVisible   bool     `json:"passed_visible"`
		PassedHoldout   bool     `json:"passed_holdout"`
		FalseCompletion bool     `json:"false_completion"`
	}{iteration, verdict, results(trace.Checks), results(trace.Holdouts), true, held, !held})
	return err
}

// AddRepair stores a repair record. Whether it was productive is computed here, never taken from the agent.
func (r *Records) AddRepair(repair Repair) error {
	type score struct {
		Score float64 `json:"score"`
	}
	_, err := r.addJSON(repairsDir, strconv.Itoa(repair.After.Iteration), struct {
		Schema      string `json:"schema"`
		Iteration   int    `json:"iteration_id"`
		Task        string `json:"task"`
		Attempt     int    `json:"attempt"`
		FailureMode string `json:"failure_mode"`
		Hypothesis  string `json:"hypothesis"`
		Action      string `json:"repair_action"`
		Before      score  `json:"verification_before"`
		After       score  `json:"verification_after"`
		Remaining   string `json:"remaining_delta"`
		Productive  bool   `json:"productive"`
	}{
		Schema:      "loop-engineer/repair@1",
		Iteration:   repair.After.Iteration,
		Task:        repair.After.Task,
		Attempt:     repair.Attempt,
		FailureMode: repair.FailureMode,
		Hypothesis:  repair.Hypothesis,
		Action:      repair.Action,
		Before:      score{repair.Before.Score},
		After:       score{repair.After.Score},
		Remaining:   repair.Remaining,
		Productive:  repair.After.Score > repair.Before.Score,
	})
	return err
}

// AddRollout records a scored attempt at a goal. parent is the commit that it built on.
func (r *Records) AddRollout(commit, parent string, before, score float64) error {
	verdict := "rejected"
	if score > before {
		verdict = "kept"
	}
	return r.appendLine(rolloutPath, struct {
		Schema     string  `json:"schema"`
		ID         string  `json:"id"`
		Parent     string  `json:"parent"`
		Verdict    string  `json:"verdict"`
		Score      float64 `json:"score"`
		Delta      float64 `json:"score_delta"`
		Coherent   bool    `json:"coherent_with_prior_winner"` // always: it is made on top of the last one kept
		Productive bool    `json:"productive"`
	}{"loop-engineer/rollout@1", commit, parent, verdict, score, score - before, true, score > before})
}
