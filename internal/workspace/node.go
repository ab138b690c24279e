package workspace

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/project"
)

// adaptNode keeps a closed or watched network from failing ordinary tests under Node.
func (w *Workspace) adaptNode(ctx context.Context) {
	f := w.factory
	if f.Loop.Network.IsOpen() {
		return
	}
	if f.network.nodeVersion == nil {
		f.network.nodeVersion = new(w.ask(ctx, project.Question{Run: "node --version"}))
	}
	options := nodeOptions(*f.network.nodeVersion, f.Loop.Network)
	if len(options) == 0 {
		return
	}
	own := proc.Getenv(w.Sandbox.Environ(), "NODE_OPTIONS") // comes last, so that it counts
	w.Sandbox.Setenv("NODE_OPTIONS", strings.TrimSpace(strings.Join(options, " ")+" "+own))
}

// nodeOptions goes by the version, since Node does not start with an option that it does not know.
func nodeOptions(version string, network config.Network) (options []string) {
	var major int
	if _, err := fmt.Sscanf(version, "v%d.", &major); err != nil {
		return nil
	}
	// A server on "localhost" takes the first address, which since Node 17 can be ::1.
	// A pinned socket cannot listen there, and fetch does not understand that address in NO_PROXY.
	if major >= 17 && network == config.ClosedNetwork {
		options = append(options, "--dns-result-order=ipv4first")
	}
	// With NODE_USE_ENV_PROXY, each start of this one prints a warning, where tests expect a program's own output.
	if major == 22 {
		options = append(options, "--disable-warning=UNDICI-EHPA")
	}
	return options
}
