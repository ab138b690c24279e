package audit

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/spine"
)

func (e *examination) examineLoop(loop Loop) {
	if loop.Fault != nil {
		for message := range strings.SplitSeq(loop.Fault.Error(), "\n") {
			source := e.Config.Path
			if found := located().FindStringSubmatch(message); found != nil && e.Spine.Owns(strings.Split(found[1], ":")[0]) {
				source = found[1]
				message = found[2]
			}
			e.report(fatal, source, "invalid_policy", "%s", message)
		}
	}
	for _, agent := range loop.agents() {
		if err := engineLack(agent, nil); err != nil && isMisconfigured(err) {
			e.report(fatal, e.inConfig(agent.Name), "invalid_engine", "%v", err)
		} else if script := e.missingScript(loop, agent.Run); script != "" {
			e.report(fatal, e.inConfig(agent.Run), "missing_engine", "the agent's command needs %s, which does not exist; commit it, or correct the command", script)
		}
	}
	if loop.writes() {
		e.examineCommands(loop)
	}
}

func (e *examination) examineCommands(loop Loop) {
	if !loop.CanProve && e.hasWork(loop) {
		e.report(fatal, e.inConfig("verify"), "missing_verify_surface",
			"the loop %q has no command to verify work with, and none was detected; name one, as in verify: {test: make test}", loop.Name)
	} else if loop.Verify.None && len(loop.Checks) == 0 && !loop.Pursues() {
		e.report(advice, e.inConfig("verify"), "unverified", "the loop %q proposes changes that nothing has verified; name a command under verify", loop.Name)
	}
	for _, command := range slices.Concat(loop.Checks, loop.Holdout.List) {
		if script := e.missingScript(loop, command.Run); script != "" {
			e.report(fatal, e.inConfig(command.Run), "unresolved_task_verify", "the check %q needs %s, which does not exist; commit it, or correct the command", command.Name, script)
		}
	}
}

// hasWork is false of a default loop that is only there because every config has one.
func (s Subject) hasWork(loop Loop) bool {
	return loop.Name != config.DefaultLoop || len(s.Loops) == 1 || loop.Mission != "" || len(s.Spine.StateAt(loop.State).Items(spine.Queue)) > 0
}

// agents gives the maker and, where there is a review, the checker.
func (l Loop) agents() []config.Engine {
	if checker, reviews := l.Checker(); reviews && l.writes() {
		return []config.Engine{l.Engine, checker}
	}
	return []config.Engine{l.Engine}
}

var scriptCall = lazy.Regexp(`^\s*(?:(?:sh|bash|node|python3?)\s+([\w.][\w./-]*\.\w+)|([\w.][\w.-]*/[\w./-]+))(?:\s|$)`)

// missingScript names the file of the repository that a command starts with, if it is absent and no setup could make it.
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

// engineLack says what keeps an agent from starting in an environment. With no version to compare, nothing is run.
func engineLack(agent config.Engine, environ []string) error {
	agent.Version = ""
	_, err := engine.Prepare(context.Background(), agent, engine.Host{Environ: environ})
	return err
}

// isMisconfigured is true of a lack that no environment can supply. Its message starts with the setting.
func isMisconfigured(lack error) bool { return strings.HasPrefix(lack.Error(), "engine.") }

// isUninstalled is true of the last lack that is looked for, and which the action supplies itself.
func isUninstalled(lack error) bool { return strings.Contains(lack.Error(), " is not installed;") }

// bothFixes is how the engine says to supply a key, of which a finding needs only one.
var bothFixes = lazy.Regexp(`; in a workflow, (.*); in a shell, (.*)`)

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
			if err := engineLack(agent, e.Environ); err != nil && isUninstalled(err) {
				lacks(e.inConfig(agent.Name), "engine_not_installed", err)
			} else if err != nil && !isMisconfigured(err) {
				lacks(e.inConfig(agent.Name), "missing_key", bothFixes().ReplaceAllString(err.Error(), "; $2"))
			}
		}
	}
	return ready && e.NoToken == ""
}
