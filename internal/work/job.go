package work

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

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
}

// ReadPolicy gathers the policy. An error means that a person has to correct a file.
func ReadPolicy(snapshot *store.Snapshot, loop config.Loop) (p Policy, err error) {
	p = Policy{Loop: loop, Rules: DiffRules(snapshot, loop)}
	p.Setup, p.Verify = Commands(snapshot, loop)
	if err := p.Rules.Validate(); err != nil {
		return Policy{}, err
	}
	if p.Guidance, err = engine.FindGuidance(snapshot.Files, loop.Skills); err != nil {
		return Policy{}, fmt.Errorf("%s: %w", snapshot.Config.Path, err)
	}
	if loop.Rubric != "" {
		raw, err := fs.ReadFile(snapshot.Files, loop.Rubric)
		if err != nil {
			return Policy{}, fmt.Errorf("%s: the rubric %s is not on %s; commit it, or remove the key", snapshot.Config.Path, loop.Rubric, snapshot.Base)
		}
		p.Rubric = textfile.Decode(raw)
	}
	return p, nil
}

// Commands gives the configured commands, or else those that the base's conventions
// suggest, and then the checks that the constraints require.
func Commands(snapshot *store.Snapshot, loop config.Loop) (setup, checks []spine.Command) {
	lines, checks := loop.Setup, slices.Clone(loop.Verify.List)
	if len(checks) == 0 && !loop.Verify.None {
		detected := spine.Detect(snapshot.Files)
		if checks = detected.Verify; lines == nil {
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
	return len(p.Verify) > 0 || p.Loop.Verify.None || p.Loop.Level < config.DraftPulls
}

// DiffRules gives what a change may not do.
func DiffRules(snapshot *store.Snapshot, loop config.Loop) verify.Rules {
	constraints := snapshot.Spine.Constraints
	rules := verify.Rules{
		Deny: slices.Clone(constraints.Deny), Forbidden: slices.Clone(constraints.Forbidden), Allow: loop.AllowPaths,
		MaxFiles: loop.MaxFiles, MaxBytes: loop.MaxBytes,
		IsSpine: func(name string) bool { return snapshot.Spine.Owns(name) || strings.EqualFold(name, loop.Rubric) },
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
	if e.Maker, err = engine.Prepare(ctx, loop.Engine, host); err != nil {
		return Engines{}, err
	}
	if spec, reviews := loop.Checker(); reviews && loop.Level >= config.DraftPulls {
		if e.Checker, err = engine.Prepare(ctx, spec, host); err != nil {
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
}

const logInPrompt = 10

// brief gives what every role's prompt may draw on.
func (j Job) brief(role engine.Role) engine.Brief {
	sp := j.Snapshot.Spine
	brief := engine.Brief{
		Role: role, ItemID: j.Item.ID, Item: j.Item.Text, Verify: j.Verify, Allow: j.Loop.AllowPaths,
		Constraints: sp.Constraints.Text, Guidance: j.Guidance, Engine: j.Loop.Engine.Name,
	}
	if checker, _ := j.Loop.Checker(); role == engine.Review {
		brief.Engine = checker.Name
	} else {
		brief.LastAttempt = j.Record.NextInput
	}
	for _, rule := range j.Rules.Deny {
		brief.Deny = append(brief.Deny, rule.Text)
	}
	for _, lesson := range sp.State.Items(spine.Lessons) {
		brief.Lessons = append(brief.Lessons, lesson.Text)
	}
	for _, entry := range slices.Concat(sp.State.Items(spine.Inbox), sp.State.Items(spine.Watch)) {
		if decide.MayResolve(entry) {
			brief.Open = append(brief.Open, fmt.Sprintf("%s (yours): %s", entry.ID, entry.Title))
		} else if !entry.Done {
			brief.Open = append(brief.Open, strings.TrimPrefix(entry.ID+": "+entry.Title, ": "))
		}
	}
	log := sp.Log()
	for _, e := range log[max(0, len(log)-logInPrompt):] {
		brief.Log = append(brief.Log, strings.Join(strings.Fields(fmt.Sprint(e.At.Format(time.RFC3339), " ", e.Item, " ", e.Status, " ", e.Outcome, " ", e.Reason)), " "))
	}
	return brief
}
