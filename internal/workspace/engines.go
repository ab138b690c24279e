package workspace

import (
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// OpenEngines warns of each of the addresses at which a loop's commands could use a container engine.
// needs is as for Open.
func OpenEngines(loop config.Loop, environ []string, needs Needs, addresses []string) []string {
	options := proc.Options{
		Environ:       environ,
		Isolate:       Isolates(loop),
		ClosedNetwork: loop.Network == config.ClosedNetwork,
	}
	if needs != nil {
		options = needs(options)
	}
	return proc.OpenEngines(options, addresses)
}
