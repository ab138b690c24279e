package audit

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/turn"
)

// examineWorkflows reports whether some workflow runs a beat in earnest.
func (e *examination) examineWorkflows() (runs bool) {
	uses, problems := findActionUses(e.Files)
	for _, problem := range problems {
		e.add(fatal, problem)
	}
	for _, use := range uses {
		switch {
		case use.runsOn(beatEvent()):
			e.beats = append(e.beats, use)
			runs = e.examineUse(use) || runs
		case !use.runsOn(checkEvent()):
			e.report(fatal, lineIn(use.file, use.workflow.On.Line), "workflow_trigger",
				"no event of this workflow starts a beat or a check; add schedule or workflow_dispatch under on")
		}
	}
	if len(e.beats)+len(problems) == 0 {
		e.report(advice, "", "no_workflow",
			"no workflow runs a beat, so the loop runs only by hand; loopbeat init writes one")
	}
	return runs
}

func (u actionUse) source() string { return lineIn(u.file, u.Uses.Line) }

// runsAgent is false of the claim and settle steps of a split workflow.
func (u actionUse) runsAgent() bool {
	return u.literal("step") != "claim" && u.literal("step") != "settle"
}

// onlyReads is true of its work step.
func (u actionUse) onlyReads() bool { return u.literal("step") == "work" }

func (e *examination) examineUse(use actionUse) (runs bool) {
	loops := e.loopsOf(use)
	e.examinePermissions(use, loops)
	e.examineVariables(use)
	e.examineJobLimit(use)
	if use.runsAgent() {
		for _, loop := range loops {
			e.examineTimeout(use, loop)
			e.examineKeys(use, loop)
			e.examineImage(use, loop)
		}
	}
	if strings.HasPrefix(use.Uses.Value, "loopbeat/loopbeat") {
		e.report(advice, use.source(), "placeholder_action",
			"loopbeat is not published under this name, which is not ours; push your own copy and name it here")
	}
	dryRun := strings.EqualFold(use.literal("dry-run"), "true")
	if dryRun {
		e.report(advice, use.source(), "dry_run",
			"this step only shows what a beat would do; remove dry-run when you are ready")
	}
	return !dryRun
}

// loopsOf gives the loops that a step can run, with its engine and model.
func (e *examination) loopsOf(use actionUse) []Loop {
	loops := slices.Clone(e.Loops)
	if name := use.literal("loop"); name != "" {
		if at := slices.IndexFunc(loops, func(loop Loop) bool { return loop.Name == name }); at >= 0 {
			loops = loops[at : at+1]
		} else if err := e.Config.Knows(name, keysOf(e.Budget.Loops)); err != nil {
			e.report(fatal, use.source(), "workflow_input", "%v", err)
		} else {
			loops = loops[:1]
			loops[0].Name = name
		}
	}
	for i := range loops {
		var err error
		loops[i].Engine, err = loops[i].Engine.With(use.literal("engine"), use.literal("model"))
		if err != nil {
			e.report(fatal, use.source(), "workflow_input", "%v", err)
		}
	}
	return loops
}

// need is a permission of the job's token.
type need struct {
	name, access, purpose string
	level                 severity
}

func (e *examination) needs(use actionUse, loops []Loop) []need {
	if use.onlyReads() {
		return []need{
			{"contents", "read", "fetch the code", fatal},
			{"issues", "read", "see the label that pauses the loop", flaw},
		}
	}
	some := func(test func(Loop) bool) bool { return slices.ContainsFunc(loops, test) }
	needs := []need{{"contents", "write", "push the spine and the work", fatal}}
	if some(Loop.writes) {
		needs = append(needs, need{"pull-requests", "write", "open a pull request", fatal})
		needs = append(needs, need{"statuses", "write", "mark a commit as verified", flaw})
	}
	if e.Config.Dashboard || some(func(loop Loop) bool { return loop.Mirror != "off" }) {
		needs = append(needs, need{"issues", "write", "keep the inbox's issues and the dashboard", flaw})
	}
	if some(func(loop Loop) bool { return loop.Level == config.TendsPulls }) {
		needs = append(needs, need{"checks", "read", "see a private repository's failing checks", advice})
	}
	const freeClaims = "free the claim of a run that died in a private repository before its deadline"
	return append(needs, need{"actions", "read", freeClaims, advice})
}

