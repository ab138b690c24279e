package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// noProcesses knows a script's processes by its TMPDIR in their environment. Only Linux shows that.
func noProcesses(ts *testscript.TestScript, _ bool, _ []string) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		var left []string
		environs, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, name := range environs {
			if environ, _ := os.ReadFile(name); strings.Contains(string(environ), ts.Getenv("TMPDIR")) {
				command, _ := os.ReadFile(filepath.Join(filepath.Dir(name), "cmdline"))
				left = append(left, string(command))
			}
		}
		if left == nil {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("processes are left behind: %q", left)
		}
	}
}

func condition(name string) (bool, error) {
	if name != "tmpfs" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return exec.Command("unshare", "-m", "mount", "-t", "tmpfs", "none", os.TempDir()).Run() == nil, nil
}
