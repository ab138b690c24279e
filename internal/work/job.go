package work

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Policy is what the base branch says about how a loop's work is done and proved.
type Policy struct {
	Loop     config.Loop
	Setup    []spine.Command
	Verify   []spine.Command
	Rules    verify.Rules
	Guidance engine.Guidance
	Rubric   string
	Mission  string
}

// ReadPolicy gathers the policy. An error means that a person has to correct a file.
func ReadPolicy(snapshot *store.Snapshot, loop config.Loop) (p Policy, err error) {
	p = Policy{Loop: loop, Rules: DiffRules(snapshot, loop)}
	p.Setup, p.Verify = Commands(snapshot, loop)
	if err := p.Rules.Validate(); err != nil {
		return Policy{}, err
	}
	p.Guidance, err = engine.FindGuidance(snapshot.Files, loop.Skills)
	if err != nil {
		return Policy{}, fmt.Errorf("%s: %w", snapshot.Config.Path, err)
	}
	p.Rubric, err = named(snapshot, "rubric", loop.Rubric)
	if err == nil {
		p.Mission, err = named(snapshot, "mission", loop.Mission)
	}
	return p, err
}

// taskCheck names a contract task's own command. It is meant to be red until the task is done.
const taskCheck = "task"

// ForTask gives the policy for an item that may be a contract's task, which brings its own check and has one repair cap for all its beats.
func (p Policy) ForTask(sp *spine.Spine, entry decide.QueueEntry) Policy {
	if sp.Contract != nil && sp.Contract.Task(entry.ID).Verify != "" {
		p.Verify = append([]spine.Command{{Name: taskCheck, Run: sp.Contract.Task(entry.ID).Verify}}, p.Loop.Verify.List...)
		p.Loop.RepairCap = max(0, p.Loop.RepairCap-entry.Record.Repairs)
		if iterations, set := sp.Left()[budget.RunCalls]; set { // each repair takes one more
			p.Loop.RepairCap = min(p.Loop.RepairCap, int(max(0, iterations.Value-1)))
		}
	}
	return p
}

// named reads a file that config names, if it names one.
func named(snapshot *store.Snapshot, key, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	raw, err := fs.ReadFile(snapshot.PolicyFiles, name)
	if err == nil {
		return textfile.Decode(raw), nil
	}
	fix := "commit it"
	if others, _ := fs.Glob(snapshot.PolicyFiles, path.Join(path.Dir(name), "*.md")); len(others) > 0 {
		fix += ", or use one of " + strings.Join(others[:min(len(others), 20)], ", ")
	}
	return "", fmt.Errorf("%s: the %s %s is not on %s; %s", snapshot.Config.Path, key, name, snapshot.Base, fix)
}

// Commands gives the configured commands, or else those that the base's conventions
// suggest, and then the checks that the constraints require.
func Commands(snapshot *store.Snapshot, loop config.Loop) (setup, checks []spine.Command) {
	lines := loop.Setup
	checks = slices.Clone(loop.Verify.List)
	if len(checks) == 0 && !loop.Verify.None {
		detected := spine.Detect(snapshot.Files)
		checks = detected.Verify
		if lines == nil {
			lines = detected.Setup
		}
	}
	for _, line := range lines {
		setup = append(setup, spine.Command{Name: "setup", Run: line})
	}
	for _, required := range snapshot.Spine.Constraints.Checks {
		if !slices.ContainsFunc(checks, func(c spine.Command) bool { return c.Run == required.Text }) {
			checks = append(checks, spine.Command{Name: required.Source, Run: required.Text})
		}
	}
	return setup, checks
}

// CanProve reports whether the loop has a way to prove work, or needs none.
func (p Policy) CanProve() bool {
	return len(p.Verify) > 0 || p.Loop.Verify.None || p.Loop.Pursues() || p.Loop.Level < config.DraftPulls
}

// DiffRules gives what a change may not do.
func DiffRules(snapshot *store.Snapshot, loop config.Loop) verify.Rules {
	constraints := snapshot.Spine.Constraints
	isMission := func(name string) bool {
		return slices.ContainsFunc(snapshot.Config.Loops(), func(l config.Loop) bool { return strings.EqualFold(name, l.Mission) })
	}
	rules := verify.Rules{
		Deny: slices.Clone(constraints.Deny), Forbidden: slices.Clone(constraints.Forbidden), Allow: loop.AllowPaths,
		MaxFiles: loop.MaxFiles, MaxBytes: loop.MaxBytes,
		IsSpine: func(name string) bool {
			return snapshot.Spine.Owns(name) || strings.EqualFold(name, loop.Rubric) || isMission(name)
		},
	}
	for _, pattern := range loop.Forbidden {
		rules.Forbidden = append(rules.Forbidden, spine.Rule{Text: pattern, Source: snapshot.Config.Path})
	}
	if constraints.MaxFiles > 0 {
		rules.MaxFiles = min(rules.MaxFiles, constraints.MaxFiles)
	}
	return rules
}

// Engines are a loop's agents, ready to run. Checker is nil where there is no review.
type Engines struct{ Maker, Checker *engine.Engine }

// PrepareEngines finds a missing key or program before anything is claimed.
func PrepareEngines(ctx context.Context, loop config.Loop, host engine.Host) (e Engines, err error) {
	e.Maker, err = engine.Prepare(ctx, loop.Engine, host)
	if err != nil {
		return Engines{}, err
	}
	err = e.Maker.Connect(loop.MCP)
	if err != nil {
		return Engines{}, err
	}
	if spec, reviews := loop.Checker(); reviews && loop.Level >= config.DraftPulls {
		e.Checker, err = engine.Prepare(ctx, spec, host)
		if err != nil {
			return Engines{}, fmt.Errorf("reviewer: %w", err)
		}
	}
	return e, nil
}

// Subscription reports whether no call of theirs has a price.
func (e Engines) Subscription() bool {
	return e.Maker != nil && e.Maker.Subscription() && (e.Checker == nil || e.Checker.Subscription())
}

// Job is one claimed item with everything that its work needs.
type Job struct {
	decide.Assignment
	Policy
	Engines
	Snapshot *store.Snapshot // as of the claim
	Context  string          // what the loop asked to be gathered
}
