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
	for _, entry := range catalog.Engines() {
		engine := entry.Name
		provider, _ := catalog.FindProvider(cmp.Or(entry.Provider, catalog.Anthropic))
		variables := [2]string{provider.KeyVariables[0], provider.URLVariable}
		t.Run(engine, func(t *testing.T) {
			p := params(t, "testdata/real")
			setUp := p.Setup
			p.Setup = func(env *testscript.Env) error {
				err := setUp(env)
				env.Setenv("PATH", clis+":"+env.Getenv("PATH")+":"+filepath.Dir(node))
				env.Setenv("ENGINE", engine)
				env.Setenv("MCP_MODULES", filepath.Join(clis, "../lib/node_modules/@modelcontextprotocol/server-everything/node_modules"))
				env.Setenv(variables[0], modelKey)
				env.Setenv(variables[1], env.Getenv("MODEL_URL"))
				return err
			}
			testscript.Run(t, p)
		})
	}
}
