package trial

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

func TestWhatTheProxyNeverSawIsExplainedWithItsLine(t *testing.T) {
	const listed, watch = `allow_hosts: ["127.0.0.1:5999"]`, "network: watch"
	for output, want := range map[string]string{
		"Error: connect ECONNREFUSED 127.0.0.1:5999":                   listed,
		"Error: connect EACCES 127.0.0.1:5999 - Local (0.0.0.0:0)":     listed,
		"dial tcp 127.0.0.1:5999: connect: permission denied":          listed,
		"Error: listen EAFNOSUPPORT: address family not supported ::1": watch,
		"listen udp 127.0.0.1:0: socket: protocol not supported":       watch,
		"> Could not determine a usable local IP for this machine.":    watch,
		"Error: getaddrinfo EAI_AGAIN example.com":                     watch,
		"expected 2, got 3": "",
	} {
		var baseline workspace.Baseline
		baseline.Checks = []verify.Run{{Check: spine.Check{Name: "test", Result: spine.Red}, Output: output}}
		var loop Loop
		if notices := loop.UnseenRefusals(baseline); notices != nil {
			t.Errorf("%q: an open network has %q", output, notices)
		}
		loop.Loop.Network = config.ClosedNetwork
		notices := strings.Join(loop.UnseenRefusals(baseline), "\n")
		if !strings.Contains(notices, want) || (notices == "") != (want == "") {
			t.Errorf("%q: a beat says %q", output, notices)
		}
		if found := loop.Baseline(baseline)[0]; !strings.Contains(found.Fix+found.Config, want) {
			t.Errorf("%q: try says %+v", output, found)
		}
	}
}
