package workspace

import (
	"net/url"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// OpenContainerEngines warns of each of the addresses at which a loop's commands could use a container engine.
// needs is as for Open.
func OpenContainerEngines(loop config.Loop, environ []string, needs Needs, addresses []string) []string {
	options := proc.Options{
		Environ:       environ,
		Isolate:       Isolates(loop),
		ClosedNetwork: loop.Network == config.ClosedNetwork && !listsContainerEngine(loop, addresses),
	}
	if needs != nil {
		options = needs(options)
	}
	return proc.OpenContainerEngines(options, addresses)
}

// listsContainerEngine reports whether allow_hosts opens the way to an engine that listens on TCP.
func listsContainerEngine(loop config.Loop, addresses []string) bool {
	for _, address := range addresses {
		remote, err := url.Parse(address)
		if err != nil || remote.Scheme != "tcp" {
			continue
		}
		for _, engine := range egress.ParseEntries([]string{remote.Host}) {
			if engine.IsAmong(loop.ListedHosts()) {
				return true
			}
		}
	}
	return false
}
