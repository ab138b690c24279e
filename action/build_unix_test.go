//go:build unix

package action

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestHostBuildSeesNoSecret(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the host action needs bash")
	}
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\nenv\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("bash", "host/build.sh", filepath.Join(bin, "loopbeat"))
	build.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "ANTHROPIC_API_KEY=planted", "GOFLAGS=planted", "GOTOOLCHAIN=local", "GOPROXY=off"}
	output, err := build.CombinedOutput()
	seen := string(output)
	if err != nil || strings.Contains(seen, "planted") || !strings.Contains(seen, "GOTOOLCHAIN=auto\n") || !strings.Contains(seen, "GOPROXY=off\n") {
		t.Errorf("got %v, and go saw\n%s", err, seen)
	}
}
