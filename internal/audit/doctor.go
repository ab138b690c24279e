package audit

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Subject is a dotloop or root spine as it lies on disk, resolved as a beat would resolve it.
type Subject struct {
	*store.Snapshot
	Loops  []Loop
	Budget budget.Policy  // with this machine's variables
	Stale  *spine.Problem // set where the record being judged is not the current one
}

// Loop is a loop's settings, and what a beat makes of them.
type Loop struct {
	config.Loop
	SetUp, Checks []spine.Command
	CanProve      bool
	Rules         diffrule.Rules
	Fault         error // why its policy cannot be gathered
}

func (l Loop) writes() bool { return l.Level >= config.DraftPulls }

// Surroundings is what this machine, git and GitHub say of a spine.
type Surroundings struct {
	Environ     []string
	NoGit       string   // why no beat can use the folder; empty at the root of a checkout
	Ignored     []string // of Subject.Needed, like the next two
	Uncommitted []string
	Unpushed    []string
	NoToken     string  // why there is none, where the remote is on GitHub
	GitHub      *GitHub // nil without a token

	ContainerEngines []string // the addresses at which one may listen
}

// GitHub is what could be looked up there.
type GitHub struct {
	Base, State, Work Branch
	Settings          *ghclient.WorkflowSettings // nil where the token may not read them
	Setup             ghclient.Setup
	ClassicSignatures bool // the base's classic protection requires signed commits
	Err               error
}

// Branch is a branch that a beat would push to.
type Branch struct {
	Name string
	ghclient.Branch
}

// Health is what Doctor found.
type Health struct {
	Issues spine.Problems // faults in the files, or in the repository's settings
	Notes  spine.Problems // what is not set up here, could not be looked up, or is only advice
	Stops  spine.Problems // those of either that keep every beat from delivering
	Unseen spine.Problems // the notes about what could not be looked up
	CanRun bool           // a workflow or this machine has what the engine needs
}

// CanDeliver reports whether all that bears on delivery was looked up, and none of it stands in the way.
func (h Health) CanDeliver() bool { return h.CanRun && len(h.Stops)+len(h.Unseen) == 0 }

// severity says what a finding means for the verdict and for delivery.
type severity int

const (
	advice   severity = iota // a note
	unseen                   // a note that something could not be looked up
	notReady                 // a note, though no beat delivers while it holds
	flaw                     // an issue that a beat survives
	fatal                    // an issue that stops a beat
)

// examination is one run of Doctor.
type examination struct {
	Subject
	Surroundings
	health   Health
	reported map[spine.Problem]bool
	beats    []actionUse // the workflow steps that run one
}

// Doctor finds a spine's faults, and says whether a beat could deliver. It runs nothing.
func Doctor(subject Subject, around Surroundings) Health {
	e := &examination{Subject: subject, Surroundings: around, reported: map[spine.Problem]bool{}}
	for _, problem := range subject.Problems {
		level := advice
		if problem.Severity == spine.Error {
			level = fatal
		}
		e.add(level, problem)
	}
	e.examineRecords()
	e.examineGit()
	e.examineSwitches()
	if !e.configured() {
		return e.health // the rest would judge the defaults
	}
	e.examineDelivery()
	return e.health
}

// Delivery is the part of Doctor that judges the loops, the workflows, GitHub and this machine.
func Delivery(subject Subject, around Surroundings) Health {
	e := &examination{Subject: subject, Surroundings: around, reported: map[spine.Problem]bool{}}
	e.examineDelivery()
	return e.health
}

func (e *examination) examineDelivery() {
	for _, loop := range e.Loops {
		e.examineLoop(loop)
	}
	inWorkflow := e.examineWorkflows()
	e.examineGitHub()
	here := e.examineMachine(inWorkflow)
	e.health.CanRun = inWorkflow || here
}

// Diagnosis is the contract's report of health, and whether a beat could deliver.
type Diagnosis struct {
	contract.Health
	Layout     spine.Layout `json:"layout"`
	CanDeliver bool         `json:"can_deliver"`
	// NotLookedAt has "checks", since Doctor runs none, and the codes of what could not be looked up.
	NotLookedAt []string `json:"not_looked_at"`
}

// Verdict says in words how far Doctor can vouch for a beat.
func (h Health) Verdict() string {
	const try = "It runs no setup or check; loopbeat try does, at no cost."
	switch {
	case !h.CanRun || len(h.Stops) > 0:
		return "A beat could not deliver yet."
	case len(h.Unseen) > 0:
		return "doctor could not look up all that a beat needs, as the warnings say. " + try
	}
	return "doctor found nothing that stops a beat. " + try
}

