package store

import (
	"testing"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// add queues an item and leaves a claim and a trace. meanwhile runs once, between the read and the write.
func (r rig) add(s *Store, title string, meanwhile ...string) *Snapshot {
	r.Helper()
	updated, err := s.Update(r.Context(), func(snapshot *Snapshot) (Change, error) {
		if snapshot.Spine.Ledger.Claim(title) == nil {
			addClaim(snapshot, title)
			snapshot.Spine.State.Add(spine.Queue, spine.Item{Text: title})
		}
		for ; len(meanwhile) > 0; meanwhile = meanwhile[1:] {
			r.sh(meanwhile[0])
		}
		return Change{Message: title, Files: spine.Files{".loop/traces/" + title: []byte(title + "\n")}}, nil
	})
	r.ok(err)
	return updated
}

func (r rig) shows(snapshot *Snapshot, titles string, claims int) {
	r.Helper()
	r.is([]any{queue(snapshot), len(snapshot.Spine.Ledger.Claims)}, []any{titles, claims})
}

func TestALocalStoreCommitsWhatGitAddWould(t *testing.T) {
	const crlf = `printf '## Queue\r\n\r\n- [ ] T1: one\r\n' >.loop/state.md; git commit -qam CRLF; `
	for name, c := range map[string]struct{ setUp, endings string }{
		"autocrlf":           {"git config core.autocrlf true; git config core.safecrlf true", "i/lf w/crlf"},
		"eol":                {"echo '* text eol=crlf' >.gitattributes; git add -A; git commit -qm Attributes", "i/lf w/crlf"},
		"committed as CRLF":  {crlf + "git config core.autocrlf true", "i/crlf w/crlf"},
		"and then text=auto": {crlf + "echo '* text=auto' >.gitattributes; git add -A; git commit -qm Attributes", "i/crlf w/crlf"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.setUp)
			r.add(r.inCheckout(), "two")
			r.sh("rm -r .loop; git checkout -q .loop")
			r.shows(r.add(r.inCheckout(), "three"), "one two three", 2)
			r.is(r.sh("git diff --numstat HEAD^ HEAD .loop/state.md | cut -f2; git status --short"), "0")
			r.is(r.sh("set -- $(git ls-files --eol .loop/state.md); echo $1 $2"), c.endings)
			r.is(r.sh("git ls-files --eol .loop/ledger* | grep -c w/lf || true") == "0", name != "and then text=auto")
		})
	}
}

func TestAnotherBranchsFilesAreLeftAlone(t *testing.T) {
	for name, leave := range map[string]string{
		"a new branch": "git checkout -qb feature", "an old branch": "git checkout -qb feature origin/main", "detached": "git checkout -q --detach",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.inCheckout()
			r.add(s, "two")
			r.shows(r.add(s, "three", leave), "one two three", 2)
			r.is(r.sh("git status --short; git log -1 --format=%s main; git checkout -q main"), "loopbeat: three [skip ci]")
			r.shows(r.add(s, "four"), "one two three four", 3)
			r.is(r.sh("git status --short"), "")
		})
	}
}

func TestAnIgnoredSpineStaysInTheFolderOnAnyBranch(t *testing.T) {
	for name, leave := range map[string]string{"that ignores it": "git checkout -qb feature", "that does not": "git checkout -qb feature HEAD^"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh("git rm -qr --cached .loop; git commit -qm Remove; echo .loop/ >.gitignore; git add -A; git commit -qm Ignore")
			s := r.inCheckout()
			r.add(s, "two")
			r.shows(r.add(s, "three", leave), "one two three", 2)
			r.is(r.sh("git checkout -q main; git log -1 --format=%s; git status --short; cat .loop/traces/three"), "Ignore\nthree")
			r.shows(r.add(r.inCheckout(), "four"), "one two three four", 3)
		})
	}
}

func TestUpdatesWaitForAMergeOrTheLike(t *testing.T) {
	const diverge = `git checkout -qb side; echo side >f; sed -i.old 's/one/uno/' .loop/state.md; rm .loop/*.old; git add -A; git commit -qm Side
		git checkout -q main; echo main >f; git add f; git commit -qm Main`
	for _, c := range []struct{ command, end, want string }{
		{"merge", "--continue", "uno"}, {"merge", "--abort", "one"}, {"rebase", "--continue", "uno"}, {"cherry-pick", "--continue", "uno"},
	} {
		t.Run(c.command+c.end, func(t *testing.T) {
			r := newRig(t)
			r.sh(diverge)
			s := r.inCheckout()
			const all = "git rev-parse main HEAD; git status --short; git ls-files --stage; cat .loop/state.md"
			before := r.sh("git " + c.command + " side >/dev/null 2>&1 || true; " + all)
			checkout, err := gitrepo.Discover(t.Context(), r.clone, environ())
			r.ok(err)
			_, err = InCheckout(t.Context(), checkout, t.TempDir(), environ())
			r.says(err, "git "+c.command+" is under way", "--abort")

			r.add(s, "two")
			r.shows(r.add(s, "three"), "one two three", 2)
			r.is(r.sh(all), before)
			r.sh("echo both >f; git add f; GIT_EDITOR=true git " + c.command + " " + c.end)
			r.shows(r.add(r.inCheckout(), "four"), c.want+" two three four", 3)
			r.is(r.sh("git status --short; git show HEAD:.loop/traces/two"), "two")
		})
	}
}

func TestALockedIndexIsMadeGoodLater(t *testing.T) {
	r := newRig(t)
	r.sh("touch .git/index.lock")
	r.add(r.inCheckout(), "two")
	r.shows(r.add(r.inCheckout(), "three"), "one two three", 2)
	r.sh("rm .git/index.lock")
	_, err := r.inCheckout().Read(t.Context())
	r.ok(err)
	r.is(r.sh("git status --short"), "")
}

func TestASymlinksTargetIsKeptInStep(t *testing.T) {
	for name, link := range map[string]string{
		"file": "mv .loop/state.md plan.md; ln -s ../plan.md .loop/state.md", "folder": "mv .loop notes; ln -s notes .loop",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(link + "; git add -A; git commit -qm Link")
			r.shows(r.add(r.inCheckout(), "two"), "one two", 1)
			r.is(r.sh("git status --short; git ls-files --stage | grep -c ^120000"), "1")
		})
	}
}

func TestASaveDuringAnUpdateLosesNeitherSide(t *testing.T) {
	const save = "echo '- [ ] mine' >>.loop/state.md"
	r := newRig(t)
	r.shows(r.add(r.inCheckout(), "two", save), "one mine two", 1)
	r.is(r.sh("git status --short"), "")
	r.shows(r.add(InFolder(r.clone), "three", save+"; echo '- [ ] more' >>.loop/state.md"), "one mine two mine more three", 2)
}
