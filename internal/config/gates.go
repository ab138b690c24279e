package config

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

// Autonomy picks the gates' settings. The presets are named for how much people take part.
type Autonomy struct {
	Preset string `yaml:"preset"`
}

// Gate is a point in the work at which a person can be asked.
type Gate string

// The gates.
const (
	PlanGate     Gate = "plan"
	BudgetGate   Gate = "budget"
	FindingsGate Gate = "findings"
	GapsGate     Gate = "gaps"
	RepairsGate  Gate = "repairs"
	PullGate     Gate = "pull_request"
)

// Action is what happens at a gate.
type Action string

// The actions that do not simply let the work go on.
const (
	Ask          Action = "ask"
	Abort        Action = "abort"
	Skip         Action = "skip"
	AutoFix      Action = "auto_fix"
	EscalateOnly Action = "escalate_silent"
)

// Gates is the gates as the file spells them.
type Gates struct {
	Plan struct {
		Action Action `yaml:"on_plan"`
	} `yaml:"plan_gate"`
	Budget struct {
		Action    Action          `yaml:"on_exceed"`
		Threshold budget.MicroUSD `yaml:"threshold_usd"`
	} `yaml:"budget_gate"`
	Findings struct {
		Action Action `yaml:"on_blocking"`
	} `yaml:"verifier_blocking_gate"`
	Gaps struct {
		Action Action `yaml:"on_gaps"`
	} `yaml:"spec_clarification_gate"`
	Repairs struct {
		Action Action `yaml:"on_exhausted"`
	} `yaml:"self_healing_exhaust_gate"`
	Pull struct {
		Action Action `yaml:"on_ready"`
	} `yaml:"pr_creation_gate"`
}

// Gate gives the file's action for a gate, or else the preset's. The custom preset starts from minimal.
func (l Loop) Gate(gate Gate) Action {
	const proceed = "proceed"
	row := map[Gate]struct{ set, minimal, ownership Action }{
		PlanGate:     {l.Gates.Plan.Action, proceed, Ask},
		BudgetGate:   {l.Gates.Budget.Action, proceed, Ask},
		FindingsGate: {l.Gates.Findings.Action, AutoFix, AutoFix},
		GapsGate:     {l.Gates.Gaps.Action, proceed, proceed},
		RepairsGate:  {l.Gates.Repairs.Action, EscalateOnly, Ask},
		PullGate:     {l.Gates.Pull.Action, proceed, Ask},
	}[gate]
	action := cmp.Or(row.set, row.minimal)
	if l.Autonomy.Preset == "ownership" {
		action = cmp.Or(row.set, row.ownership)
	}
	if action == Ask && l.NeverAsks {
		return row.minimal
	}
	return action
}

// Threshold is the spend on one item above which the budget gate acts.
func (l Loop) Threshold() budget.MicroUSD {
	if l.Autonomy.Preset == "ownership" {
		return cmp.Or(l.Gates.Budget.Threshold, 4*budget.Dollar)
	}
	return cmp.Or(l.Gates.Budget.Threshold, 5*budget.Dollar)
}

// checkPlanGate warns where a person asks to see each plan, and there will be none.
func checkPlanGate(config Config, root *yaml.Node) (problems spine.Problems) {
	for _, loop := range config.Loops() {
		if loop.Gates.Plan.Action != Ask || loop.Plans() || loop.Level < DraftPulls {
			continue
		}
		found := spine.Problem{
			File:     config.Path,
			Line:     lineOfKey(root, loop.Name, "gates"),
			Severity: spine.Warning,
			Code:     "ignored_key",
			Message:  "plan_gate will never ask, since the work starts without a plan; set plan: true",
		}
		if !slices.Contains(problems, found) { // named loops inherit the top level's
			problems = append(problems, found)
		}
	}
	return problems
}
