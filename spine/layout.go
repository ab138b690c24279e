package spine

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// Layout says where a spine's files are and which forms are written to them.
type Layout string

// The layouts.
const (
	DotLoop        Layout = "dotloop"
	Root           Layout = "root"
	ContractLayout Layout = "contract" // TASKS.json is the queue, and its files are kept in step with the ledger
)

// Paths say where a spine's files are and how they are saved. They are slash-separated, from the repository's root.
type Paths struct {
	State, Budget, Log, Constraints string
	Encoding                        Encoding `json:"-"`
}

const (
	loopDir         = ".loop"
	dotState        = ".loop/state.md"
	dotBudget       = ".loop/budget.md"
	dotLog          = ".loop/run-log.md"
	spareState      = ".loop/loopbeat-state.md" // where the usual name is another tool's
	spareLog        = ".loop/loopbeat-run-log.md"
	rootState       = "STATE.md"
	rootBudget      = "loop-budget.md"
	rootLog         = "loop-run-log.md"
	rootConstraints = "loop-constraints.md"
	gatePath        = "gate.yaml"
	missionPath     = "LOOP.md"
)

// Wanted reports whether a path may be opened to read a spine whose files are not named, or its config or mission.
func Wanted(name string, now time.Time) bool {
	return wantedRecord(name, now) || isContractFile(name) || slices.ContainsFunc([]string{
		dotState, dotBudget, dotLog, spareState, spareLog, ".loop/config.yaml", ".loop/loopbeat.yaml",
		rootState, rootBudget, rootLog, rootConstraints, gatePath, missionPath,
	}, func(wanted string) bool { return strings.EqualFold(wanted, name) })
}

func inLoopDir(name string) bool { return strings.HasPrefix(strings.ToLower(name), loopDir+"/") }

// located is the files of one spine.
type located struct {
	layout                        Layout
	state, log, constraints, gate *source
	otherLog                      *source   // the other layout's, which is not written, but whose spend counts
	budgets                       []*source // all of them bind; the layout's own comes first
	flagged                       []*source // state files in which a pause flag counts
	named                         Paths
	notes                         Problems
	policy, tree                  tree
}

func locate(policy, state fs.FS, named Paths) *located {
	l := &located{
		named:    named,
		notes:    named.Encoding.problems(),
		policy:   newTree(policy, named.Encoding),
		tree:     newTree(state, named.Encoding),
		otherLog: &source{},
	}
	l.budgets = []*source{l.policy.open(dotBudget, policyLimit), l.policy.open(rootBudget, policyLimit)}
	l.constraints = l.policy.open(rootConstraints, policyLimit)
	l.gate = l.policy.open(gatePath, policyLimit)
	l.byLayout()
	l.flagged = []*source{l.state}
	if named.State != "" {
		l.state = l.tree.openState(named.State)
		l.flagged = append(l.flagged, l.state)
	}
	if named.Budget != "" {
		l.budgets = []*source{l.required(named.Budget)}
	}
	if named.Constraints != "" {
		l.constraints = l.required(named.Constraints)
	}
	l.flagged = l.onBothBranches(l.flagged)
	return l
}

// byLayout finds each file in its layout's place, or failing that in the other layout's.
func (l *located) byLayout() {
	l.layout = DotLoop
	l.state = l.inLoopDir(dotState, spareState, stateLimit, l.ownState)
	if !l.state.exists && l.rootInUse() {
		l.layout = Root
		l.state = l.tree.open(rootState, stateLimit)
	}
	l.budgets = l.ranked(l.budgets[0], l.budgets[1])
	if l.named.Log != "" {
		l.log = l.tree.open(l.named.Log, logLimit)
		return
	}
	logs := l.ranked(l.inLoopDir(dotLog, spareLog, logLimit, ownLog), l.tree.open(rootLog, logLimit))
	l.log = logs[0]
	l.otherLog = logs[1]
}

func (l *located) ranked(dotLoop, root *source) []*source {
	rootFirst := l.layout == Root
	if root.exists != dotLoop.exists {
		rootFirst = root.exists
	}
	if rootFirst {
		return []*source{root, dotLoop}
	}
	return []*source{dotLoop, root}
}

