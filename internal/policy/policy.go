// Package policy resolves the loops and limits that hold at one moment: the base's config and budget,
// with repository variables, switches on GitHub and a run's own options laid over them.
package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Overrides are the parts of the policy that are not in git.
type Overrides struct {
	Loop, Engine, Model string            // as asked for in this run
	Vars                map[string]string // repository variables, as the workflow passed them
	Env                 map[string]string
	GitHub              OnGitHub
}

// OnGitHub is what the API says of variables and switches.
type OnGitHub struct {
	Variables map[string]string
	Switches  []budget.Switch
}

// Policy is the loops, caps and switches that hold for one snapshot.
type Policy struct {
	Loops     []config.Loop
	Loop      config.Loop // the one that was asked for, or else the first
	Named     bool        // a person asked for Loop
	Limits    budget.Policy
	Warnings  spine.Problems
	Overrides Overrides // that it was read with
}

// UnknownName is the code of the problem with a loop or an engine that was asked for, and does not exist.
const UnknownName = "unknown_name"

// Read gives as much of the policy as can be read. Its error holds all that cannot, as spine.Problems.
func Read(snapshot *store.Snapshot, overrides Overrides) (Policy, error) {
	problems := slices.Clone(snapshot.Problems)
	loops, asked, err := Loops(snapshot, overrides)
	// With a broken config every name is unknown, which is no news.
	if snapshot.Problems.Err() == nil {
		problems = append(problems, asProblems(UnknownName, err)...)
	}
	for _, loop := range loops {
		problems = append(problems, snapshot.Spine.AddLoop(loop.Name, loop.State)...)
		problems = append(problems, taskProblems(snapshot, loop)...)
	}

	// The nearer source has the last word on a cap. Any of them can pause.
	limits := snapshot.Spine.Budget
	for _, variables := range []map[string]string{overrides.GitHub.Variables, overrides.Vars, overrides.Env} {
		limits, err = limits.WithVariables(variables)
		problems = append(problems, asProblems("invalid_variable", err)...)
	}
	limits.Switches = slices.Concat(limits.Switches, overrides.GitHub.Switches)

	problems = append(problems, instructions.Warnings(snapshot, asked)...)

	found := Policy{
		Loops:     loops,
		Loop:      asked,
		Named:     overrides.Loop != "",
		Limits:    limits,
		Warnings:  warningsFor(asked, problems),
		Overrides: overrides,
	}
	return found, fault.Usage(slices.Compact(problems).Err())
}

// asProblems makes a problem of each line of an error.
func asProblems(code string, err error) spine.Problems {
	if err == nil {
		return nil
	}
	var problems spine.Problems
	for line := range strings.Lines(err.Error()) {
		problems = append(problems, spine.Problem{Severity: spine.Error, Code: code, Message: strings.TrimSpace(line)})
	}
	return problems
}

// warningsFor leaves out what concerns only the default loop, where another is run.
func warningsFor(loop config.Loop, problems spine.Problems) spine.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(problem spine.Problem) bool {
		aboutAnother := problem.Loop == config.DefaultLoop && loop.Name != config.DefaultLoop
		return problem.Severity == spine.Error || aboutAnother
	})
}

// Loops gives all the loops, and the one that was asked for, with this run's engine and model.
// It gives them even with an error.
func Loops(snapshot *store.Snapshot, overrides Overrides) (loops []config.Loop, asked config.Loop, err error) {
	loops = snapshot.Config.Loops()
	if implied, isImplied := snapshot.Config.Implied(snapshot.Spine, snapshot.Files); isImplied {
		loops = []config.Loop{implied}
	}
	for i := range loops {
		if list := snapshot.TaskLists()[loops[i].Tasks]; list != nil {
			loops[i].InOrder = list.InOrder
		}
	}
	if terms := snapshot.Spine.Contract; terms != nil {
		for i := range loops {
			loops[i] = loops[i].Under(terms.Manifest)
		}
	}
	index := slices.IndexFunc(loops, func(l config.Loop) bool {
		return overrides.Loop == "" || l.Name == overrides.Loop
	})
	if index < 0 {
		// A loop that only the budget names takes the first one's settings.
		err = snapshot.Config.Knows(overrides.Loop, slices.Collect(maps.Keys(snapshot.Spine.Budget.Loops)))
		index = len(loops)
		loops = append(loops, loops[0])
		loops[index].Name = overrides.Loop
	}
	for i := range loops {
		engine, unknown := loops[i].Engine.With(overrides.Engine, overrides.Model)
		if unknown != nil {
			err = cmp.Or(err, unknown)
			continue
		}
		loops[i].Engine = engine
	}
	return loops, loops[index], err
}

// Paused gives the choice of a beat for which every loop that it could take is paused, and whether that is so.
func (p Policy) Paused(now time.Time) (decide.Choice, bool) {
	if !p.Named {
		for _, loop := range p.Loops {
			if _, paused := decide.Paused(p.Limits, loop.Name, now); !paused {
				return decide.Choice{}, false
			}
		}
	}
	return decide.Paused(p.Limits, p.Loop.Name, now)
}

// CheckContract gives what doctor would refuse in a spine's contract, if it has one.
func CheckContract(snapshot *store.Snapshot) error {
	if snapshot.Spine.Contract == nil {
		return nil
	}
	if snapshot.Folder == "" {
		return fault.Usage(contract.Doctor(snapshot.PolicyFiles).Err())
	}
	// Opened this way, the folder lets no symlink lead out of it.
	folder, err := contract.Locate(snapshot.Folder)
	if err != nil {
		return fault.Usage(err)
	}
	defer folder.Close()
	return fault.Usage(contract.Doctor(folder).Err())
}
