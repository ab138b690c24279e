package config

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/egress"
)

func TestTheNetworkIsOpenUnlessTheConfigSaysOtherwise(t *testing.T) {
	const text = "allow_hosts: [Example.com, \"127.0.0.1:5432\"]\nloops: {a: {network: closed}, b: {network: open, allow_hosts: []}}"
	if loop := mustLoop(t, text, DefaultLoop); !loop.Network.IsOpen() {
		t.Errorf("with no key it is %q", loop.Network)
	}
	if a := mustLoop(t, text, "a"); a.Network.IsOpen() || egress.Join(a.ListedHosts()) != "example.com, 127.0.0.1:5432" {
		t.Errorf("a is %q with %v", a.Network, a.ListedHosts())
	}
	if b := mustLoop(t, text, "b"); !b.Network.IsOpen() || len(b.ListedHosts()) > 0 {
		t.Errorf("b is %q with %v", b.Network, b.ListedHosts())
	}
}

func TestTheNetworksKeysAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"network: close":           `:1: network cannot be "close"; did you mean "closed"?`,
		"allow_hosts: example.com": `:1: allow_hosts cannot be "example.com"; write a list`,
		"allow_hosts: [5432]":      `:1: allow_hosts.0 cannot be "5432"; write`,
		"level: L2\nallow_hosts: [localhost]\nloops: {a: {}}":         `:2: allow_hosts cannot list "localhost"; add the port`,
		"loops:\n  a:\n    allow_hosts: ['https://me:word@a.test/x']": `:3: allow_hosts cannot list "***@a.test/x"; write only its host: a.test`,
	} {
		_, problems := load(text)
		if err := problems.Err(); err == nil || len(problems) != 1 || !strings.HasPrefix(err.Error(), Path+want) {
			t.Errorf("%q gives %v\nwant %s", text, problems, want)
		}
	}
}