func (e *examination) examinePermissions(use actionUse, loops []Loop) {
	const fix = "give the job permissions: " +
		"{contents: write, pull-requests: write, issues: write, statuses: write, actions: read}"
	block, named := use.permissions()
	switch settings := e.workflowSettings(); {
	case use.hasOwnToken():
		e.report(unseen, use.source(), "own_token",
			"the rights of this step's github-token cannot be looked up; "+
				"see that it may write contents, pull requests, issues and statuses")
	case named:
		for _, need := range e.needs(use, loops) {
			if !grants(block, need.name, need.access) {
				e.report(need.level, lineIn(use.file, block.Line), "missing_permission",
					"the job's token cannot %s; add %s: %s under permissions", need.purpose, need.name, need.access)
			}
		}
	case use.onlyReads():
	case settings == nil || slices.Contains(namesIn(use.workflow.On), "workflow_call"):
		e.report(unseen, use.source(), "default_permissions",
			"the workflow names no permissions, and the default is often to read only; %s", fix)
	case !settings.Writes:
		e.report(fatal, use.source(), "missing_permission",
			"the workflow names no permissions, and this repository's default is to read only; %s", fix)
	}
}

func (e *examination) examineVariables(use actionUse) {
	if use.passesVariables() {
		return
	}
	level := flaw
	if use.hasOwnToken() { // which may be able to read them
		level = advice
	}
	e.report(level, use.source(), "vars_not_wired",
		"the step is not given the repository's variables, so their caps and kill switch do not apply; "+
			`add with: {vars: "${{ toJSON(vars) }}"}`)
}

// toldTimeout gives the input timeout-minutes, if that is a number.
func (u actionUse) toldTimeout() (minutes float64, isTold bool) {
	minutes, err := strconv.ParseFloat(u.input("timeout-minutes"), 64)
	return minutes, err == nil
}

func (e *examination) examineTimeout(use actionUse, loop Loop) {
	minutes, line := use.timeout()
	limit := e.Spine.Budget.For(loop.Name)[budget.RunSeconds]
	capMinutes := float64(limit.Value) / time.Minute.Seconds()
	wanted := math.Ceil(capMinutes + turn.JobMargin.Minutes())
	told, isTold := use.toldTimeout()
	where := ""
	if isTold {
		where = ", in the job and in the input of that name"
	}
	switch {
	case minutes <= capMinutes:
		e.report(flaw, lineIn(use.file, line), "timeout_too_short",
			"the runner kills the job after %g minutes, "+
				"before the time cap of %d seconds (%s) can stop a beat and keep its work; "+
				"raise timeout-minutes to %.0f or more%s",
			minutes, limit.Value, limit.Source, wanted, where)
	case isTold && told < wanted:
		e.report(flaw, use.source(), "timeout_too_short",
			"the input timeout-minutes is %g, which cuts each beat short of its time cap of %d seconds (%s); "+
				"raise timeout-minutes to %.0f or more%s",
			told, limit.Value, limit.Source, wanted, where)
	}
}

// examineJobLimit sees that a step which runs several beats knows when the runner will kill it.
func (e *examination) examineJobLimit(use actionUse) {
	minutes, line := use.timeout()
	told, isTold := use.toldTimeout()
	runsSeveral := use.literal("beats") != "" && use.literal("beats") != "1"
	switch {
	case isExpression(use.job.Timeout.Value):
	case isTold && told > minutes:
		e.report(flaw, lineIn(use.file, line), "timeout_too_short",
			"the runner kills the job after %g minutes, but the input timeout-minutes says %g; make them the same",
			minutes, told)
	case runsSeveral && use.input("timeout-minutes") == "":
		e.report(advice, use.source(), "timeout_not_told",
			"the step runs several beats, and the runner may kill the last; add timeout-minutes: %g under with",
			minutes)
	}
}

// examineKeys asks the engine itself whether the step's variables would do.
func (e *examination) examineKeys(use actionUse, loop Loop) {
	var environ []string
	for name, value := range use.environment() {
		if name != "PATH" && name != "HOME" { // they are the runner's, not this machine's
			environ = append(environ, name+"="+value)
		}
	}
	level := fatal
	if use.mayGetMore() || isExpression(use.input("engine")+use.input("model")+use.input("loop")) {
		level = advice
	}
	for _, agent := range loop.agents() {
		// The action installs a missing CLI itself.
		if err := engineFault(agent, environ); lacksKey(err) {
			e.report(level, use.source(), "workflow_key", "%s", withOneFix(err, true))
		}
	}
}

var notInImage = lazy.Regexp(`^\s*(go|cargo|make|python3?|pytest)\s`)

func (e *examination) examineImage(use actionUse, loop Loop) {
	if use.onHost() || !loop.writes() {
		return
	}
	level := fatal
	if len(loop.Setup) > 0 || strings.HasPrefix(use.Uses.Value, "docker://") { // either may bring the tool
		level = advice
	}
	for _, command := range slices.Concat(loop.SetUp, loop.Checks, loop.Holdout.List) {
		if found := notInImage().FindStringSubmatch(command.Run); found != nil {
			e.report(level, use.source(), "tool_not_in_image",
				"the checks need %s, which the Docker action's image lacks; "+
					"use the host action, by adding /action/host before the @", found[1])
		}
	}
}
