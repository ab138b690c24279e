package beat

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/internal/workspace"
)

// Engines readies a loop's agents, and keeps them for the next beat of the run.
type Engines struct {
	Host    engine.Host
	Env     map[string]string
	Secrets *secret.Keeper // learns the secrets that the loop passes to its agents

	prepared work.Engines
	loop     config.Loop // that they were prepared for
}

// Ready gives a loop's engines if Prepare has readied them.
func (e *Engines) Ready(loop config.Loop) (work.Engines, bool) {
	loop.RepairCap = e.loop.RepairCap // A contract lowers it for each task.
	if !reflect.DeepEqual(e.loop, loop) {
		return work.Engines{}, false
	}
	return e.prepared, true
}

// secretName tells which of the variables that config passes to the agent must not come back out.
var secretName = lazy.Regexp(`(?i)token|key|secret|passw|credential|auth|webhook|(^|_)pat$`)

// Prepare readies a loop's engines. It finds a missing key, variable or program, so it comes before the claim.
func (e *Engines) Prepare(ctx context.Context, loop config.Loop) (work.Engines, error) {
	if prepared, ready := e.Ready(loop); ready {
		return prepared, nil
	}
	if err := proc.Supported(); err != nil {
		return work.Engines{}, fault.Usage(err)
	}
	if err := e.checkVariables(loop); err != nil {
		return work.Engines{}, err
	}
	prepared, err := work.PrepareEngines(ctx, loop, e.Host)
	if err != nil {
		return work.Engines{}, fault.Usage(err)
	}
	e.prepared = prepared
	e.loop = loop

	names := slices.Concat(loop.Engine.Env, loop.Reviewer.Env)
	for _, server := range loop.MCP {
		names = append(names, server.Env...)
		e.Secrets.Add(e.Env[server.TokenEnv])
	}
	for _, name := range names {
		if secretName().MatchString(name) {
			e.Secrets.Add(e.Env[name])
		}
	}
	return prepared, nil
}

// checkVariables learns the loop's secrets, and gives all that is wrong with its variables.
func (e *Engines) checkVariables(loop config.Loop) error {
	e.Secrets.Add(workspace.SecretValues(e.Host.Environ, loop)...)
	var errs []error
	for _, wrong := range workspace.CheckVariables(e.Host.Environ, loop) {
		errs = append(errs, wrong)
	}
	return fault.Usage(errors.Join(errs...))
}
