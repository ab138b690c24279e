package beat

import (
	"context"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/work"
)

// secretName tells which of the variables that config passes to the agent must not come back out.
var secretName = lazy.Regexp(`(?i)token|key|secret|passw|credential|auth|webhook|(^|_)pat$`)

func (b *beat) prepared(loop config.Loop) bool {
	loop.RepairCap = b.enginesFor.RepairCap // a contract lowers it for each task
	return reflect.DeepEqual(b.enginesFor, loop)
}

func (b *beat) prepare(ctx context.Context, loop config.Loop) (err error) {
	if err := proc.Supported(); err != nil {
		return Usage(err)
	}
	host := engine.Host{Environ: b.Environ}
	if b.InstallEngines {
		host.Install = filepath.Join(b.scratch, "engines")
	}
	b.engines, err = work.PrepareEngines(ctx, loop, host)
	if err != nil {
		return Usage(err)
	}
	b.enginesFor = loop
	names := slices.Concat(loop.Engine.Env, loop.Reviewer.Env)
	for _, server := range loop.MCP {
		names = append(names, server.Env...)
		b.hold(b.env[server.TokenEnv])
	}
	for _, name := range names {
		if secretName().MatchString(name) {
			b.hold(b.env[name])
		}
	}
	return nil
}
