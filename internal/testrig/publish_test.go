//go:build unix && !image

package testrig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPublish runs .ci/publish on the real action.yml against a bare repository. Scripts stand in for go, docker and gh.
func TestPublish(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/publish.txtar"}, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+":"+env.Getenv("PATH"))
			for _, name := range []string{
				".ci/publish", ".ci/release", ".ci/version.sh", "action.yml", "LICENSE",
				"action/host/digest.sh", "action/host/install.sh",
			} {
				text, err := os.ReadFile("../../" + name)
				if err == nil {
					err = os.WriteFile(filepath.Join(env.WorkDir, "source", name), text, 0o755)
				}
				if err != nil {
					return err
				}
			}
			return nil
		},
	})
}
