package store

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// rig is a remote, and a person's clone of it in which scripts run.
type rig struct {
	*testing.T
	remote, clone string
}

func environ(more ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false", // spares a process for each commit
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.invalid", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.invalid",
	}, more...)
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{t, t.TempDir(), t.TempDir()}
	r.sh(`git init -q --bare --template= -b main $REMOTE; mkdir $REMOTE/hooks; git init -q --template= -b main; git remote add origin $REMOTE
		mkdir .loop; printf '## Queue\n\n- [ ] T1: one\n' >.loop/state.md; git add -A; git commit -qm Start; git push -q origin main`)
	return r
}

func (r rig) sh(script string) string {
	r.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = r.clone, environ("REMOTE="+r.remote, "BYPASS=1")
	out, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// edit has a person change a branch.
func (r rig) edit(branch, script string) {
	r.Helper()
	r.sh("git fetch -q origin " + branch + "; git checkout -q FETCH_HEAD; " + script + "\ngit add -A; git commit -qm Edit; git push -q origin HEAD:" + branch)
}

// keepOnBase names the base in spine.branch, and leaveToAuto takes that back.
func (r rig) keepOnBase() { r.edit("main", "echo 'spine: {branch: main}' >.loop/config.yaml") }

func (r rig) leaveToAuto() { r.edit("main", "rm .loop/config.yaml") }

func (r rig) git(args string) string { return r.sh("git --git-dir=$REMOTE " + args) }

func (r rig) hook(name, script string) {
	r.ok(os.WriteFile(filepath.Join(r.remote, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

// refuse turns down whole pushes that touch a matching ref, as hosts do, unless the pusher may bypass that.
func (r rig) refuse(pattern, words string) {
	r.hook("pre-receive", `[ -n "$BYPASS" ] || while read old new ref; do case $ref in `+pattern+`) echo "`+words+`"; exit 1; esac; done`)
}

const gh006 = "error: GH006: Protected branch update failed for $ref."

func (r rig) protect() { r.refuse("refs/heads/main", gh006) }

func (r rig) open(env ...string) *Store {
	r.Helper()
	s, err := OnRemote(r.Context(), gitrepo.Remote{URL: r.remote}, r.TempDir(), environ(env...))
	r.ok(err)
	r.Cleanup(s.Close)
	return s
}

func (r rig) read() *Snapshot {
	r.Helper()
	return r.readFrom(r.open())
}

func (r rig) readFrom(s *Store) *Snapshot {
	r.Helper()
	snapshot, err := s.Read(r.Context())
	r.ok(err)
	return snapshot
}

// claim is an update that recognises its own effect. meanwhile runs once, between its read and its push.
func (r rig) claim(s *Store, id string, meanwhile ...func()) error {
	_, err := s.Update(r.Context(), func(snapshot *Snapshot) (Change, error) {
		addClaim(snapshot, id)
		for ; len(meanwhile) > 0; meanwhile = meanwhile[1:] {
			meanwhile[0]()
		}
		return Change{Message: id}, nil
	})
	return err
}

func addClaim(snapshot *Snapshot, id string) {
	if ledger := &snapshot.Spine.Ledger; ledger.Claim(id) == nil {
		ledger.Claims = append(ledger.Claims, spine.Claim{ID: id, Deadline: time.Unix(1, 0).UTC()})
	}
}

// holds checks where a new reader finds state, and the claims in it.
func (r rig) holds(want string) {
	r.Helper()
	snapshot := r.read()
	got := snapshot.StateBranch + ":"
	for _, claim := range snapshot.Spine.Ledger.Claims {
		got += " " + claim.ID
	}
	r.is(got, want)
}

func queue(snapshot *Snapshot) (titles string) {
	for _, item := range snapshot.Spine.State.Items(spine.Queue) {
		titles += " " + item.Title
	}
	return strings.TrimSpace(titles)
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) is(got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("got %#v, want %#v", got, want)
	}
}

func (r rig) says(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
