package store

import (
	"maps"
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

func (r rig) inCheckout() *Store {
	checkout, err := gitrepo.Discover(r.Context(), r.clone, environ())
	r.ok(err)
	s, err := InCheckout(r.Context(), checkout, r.TempDir(), environ())
	r.ok(err)
	r.Cleanup(s.Close)
	return s
}

// killed does the first steps of an update in the checkout, and leaves the rest undone.
func (r rig) killed(steps int) {
	s := r.inCheckout()
	snapshot, err := s.Read(r.Context())
	r.ok(err)
	addClaim(snapshot, "a")
	snapshot.Spine.State.Add(spine.Queue, spine.Item{Text: "two"})
	d := s.backend.(*localBackend)
	files := snapshot.Spine.Changes()
	j, _ := planJournal(snapshot, files)
	j.Staged = slices.Sorted(maps.Keys(files))
	j.Commit, err = snapshot.Tree.With(files, "Killed")
	r.ok(err)
	for _, step := range []func() error{
		func() error { return save(d.journalPath(), j) },
		func() error { return d.push(r.Context(), j.Commit, nil) },
		func() error { return replace(r.clone+"/"+j.Staged[0], files[j.Staged[0]]) },
		func() error { return d.writeFiles(j) },
		func() error { return d.checkout.Unstage(r.Context(), j.Staged) },
	}[:steps] {
		r.ok(step())
	}
}

func TestAKillInACheckoutLeavesAllOrNothing(t *testing.T) {
	for i, name := range []string{"journal", "push", "first file", "last file", "index"} {
		t.Run("after the "+name, func(t *testing.T) {
			r := newRig(t)
			r.killed(i + 1)
			snapshot, err := r.inCheckout().Read(t.Context())
			r.ok(err)
			want := []any{"one two", 1}
			if i == 0 {
				want = []any{"one", 0}
			}
			r.is([]any{queue(snapshot), len(snapshot.Spine.Ledger.Claims)}, want)
			r.is(r.sh("git status --short; ls .git | grep journal || true"), "")
		})
	}
}

func TestAFileSavedAfterAKillIsMerged(t *testing.T) {
	r := newRig(t)
	r.killed(2)
	r.sh("echo '- [ ] mine' >>.loop/state.md")
	snapshot, err := r.inCheckout().Read(t.Context())
	r.ok(err)
	r.is([]any{queue(snapshot), len(snapshot.Spine.Ledger.Claims)}, []any{"one two mine", 1})
}

func TestALocalStoreIgnoresAStateBranch(t *testing.T) {
	r := newRig(t)
	r.sh("git branch loopbeat-state; echo 'spine: {branch: other}' >.loop/config.yaml")
	r.ok(r.claim(r.inCheckout(), "a"))
	r.is(r.sh("git log --format=%s -1 main; git branch --format='%(refname:short)'"), "loopbeat: a [skip ci]\nloopbeat-state\nmain")
}
