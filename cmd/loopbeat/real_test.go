//go:build engines

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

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
	for engine, variables := range map[string][2]string{
		"claude": {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"}, "opencode": {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
		"codex": {"OPENAI_API_KEY", "OPENAI_BASE_URL"}, "gemini": {"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	} {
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
