package handoff

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// Instructions are what the base branch says about how a loop's work is done and proved.
type Instructions struct {
	Loop   config.Loop
	Setup  []spine.Command
	Verify []spine.Command // the checks, whether configured, detected or required by the constraints
	Rules  diffrule.Rules

	Guidance    engine.Guidance
	Constraints string // the text of the constraints file, and then a contract's brief
	Rubric      string // the text of the file that Loop names
	Mission     string // likewise

	TaskPaths  []string // other tools' task files and folders, whose edits are left out of the work
	TaskOrigin string   // where in one of them the item is from

	ConfigPath  string
	Prices      map[string]config.Price
	PollSeconds int  // how often a beat looks for a reason to stop
	IsContract  bool // the spine has the contract layout
}

// TaskCheck names a contract task's own command. It is meant to be red until the task is done.
const TaskCheck = "task"

// BaseChecks gives the checks that ought to pass on the base already.
func (in Instructions) BaseChecks() []spine.Command {
	if in.IsContract && len(in.Verify) > 0 && in.Verify[0].Name == TaskCheck {
		return in.Verify[1:]
	}
	return in.Verify
}

// Fixes gives the commands that run after each call in which the agent can write.
func (in Instructions) Fixes() (commands []spine.Command) {
	for _, line := range in.Loop.Fix {
		commands = append(commands, spine.Command{Name: "fix", Run: line})
	}
	return commands
}

// TouchesTasks reports whether a change is to a task file, which only a merge may mark as done.
func (in Instructions) TouchesTasks(change gitrepo.Change) bool {
	return slices.ContainsFunc(in.TaskPaths, func(list string) bool {
		isIn := func(name string) bool { return name == list || strings.HasPrefix(name, list+"/") }
		return isIn(change.OldPath) || isIn(change.Path)
	})
}

// CanProve reports whether the loop has a way to prove work, or needs none.
func (in Instructions) CanProve() bool {
	hasProof := len(in.Verify) > 0 || in.Loop.IsGoal()
	needsNone := in.Loop.Verify.None || in.Loop.Level < config.DraftPulls
	return hasProof || needsNone
}

// Memory is what the spine remembers that bears on one item.
type Memory struct {
	Lessons []string
	Open    []string // the entries of the inbox and the watch list that are not done
	Log     []string // the last entries of the run log, oldest first

	Plan      *spine.Plan // the one that the item's checkpoint names
	PlanError string      // why that plan could not be read

	EarlierTitle string // of the item's work that waits to be merged

	// These come from the trace of the item's earlier commits, while those wait on a stack.
	EarlierSummary   string
	EarlierWarnings  []string
	EarlierArtifacts []string
	EarlierProof     *spine.Proof
}
