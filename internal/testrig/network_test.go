//go:build image && linux

package testrig

import (
	"path/filepath"
	"testing"
)

// TestPinnedSocketsHoldInTheImage runs the attempts of package proc under podman's default profile.
func TestPinnedSocketsHoldInTheImage(t *testing.T) {
	p := newProject(t, "")
	out := p.run(filepath.Join(p.rig, "test/proc"), "-test.v", "-test.run=^TestAttempts$", "-image="+image)
	p.matches("the control", out, `--- PASS: TestAttempts/image-open `)
	p.matches("the closed network", out, `--- PASS: TestAttempts/image-chosen `)
	t.Log(out)
}
