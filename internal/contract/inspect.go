package contract

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// inspector holds what a score is made from. Its texts are in lower case.
type inspector struct {
	*reader
	Inspection
	spec, workflow string
	manifest       object
	tasks          record
	scripts        scripts
}

// Inspect scores the contract. Its problems are warnings, of files that it had to do without.
func (w *Workspace) Inspect() (Inspection, spine.Problems) {
	in := inspect(newReader(w))
	problems := in.warnings()
	in.Target = w.Root
	in.Warnings = Issues(w.Root, problems, spine.Warning)
	return in.Inspection, problems
}

// warnings gives the problems for a command that carries on despite them.
func (r *reader) warnings() spine.Problems {
	problems := slices.Clone(r.problems)
	for i := range problems {
		problems[i].Severity = spine.Warning
	}
	return problems
}

// withoutGate is the best score of a loop that nothing stops from gaming its checks.
const withoutGate = 79

func inspect(r *reader) *inspector {
	spec := r.prose("SPEC.md")
	workflow := r.prose("WORKFLOW.md")
	whole := r.prose("loop-contract.md")
	in := &inspector{
		reader:     r,
		Inspection: Inspection{Present: []string{}, Gaps: []string{}},
		spec:       spec + "\n" + whole,
		workflow:   workflow + "\n" + whole,
		manifest:   r.manifest().fields,
		tasks:      r.record(r.tasksPath()),
		scripts:    r.scripts(),
	}
	in.award(12, in.hasCriteria(),
		"Success criteria are defined.",
		"Success is not defined; list criteria under a Success criteria heading in SPEC.md.")
	in.award(14, anyVerifies(in.tasks) || strings.Contains(in.spec, "scripts/verify") || in.scripts.doWork(),
		"Work is verified by a command.", "Nothing verifies the work; give each task a verify command.")
	in.award(10, strings.Contains(in.workflow, "approval gate") || mentionsApproval(in.manifest),
		"Side effects need approval.",
		"Nothing needs approval; set inputs.approval_policy or approval_gates in the manifest.")
	in.award(10, in.plansFirst(),
		"The loop plans before it acts.", "The loop acts without a plan; set policies.plan_then_execute to true.")
	in.scoreEndings()
	in.scoreGate(spec + "\n" + workflow)
	if in.tasksArePlaceholders() {
		in.Gaps = append(in.Gaps, "The tasks are still placeholders; give them titles in TASKS.json.")
	}
	in.Verdict = Verdict(in.Score)
	return in
}

func (in *inspector) tasksArePlaceholders() bool {
	tasks := tasksOf(in.tasks)
	hasTitle := func(t task) bool { return !placeholder(as[string](t.fields["title"])) }
	return len(tasks) > 0 && !slices.ContainsFunc(tasks, hasTitle)
}

func (r *reader) prose(name string) string { return strings.ToLower(r.head(r.inRoot(name))) }

func (in *inspector) award(points int, earned bool, present, gap string) {
	if earned {
		in.Score += points
		in.Present = append(in.Present, present)
	} else {
		in.Gaps = append(in.Gaps, gap)
	}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func (in *inspector) hasCriteria() bool {
	items := criteria(in.spec)
	unfilled := len(items) > 0 && !slices.ContainsFunc(items, func(item string) bool { return !placeholder(item) })
	return containsAny(in.spec, "success criteria", "success_criteria") && !unfilled
}

var (
	heading  = lazy.Regexp(`^#{1,6}(?:\s+(.*))?$`)
	listItem = lazy.Regexp(`^(?:[-*+]|\d+[.)])\s+(.*)`)
)

// criteria gives the list items under the first heading for them.
func criteria(spec string) (items []string) {
	inside := false
	for line := range strings.Lines(strings.TrimPrefix(spec, "\ufeff")) {
		line = strings.TrimSpace(line)
		if title := heading().FindStringSubmatch(line); title != nil {
			if inside {
				break
			}
			inside = strings.TrimRight(title[1], ": \t") == "success criteria"
		} else if item := listItem().FindStringSubmatch(line); inside && item != nil {
			items = append(items, item[1])
		}
	}
	return items
}

func placeholder(text string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(text))+":", "replace:")
}

// mentionsApproval gives nothing for an empty list of gates.
func mentionsApproval(value any) bool {
	for key, field := range as[object](value) {
		noGates := empty(field) && strings.EqualFold(key, "approval_gates")
		if mentionsApproval(field) || mentionsApproval(key) && !noGates {
			return true
		}
	}
	return slices.ContainsFunc(as[[]any](value), mentionsApproval) ||
		containsAny(strings.ToLower(as[string](value)), "approval_policy", "approval_gates")
}

func (in *inspector) plansFirst() bool {
	if setting, present := as[object](in.manifest["policies"])["plan_then_execute"]; present {
		return setting == true
	}
	return containsAny(in.workflow, "plan-then-execute", "plan_then_execute: true")
}

func (in *inspector) scoreEndings() {
	listed, hasList := in.manifest["terminal_states"].([]any)
	text := in.workflow + "\n" + strings.ToLower(in.head(in.manifestPath()))
	missing := slices.DeleteFunc(endings(), func(ending string) bool {
		return slices.Contains(listed, any(ending)) || !hasList && strings.Contains(text, strings.ToLower(ending))
	})
	in.Endings = len(endings()) - len(missing)
	in.Score += int(math.Round(40 * float64(in.Endings) / float64(len(endings()))))
	in.award(0, len(missing) == 0, "All seven endings are provided for.",
		fmt.Sprintf("Some endings are not provided for (%s); list all seven under terminal_states in the manifest.",
			strings.Join(missing, ", ")))
}

// scoreGate comes last, since it caps the score.
func (in *inspector) scoreGate(documents string) {
	switch installed := in.gateInstalled(); {
	case slices.ContainsFunc(in.scripts.code, in.runsGate), installed && in.gateRecorded():
		in.award(14, true, "A gate against false completion is run.", "")
	case installed && namesGate(documents+"\n"+in.scripts.text):
		in.award(7, true, "A gate against false completion is installed.", "")
		in.Gaps = append(in.Gaps, "The gate is never run; call it from a script scripts/verify-*.")
	default:
		in.Score = min(in.Score, withoutGate)
		in.Gaps = append(in.Gaps, fmt.Sprintf("No gate guards against false completion, which caps the score at %d; "+
			"run held-out checks as scripts/holdout_gate.py from a script scripts/verify-*.", withoutGate))
	}
}
