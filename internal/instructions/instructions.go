// Package instructions reads what a ticket needs from the spine: how the work is to be done, and what is remembered.
package instructions

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Read gathers a loop's instructions. An error means that a person has to correct a file.
func Read(snapshot *store.Snapshot, loop config.Loop) (handoff.Instructions, error) {
	rules := DiffRules(snapshot, loop)
	if err := rules.Validate(); err != nil {
		return handoff.Instructions{}, err
	}
	guidance, err := engine.FindGuidance(snapshot.Files, loop.Skills)
	if err != nil {
		return handoff.Instructions{}, fmt.Errorf("%s: %w", snapshot.Config.Path, err)
	}
	rules.Imported = guidance.Imported
	rubric, err := readNamedFile(snapshot, "rubric", loop.Rubric)
	if err != nil {
		return handoff.Instructions{}, err
	}
	mission, err := readNamedFile(snapshot, "mission", loop.Mission)
	if err != nil {
		return handoff.Instructions{}, err
	}
	setup, checks := Commands(snapshot, loop)
	return handoff.Instructions{
		Loop:        loop,
		Setup:       setup,
		Verify:      checks,
		Rules:       rules,
		Guidance:    guidance,
		Constraints: constraintsText(snapshot.Spine),
		Rubric:      rubric,
		Mission:     mission,
		TaskPaths:   snapshot.TaskPaths(),
		ConfigPath:  snapshot.Config.Path,
		Prices:      snapshot.Config.Prices,
		PollSeconds: snapshot.Config.PollSeconds,
		IsContract:  snapshot.Spine.Contract != nil,
	}, nil
}

func constraintsText(sp *spine.Spine) string {
	if sp.Contract == nil {
		return sp.Constraints.Text
	}
	return strings.TrimSpace(sp.Constraints.Text + "\n\n" + sp.Contract.Brief)
}

const mostSuggestions = 20

// readNamedFile reads the file that a key of the config names, if it names one.
func readNamedFile(snapshot *store.Snapshot, key, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	raw, err := fs.ReadFile(snapshot.PolicyFiles, name)
	if err == nil {
		text, problems := snapshot.Config.Spine.Encoding.Decode(name, raw)
		return text, problems.Err()
	}
	fix := "commit it"
	others, _ := fs.Glob(snapshot.PolicyFiles, path.Join(path.Dir(name), "*.md"))
	if len(others) > 0 {
		fix += ", or use one of " + strings.Join(others[:min(len(others), mostSuggestions)], ", ")
	}
	return "", fmt.Errorf("%s: the %s %s is not on %s; %s", snapshot.Config.Path, key, name, snapshot.Base, fix)
}

// Warnings names the bytes of a loop's mission and rubric that cannot be decoded. Read reports all else.
func Warnings(snapshot *store.Snapshot, loop config.Loop) (warnings spine.Problems) {
	for _, name := range []string{loop.Mission, loop.Rubric} {
		if name == "" {
			continue
		}
		raw, _ := fs.ReadFile(snapshot.PolicyFiles, name)
		if _, problems := snapshot.Config.Spine.Encoding.Decode(name, raw); problems.Err() == nil {
			warnings = append(warnings, problems...)
		}
	}
	return warnings
}

// ForTask gives the instructions for an item that may be a contract's task.
// A task brings its own check, and has one repair cap for all its beats.
func ForTask(in handoff.Instructions, sp *spine.Spine, id string, repairsSoFar int) handoff.Instructions {
	if sp.Contract == nil || sp.Contract.Task(id).Verify == "" {
		return in
	}
	own := spine.Command{Name: handoff.TaskCheck, Run: sp.Contract.Task(id).Verify}
	in.Verify = append([]spine.Command{own}, in.Loop.Verify.List...)
	in.Loop.RepairCap = max(0, in.Loop.RepairCap-repairsSoFar)
	if iterations, capped := sp.Left()[budget.RunCalls]; capped {
		// The first try takes one iteration, and each repair one more.
		in.Loop.RepairCap = min(in.Loop.RepairCap, int(max(0, iterations.Value-1)))
	}
	return in
}

// Commands gives the configured commands, or else those that the base's conventions
// suggest, and then the checks that the constraints require.
func Commands(snapshot *store.Snapshot, loop config.Loop) (setup, checks []spine.Command) {
	lines := loop.Setup
	checks = slices.Clone(loop.Verify.List)
	if len(checks) == 0 && !loop.Verify.None {
		detected := project.Detect(snapshot.Files)
		for _, check := range detected.Verify {
			checks = append(checks, spine.Command{Name: check.Name, Run: check.Run})
		}
		if lines == nil {
			lines = detected.Setup
		}
		// The detected checks need their tools, whatever else a configured setup does.
		lines = slices.Concat(detected.Tools, lines)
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

// DiffRules gives what a loop's change may not do.
func DiffRules(snapshot *store.Snapshot, loop config.Loop) diffrule.Rules {
	constraints := snapshot.Spine.Constraints
	rules := diffrule.Rules{
		Deny:       slices.Clone(constraints.Deny),
		Forbidden:  slices.Clone(constraints.Forbidden),
		Allow:      loop.AllowPaths,
		SpineFiles: append(snapshot.Spine.OwnedFiles(), loop.Rubric),
		MaxFiles:   loop.MaxFiles,
		MaxBytes:   loop.MaxBytes,
	}
	for _, other := range snapshot.Config.Loops() {
		rules.SpineFiles = append(rules.SpineFiles, other.Mission)
	}
	rules.SpineFiles = slices.DeleteFunc(rules.SpineFiles, func(name string) bool { return name == "" })
	for _, pattern := range loop.Forbidden {
		rules.Forbidden = append(rules.Forbidden, spine.Rule{Text: pattern, Source: snapshot.Config.Path})
	}
	if constraints.MaxFiles > 0 && constraints.MaxFiles <= rules.MaxFiles {
		rules.MaxFiles = constraints.MaxFiles
		rules.MaxFilesSource = constraints.MaxFilesSource
	}
	return rules
}
