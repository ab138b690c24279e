//go:build engines

package main

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loopbeat/loopbeat/internal/catalog"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestRealCLIBeats runs whole beats with each real agent CLI against the scripted model server. .ci/engines starts it.
func TestRealCLIBeats(t *testing.T) {
	for _, entry := range catalog.Engines() {
		t.Run(entry.Name, func(t *testing.T) { testscript.Run(t, realParams(t, "testdata/real", entry.Name)) })
	}
}

// realParams gives scripts a real CLI and a key for it. It refuses where the CLI could reach a network.
func realParams(t *testing.T, dir, engine string) testscript.Params {
	interfaces, _ := net.Interfaces()
	for _, other := range interfaces {
		if other.Flags&net.FlagLoopback == 0 && other.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up; run .ci/engines, which leaves only loopback", other.Name)
		}
	}
	clis := os.Getenv("LOOPBEAT_TEST_CLIS")
	node, err := exec.LookPath("node")
	if clis == "" || err != nil {
		t.Fatal("the CLIs or node are missing; run .ci/engines")
	}
	entry, _ := catalog.Find(engine)
	provider, _ := catalog.FindProvider(cmp.Or(entry.Provider, catalog.Anthropic))
	p := params(t, dir)
	setUp := p.Setup
	p.Setup = func(env *testscript.Env) error {
		err := setUp(env)
		env.Setenv("PATH", clis+":"+env.Getenv("PATH")+":"+filepath.Dir(node))
		env.Setenv("ENGINE", engine)
		env.Setenv("MCP_MODULES", filepath.Join(clis, "../lib/node_modules/@modelcontextprotocol/server-everything/node_modules"))
		env.Setenv(provider.KeyVariables[0], modelKey)
		env.Setenv(provider.URLVariable, env.Getenv("MODEL_URL"))
		return err
	}
	return p
}
