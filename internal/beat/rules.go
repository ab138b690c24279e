package beat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// rules is the settings and the budget that hold for a snapshot.
type rules struct {
	loops    []config.Loop
	loop     config.Loop // the one that was asked for, or else the first
	named    bool
	policy   budget.Policy
	warnings spine.Problems
}

// paused gives the choice of a beat for which every loop that it could take is paused.
func (r rules) paused(now time.Time) (choice decide.Choice, paused bool) {
	for _, loop := range r.loops {
		if _, paused := decide.Paused(r.policy, loop.Name, now); !paused && !r.named {
			return choice, false
		}
	}
	return decide.Paused(r.policy, r.loop.Name, now)
}

// outside is the part of the policy that is not in git.
type outside struct {
	variables map[string]string // over the API
	switches  []budget.Switch
}

// read fetches the spine and the policy. Policy that cannot be read stops the beat.
func (b *beat) read(ctx context.Context) (err error) {
	b.snapshot, err = b.store.Read(ctx)
	if err != nil {
		return err
	}
	if err := contractFaults(b.snapshot); err != nil {
		return err
	}
	b.rules, err = b.rulesOf(b.snapshot)
	if err != nil {
		return err
	}
	for _, problem := range b.rules.warnings {
		b.warn(problem)
	}
	if _, paused := b.rules.paused(b.snapshot.Now); paused {
		return nil
	}
	if err := b.readOutside(ctx); err != nil {
		return err
	}
	b.rules, err = b.rulesOf(b.snapshot)
	return err
}

// contractFaults gives what doctor would refuse in a contract.
func contractFaults(snapshot *store.Snapshot) error {
	if snapshot.Spine.Contract == nil {
		return nil
	}
	if snapshot.Folder == "" {
		return Usage(contract.Doctor(snapshot.PolicyFiles).Err())
	}
	// A workspace lets no symlink lead out of it.
	workspace, err := contract.Locate(snapshot.Folder)
	if err != nil {
		return Usage(err)
	}
	defer workspace.Close()
	return Usage(contract.Doctor(workspace).Err())
}

func (s *Session) readOutside(ctx context.Context) (err error) {
	s.outside, err = s.lookOutside(ctx)
	return err
}

func (s *Session) lookOutside(ctx context.Context) (found outside, err error) {
	if s.forge == nil {
		return found, nil
	}
	found.variables, err = s.forge.Client.Variables(ctx)
	if err == nil {
		found.switches, err = s.forge.Switches(ctx)
	}
	return found, err
}

// rulesOf gives as much of the rules as can be read, and all that cannot as one error.
func (s *Session) rulesOf(snapshot *store.Snapshot) (r rules, err error) {
	problems := slices.Clone(snapshot.Problems)
	fault := func(code string, err error) {
		for line := range strings.Lines(fmt.Sprint(err)) {
			if err != nil {
				problems = append(problems, spine.Problem{Severity: spine.Error, Code: code, Message: strings.TrimSpace(line)})
			}
		}
	}
	r.loops, r.loop, err = s.loopsOf(snapshot)
	r.named = s.Loop != ""
	if snapshot.Problems.Err() == nil {
		fault("unknown_name", err)
	}
	for _, loop := range r.loops {
		problems = append(problems, snapshot.Spine.AddLoop(loop.Name, loop.State)...)
	}
	problems = append(problems, instructions.Warnings(snapshot, r.loop)...)
	// The nearer source has the last word on a cap. Any of them can pause.
	r.policy = snapshot.Spine.Budget
	for _, variables := range []map[string]string{s.outside.variables, s.Vars, s.env} {
		r.policy, err = r.policy.WithVariables(variables)
		fault("invalid_variable", err)
	}
	r.policy.Switches = slices.Concat(r.policy.Switches, s.outside.switches)
	// That the default loop has no row in the budget is no news where another loop is run.
	r.warnings = slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		return p.Severity == spine.Error || r.loop.Name != config.DefaultLoop && strings.Contains(p.Message, `the loop "default"`)
	})
	return r, Usage(slices.Compact(problems).Err())
}

// loopsOf gives all the loops, and the one that was asked for, with this run's engine and model.
func (s *Session) loopsOf(snapshot *store.Snapshot) (loops []config.Loop, asked config.Loop, err error) {
	loops = snapshot.Config.Loops()
	if implied, is := snapshot.Config.Implied(snapshot.Spine, snapshot.Files); is {
		loops = []config.Loop{implied}
	}
	if terms := snapshot.Spine.Contract; terms != nil {
		for i := range loops {
			loops[i] = loops[i].Under(terms.Manifest)
		}
	}
	at := slices.IndexFunc(loops, func(l config.Loop) bool { return s.Loop == "" || l.Name == s.Loop })
	if at < 0 {
		asked = loops[0]
		at = len(loops)
		asked.Name = s.Loop
		loops = append(loops, asked)
		err = snapshot.Config.Knows(s.Loop, slices.Collect(maps.Keys(snapshot.Spine.Budget.Loops)))
	}
	for i := range loops {
		if engine, unknown := loops[i].Engine.With(s.Engine, s.Model); unknown == nil {
			loops[i].Engine = engine
		} else if err == nil {
			err = unknown
		}
	}
	return loops, loops[at], err
}