func (l *located) inLoopDir(usual, spare string, limit int64, own func(*source) bool) *source {
	if file := l.tree.open(spare, limit); file.exists {
		return file
	}
	file := l.tree.open(usual, limit)
	if !file.exists || file.problems != nil || own(file) {
		return file
	}
	if !strings.EqualFold(usual, l.named.State) {
		l.notes = append(l.notes, warningAt(file.path, 1, "foreign_file",
			"this looks like another tool's file and is left alone; "+
				"if it is this loop's, name it under spine in the config"))
	}
	return l.tree.open(spare, limit)
}

// rootInUse tells a root spine from a STATE.md that is about something else.
func (l *located) rootInUse() bool {
	if l.policy.open(rootBudget, policyLimit).exists || l.tree.open(rootLog, logLimit).exists {
		return true
	}
	state := l.tree.open(rootState, stateLimit)
	if !state.exists {
		return l.named.State != "" && !inLoopDir(l.named.State) && !l.budgets[0].exists
	}
	flags := limits.New()
	switches.Read(flags, state.path, state.lines(), switches.InState)
	return state.problems != nil || flags.Switches != nil || outline.HasSections(state.lines()) ||
		slices.ContainsFunc(state.lines(), func(line markdown.Line) bool {
			return line.Box > 0 || fieldOf(line) != noField || rowBox(line) != nil
		})
}

// ownState accepts known sections, and a checklist that is nothing else or has our budget beside it.
func (l *located) ownState(file *source) bool {
	boxes := false
	others := false
	for _, line := range file.lines() {
		if fieldOf(line) == levelField {
			return true
		}
		boxes = boxes || line.Box > 0
		isContent := line.Kind > markdown.Hidden && line.Kind != markdown.Heading
		if isContent && line.Box == 0 && line.Indent == 0 {
			others = true
		}
	}
	return !others || outline.HasSections(file.lines()) || boxes && l.budgets[0].exists
}

// ownLog accepts a log with no entries yet, or with one under a dated heading that states a status.
func ownLog(file *source) bool {
	dated := false
	body := false
	for _, line := range file.lines() {
		label, _ := line.Field()
		if line.Kind == markdown.Heading {
			_, dated = timetext.Find(line.Content())
		} else if dated && label == "status" {
			return true
		}
		_, timed := timetext.Leading(line.Content())
		isRecord := line.Kind == markdown.Bullet || line.Kind == markdown.Row || strings.HasPrefix(line.Content(), "{")
		if dated || timed || isRecord {
			body = true
		}
	}
	return !body
}

// required opens a policy file that config names. To go on without it would lift its rules.
func (l *located) required(name string) *source {
	file := l.policy.open(name, policyLimit)
	if !file.exists {
		const message = "the config names this file, but it does not exist; commit it, or correct the path"
		l.notes = append(l.notes, errorAt(file.path, 0, "missing_file", message))
	}
	return file
}

// onBothBranches adds the base branch's version of each state file, where state is kept elsewhere and differs.
func (l *located) onBothBranches(files []*source) (all []*source) {
	for _, file := range files {
		for _, version := range []*source{file, l.policy.openState(file.path)} {
			isSame := func(s *source) bool { return s.path == version.path && s.text == version.text }
			if !slices.ContainsFunc(all, isSame) {
				all = append(all, version)
			}
		}
	}
	return all
}

func (l *located) paths() Paths {
	return Paths{
		State:       l.state.path,
		Budget:      l.budgets[0].path,
		Log:         l.log.path,
		Constraints: l.constraints.path,
		Encoding:    l.named.Encoding,
	}
}

func (l *located) any() bool { return cmp.Or(l.state.exists, l.log.exists, l.budgets[0].exists) }

func (l *located) problems() Problems {
	problems := l.notes
	for _, file := range slices.Concat(l.flagged, l.budgets, []*source{l.log, l.otherLog, l.constraints, l.gate}) {
		problems = slices.Concat(problems, file.problems, file.warnings)
	}
	return problems
}
