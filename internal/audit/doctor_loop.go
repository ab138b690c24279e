package audit

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

func (e *examination) examineLoop(loop Loop) {
	for _, problem := range policyProblems(e.Snapshot, loop.Fault) {
		e.add(fatal, problem)
	}
	for _, agent := range loop.agents() {
		if err := engineFault(agent, nil); errors.Is(err, engine.ErrMisconfigured) {
			e.report(fatal, e.inConfig(agent.Name), "invalid_engine", "%v", err)
		} else if script := e.missingScript(loop, agent.Run); script != "" {
			e.report(fatal, e.inConfig(agent.Run), "missing_engine",
				"the agent's command needs %s, which does not exist; commit it, or correct the command", script)
		}
	}
	if loop.writes() {
		e.examineCommands(loop)
	}
}

func (e *examination) examineCommands(loop Loop) {
	if !loop.CanProve && e.HasWork(loop) {
		e.report(fatal, e.inConfig("verify"), "missing_verify_surface",
			"the loop %q has no command to verify work with, and none was detected; "+
				"name one, as in verify: {test: make test}", loop.Name)
	} else if loop.Verify.None && len(loop.Checks) == 0 && !loop.IsGoal() {
		e.report(advice, e.inConfig("verify"), "unverified",
			"the loop %q proposes changes that nothing has verified; name a command under verify", loop.Name)
	}
	for _, command := range slices.Concat(loop.Checks, loop.Holdout.List) {
		if script := e.missingScript(loop, command.Run); script != "" {
			e.report(fatal, e.inConfig(command.Run), "unresolved_task_verify",
				"the check %q needs %s, which does not exist; commit it, or correct the command", command.Name, script)
		}
	}
}

// HasWork is false of a default loop that is only there because every config has one.
func (s Subject) HasWork(loop Loop) bool {
	if loop.Name != config.DefaultLoop || len(s.Loops) == 1 {
		return true
	}
	return loop.Mission != "" || loop.Tasks != "" || len(s.Spine.StateAt(loop.State).Items(spine.Queue)) > 0
}

// agents gives the maker and, where there is a review, the reviewer.
func (l Loop) agents() []config.Engine {
	if reviewer, reviews := l.ReviewEngine(); reviews && l.writes() {
		return []config.Engine{l.Engine, reviewer}
	}
	return []config.Engine{l.Engine}
}

var scriptCall = lazy.Regexp(`^\s*(?:(?:sh|bash|node|python3?)\s+([\w.][\w./-]*\.\w+)|([\w.][\w.-]*/[\w./-]+))(?:\s|$)`)

// missingScript names the repository's file that a command starts with, if it is absent and no setup could make it.
func (s Subject) missingScript(loop Loop, command string) string {
	found := scriptCall().FindStringSubmatch(command)
	if found == nil || len(loop.SetUp) > 0 {
		return ""
	}
	if name := path.Clean(found[1] + found[2]); fs.ValidPath(name) && !s.has(name) {
		return name
	}
	return ""
}

// engineFault says what keeps an agent from starting in an environment. With no version to compare, nothing is run.
func engineFault(agent config.Engine, environ []string) error {
	_, err := prepareEngine(agent, environ)
	return err
}

func prepareEngine(agent config.Engine, environ []string) (*engine.Engine, error) {
	agent.Version = ""
	return engine.Prepare(context.Background(), agent, engine.Host{Environ: environ})
}

// lacksKey reports whether an engine's fault is one that a variable in its environment would mend.
func lacksKey(fault error) bool {
	return fault != nil && !errors.Is(fault, engine.ErrMisconfigured) && !errors.Is(fault, engine.ErrNotInstalled)
}

// withOneFix gives the message of a fault. Of the two ways to supply a key, it keeps the one that applies.
func withOneFix(fault error, inWorkflow bool) string {
	missing, isMissingKey := errors.AsType[*engine.MissingKeyError](fault)
	if !isMissingKey {
		return fault.Error()
	}
	fix := missing.ShellFix
	if inWorkflow {
		fix = missing.WorkflowFix
	}
	// What wraps the error stays.
	return strings.Replace(fault.Error(), missing.Error(), missing.Problem+"; "+fix, 1)
}

// examineMachine reports whether a beat could run here. What it lacks is not told where a workflow has it.
func (e *examination) examineMachine(inWorkflow bool) (ready bool) {
	ready = true
	lacks := func(source, code string, what any) {
		ready = false
		if !inWorkflow {
			e.report(advice, source, code, "on this machine, %v", what)
		}
	}
	if err := proc.Supported(); err != nil {
		lacks("", "unsupported_system", err)
	}
	for _, loop := range e.Loops {
		for _, agent := range loop.agents() {
			prepared, err := prepareEngine(agent, e.Environ)
			e.examineSandbox(loop, prepared)
			if errors.Is(err, engine.ErrNotInstalled) {
				lacks(e.inConfig(agent.Name), "engine_not_installed", err)
			} else if lacksKey(err) {
				lacks(e.inConfig(agent.Name), "missing_key", withOneFix(err, false))
			}
		}
	}
	return ready && e.NoToken == ""
}

// examineSandbox speaks also where a workflow runs the beats, since try runs commands here. agent may be nil.
func (e *examination) examineSandbox(loop Loop, agent *engine.Engine) {
	var needs workspace.Needs
	if agent != nil {
		needs = agent.Needs
	}
	for _, warning := range workspace.OpenContainerEngines(loop.Loop, e.Environ, needs, e.ContainerEngines) {
		e.report(advice, "", "container_engine", "on this machine, %s", warning)
	}
}
