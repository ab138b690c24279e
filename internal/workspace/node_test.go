//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
)

func TestNodeGetsOnlyOptionsThatItKnows(t *testing.T) {
	for _, c := range []struct {
		version string
		network config.Network
		want    string
	}{
		{"", config.ClosedNetwork, ""},
		{"v12.22.12\n", config.ClosedNetwork, ""},
		{"v18.20.8\n", config.ClosedNetwork, "--dns-result-order=ipv4first"},
		{"v22.22.3\n", config.ClosedNetwork, "--dns-result-order=ipv4first --disable-warning=UNDICI-EHPA"},
		{"v22.22.3\n", config.WatchedNetwork, "--disable-warning=UNDICI-EHPA"},
		{"v24.1.0\n", config.WatchedNetwork, ""},
	} {
		if got := strings.Join(nodeOptions(c.version, c.network), " "); got != c.want {
			t.Errorf("%q, %s: got %q, want %q", c.version, c.network, got, c.want)
		}
	}
}

func TestNodesOptionsGoBeforeTheProjectsOwn(t *testing.T) {
	for network, want := range map[config.Network]string{
		config.ClosedNetwork: "--dns-result-order=ipv4first --own",
		"":                   "--own",
	} {
		t.Run(string(network), func(t *testing.T) {
			r := newRig(t, "")
			if err := os.WriteFile(filepath.Join(r.dir, "node"), []byte("#!/bin/sh\necho v20.0.0\n"), 0o755); err != nil {
				t.Fatal(err)
			}
			r.environ = append(r.environ, "PATH="+r.dir+":/usr/bin:/bin", "NODE_OPTIONS=--own")
			r.Loop.Env = []string{"NODE_OPTIONS"}
			r.Loop.Network = network
			f := r.beat()
			defer f.Close()
			w := must(f.Open(t.Context(), r.base, nil))
			defer w.Close()
			if got := r.asAgent(w, `printf %s "$NODE_OPTIONS"`); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
