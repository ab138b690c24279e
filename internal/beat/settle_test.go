package beat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/store"
)

func TestSettlingGivesUpOnARemoteThatHangs(t *testing.T) {
	dir := t.TempDir()
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	setUp := exec.Command("sh", "-ec", `git init -q -b main work; git init -q --bare -b main remote; cd work
		mkdir .loop; printf '## Queue\n\n- [ ] T1: One\n' >.loop/state.md; git add -A
		git -c user.name=maintainer -c user.email=maintainer@example.invalid commit -qm Start; git push -q ../remote main
		mkdir -p ../remote/hooks; printf '#!/bin/sh\nexec sleep 3600\n' >../remote/hooks/pre-receive
		chmod +x ../remote/hooks/pre-receive`)
	setUp.Dir = dir
	setUp.Env = environ
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	spineStore, err := store.OnRemote(t.Context(), gitrepo.Remote{URL: filepath.Join(dir, "remote")}, dir, environ)
	if err != nil {
		t.Fatal(err)
	}
	defer spineStore.Close()
	settings, _ := config.Load(fstest.MapFS{})
	ticket := handoff.Ticket{Loops: settings.Loops()}
	ticket.Loop = ticket.Loops[0]
	ticket.Claim.ID = "b1"
	ticket.Item.ID = "T1"
	deps := Deps{Sources: observe.Sources{Store: spineStore}}

	way := settling{ticket: ticket, result: NotStarted(ticket, "for the test")}
	_, _, err = settleWithin(t.Context(), time.Second, deps, way)
	if err == nil || !strings.Contains(err.Error(), "did not take it within 1s") {
		t.Errorf("got %v", err)
	}
}
