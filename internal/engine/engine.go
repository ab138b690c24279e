// Package engine runs a coding agent for one call: it builds the prompt, starts
// the agent in a sandbox behind the meter, and reads its answer.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// Role is the job that one call does.
type Role string

// The roles.
const (
	Plan   Role = "plan"
	Make   Role = "make"
	Repair Role = "repair"
	Review Role = "review"
	Report Role = "report"
)

func roles() []Role { return []Role{Make, Plan, Repair, Review, Report} }

// ReadOnly reports whether the role must leave the worktree as it is.
func (r Role) ReadOnly() bool { return r != Make && r != Repair }

// Host is the machine that an engine is prepared on.
type Host struct {
	Environ []string
	Install string // a folder to install a missing CLI into; "" never installs
}

// Engine is an agent that is ready to run.
type Engine struct {
	spec    config.Engine
	environ environ
	cli     *cli // nil for command
	program string
	login   *login // nil where the meter holds the key
	servers map[string]config.Server
}

// Prepare checks that the engine has its program and a way to pay, and installs
// the program if the host allows that. It spends nothing.
func Prepare(ctx context.Context, spec config.Engine, host Host) (*Engine, error) {
	e := &Engine{spec: spec, environ: host.Environ}
	if err := e.environ.checkAgentVariables(spec.Env); err != nil {
		return nil, err
	}
	if spec.Name == catalog.Command {
		if strings.TrimSpace(spec.Run) == "" {
			return nil, errors.New("the command engine has nothing to run; " +
				"write it like `engine: {name: command, run: ./agent.sh}`")
		}
		return e, nil
	}
	if err := e.prepareCLI(ctx, host.Install); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine) prepareCLI(ctx context.Context, install string) (err error) {
	e.cli = findCLI(e.spec.Name)
	if e.cli == nil {
		return fmt.Errorf("there is no engine %q; choose one of %s", e.spec.Name, strings.Join(catalog.Names(), ", "))
	}
	if effort := e.spec.Effort; effort != "" && !slices.Contains(e.cli.Efforts, effort) {
		return errorOfKind(ErrMisconfigured, "%s has no effort %q; use one of %s, or remove engine.effort",
			e.cli.Name, effort, strings.Join(e.cli.Efforts, ", "))
	}
	e.login, err = e.chooseLogin()
	if err != nil {
		return err
	}
	e.program, err = e.cli.findOrInstall(ctx, e.spec.Version, e.environ, install)
	return err
}

// model is the one that a role runs on. It is empty for a command that names none.
func (e *Engine) model(role Role) string {
	model := cmp.Or(e.spec.Models[string(role)], e.spec.Model)
	switch {
	case model != "" || e.cli == nil:
		return model
	case e.login != nil && e.login.model != "":
		return e.login.model
	}
	return e.cli.DefaultModel(e.environ.hasKey)
}

// String names the engine and the model that makes changes.
func (e *Engine) String() string {
	if e.cli == nil {
		return e.spec.Name
	}
	return fmt.Sprintf("%s (%s)", e.spec.Name, e.model(Make))
}

// Needs adds what the engine's sandbox needs. Variables are not among that: they go
// to the agent alone, and not to the setup and verification that share its sandbox.
func (e *Engine) Needs(o proc.Options) proc.Options {
	if e.cli != nil {
		o.Readable = append(slices.Clip(o.Readable), installedIn(e.program))
	}
	o.RealHome = o.RealHome || e.login.needsHome(e.environ)
	return o
}

// Notices says what is weaker than usual about this engine.
func (e *Engine) Notices() (notices []string) {
	if e.cli != nil && e.spec.Version != "" && !e.cli.supports(e.spec.Version) {
		notices = append(notices, fmt.Sprintf("engine.version is %s, but loopbeat is made for version %s of %s. "+
			"If the agent fails, remove engine.version.", e.spec.Version, majorOf(e.cli.Version), e.cli.Name))
	}
	if e.login == nil {
		return notices
	}
	notices = append(notices, fmt.Sprintf("%s runs on %s, which the agent can read, and not through the meter. "+
		"The cap is softer: a model call is counted only once it has ended, so the last can pass the cap. "+
		"If usage is unknown, the whole reservation is charged.", e.spec.Name, e.login.name))
	if e.Subscription() {
		notices = append(notices, "Under a subscription, tokens and runs are capped, and dollars are not.")
	}
	return notices
}

// Subscription reports whether calls are paid by a flat fee, so that they cost nothing each.
func (e *Engine) Subscription() bool { return e.login != nil && e.login.subscription }