// Report puts health in the form of every layout, for the spine in the folder root.
func (s Subject) Report(root string, health Health) Diagnosis {
	paths := map[string]string{
		"workspace":   ".",
		"loop_dir":    evidence.LoopDir,
		"state":       s.Spine.Paths.State,
		"runlog":      s.Spine.Paths.Log,
		"budget":      s.Spine.Paths.Budget,
		"constraints": s.Spine.Paths.Constraints,
		"config":      s.Config.Path,
		"ledger":      spine.LedgerPath,
	}
	for key, name := range paths {
		paths[key] = filepath.Join(root, name)
	}
	lifecycle := "planned"
	if len(s.Spine.Log())+len(s.Spine.Ledger.Claims) > 0 || s.Stale != nil {
		lifecycle = "running"
	}
	report := contract.Health{
		OK:             len(health.Issues) == 0,
		Paths:          paths,
		ValidationMode: "jsonschema",
		SchemasChecked: contract.RecordSchemas(s.Files),
		Lifecycle:      lifecycle,
		Issues:         contract.Issues(root, health.Issues, spine.Error),
		Warnings:       contract.Issues(root, health.Notes, spine.Warning),
	}
	unseen := []string{"checks"}
	for _, note := range health.Unseen {
		unseen = append(unseen, note.Code)
	}
	return Diagnosis{Health: report, Layout: s.Spine.Layout, CanDeliver: health.CanDeliver(), NotLookedAt: unseen}
}

func (s Subject) configured() bool { return canRead(s.Problems, s.Config.Path) }

// Needed lists the files of the spine, of those that exist, that a beat can only get from git.
func (s Subject) Needed() []string {
	paths := s.Spine.Paths
	names := []string{paths.State, paths.Budget, paths.Log, paths.Constraints, s.Config.Path, spine.LedgerPath}
	for _, loop := range s.Loops {
		names = append(names, loop.State, loop.Mission, loop.Rubric)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !s.has(name) })
}

func (s Subject) has(name string) bool {
	_, err := fs.Stat(s.Files, name)
	return name != "" && err == nil
}

func (e *examination) add(level severity, problem spine.Problem) {
	list := &e.health.Notes
	problem.Severity = spine.Warning
	if level >= flaw {
		list = &e.health.Issues
		problem.Severity = spine.Error
	}
	if problem.File != "" {
		problem.Line = max(problem.Line, 1)
	}
	if e.reported[problem] {
		return
	}
	e.reported[problem] = true
	*list = append(*list, problem)
	switch level {
	case fatal, notReady:
		e.health.Stops = append(e.health.Stops, problem)
	case unseen:
		e.health.Unseen = append(e.health.Unseen, problem)
	}
}

// report adds a finding at a source, which is "file", "file:line" or nothing.
func (e *examination) report(level severity, source, code, format string, args ...any) {
	file, line := splitSource(source)
	e.add(level, spine.Problem{File: file, Line: line, Code: code, Message: fmt.Sprintf(format, args...)})
}

// inConfig is the source of the first line of the config that holds text.
func (s Subject) inConfig(text string) string {
	raw, _ := store.ReadFile(s.Files, s.Config.Path)
	before, _, found := strings.Cut(string(raw), text)
	if !found {
		before = ""
	}
	return lineIn(s.Config.Path, 1+strings.Count(before, "\n"))
}

func lineIn(file string, line int) string { return fmt.Sprintf("%s:%d", file, line) }

func (e *examination) examineGit() {
	if e.Stale != nil && e.Stale.Severity == spine.Error {
		e.add(fatal, *e.Stale)
	} else if e.Stale != nil {
		e.add(advice, *e.Stale)
	}
	if e.NoGit != "" {
		e.report(notReady, "", "not_in_git", "%s", e.NoGit)
	}
	for _, name := range e.Needed() {
		switch {
		case slices.Contains(e.Ignored, name):
			e.report(fatal, name, "spine_ignored",
				"git ignores this file, so no beat in CI can see it; take it out of .gitignore and commit it")
		case slices.Contains(e.Uncommitted, name):
			e.report(notReady, name, "spine_uncommitted",
				"this file is not committed, so only --local can see it; commit and push it")
		case slices.Contains(e.Unpushed, name):
			e.report(notReady, name, "spine_unpushed",
				"this file is not on origin's base branch, as last fetched; push or merge it there")
		}
	}
}

func (e *examination) examineSwitches() {
	running := func(loop Loop) bool { return len(e.Budget.Pauses(loop.Name, e.Now)) == 0 }
	level := notReady
	if slices.ContainsFunc(e.Loops, running) {
		level = advice
	}
	for _, loop := range e.Loops {
		for _, pause := range e.Budget.Pauses(loop.Name, e.Now) {
			source := pause.Source
			if file, _ := splitSource(source); !e.has(file) {
				source = ""
			}
			e.report(level, source, "paused",
				"the loop is paused: %s; clear that switch, or run loopbeat resume", pause)
		}
	}
}
