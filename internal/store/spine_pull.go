package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	spinePullBranch  = "loopbeat-review"
	spinePullMessage = "Bring the loop's spine up to date"
)

// SpinePull gives what the ledger knows of the pull request that shows the spine's changes
// to the base, and whether that needs attention.
func (s *Snapshot) SpinePull() (review spine.BaseReview, due bool) {
	if s.view == nil || s.view.moving {
		return review, false
	}
	if !s.Config.Spine.Review || s.Problems.Err() != nil {
		return review, false
	}
	review = s.view.next.Review
	unopened := review.Commit != "" && review.PullRequest == 0
	return review, unopened || review.Shown != s.digest(s.view.parent) || review.On != s.baseDigest()
}

// digest leaves out the ledger, which is no news by itself: every claim changes it, as does the spine pull request.
func (s *Snapshot) digest(tree *gitrepo.Tree, more ...string) string {
	hash := sha256.New()
	names := slices.Concat(more, spine.EvidencePaths(), []string{s.Spine.Paths.State, s.Spine.Paths.Log})
	for _, name := range slices.DeleteFunc(names, isLedgerPart) {
		fmt.Fprintln(hash, tree.ID(name))
	}
	owed := s.owedMarks().files
	for _, name := range slices.Sorted(maps.Keys(owed)) {
		fmt.Fprintln(hash, tree.IDOf(owed[name]))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (s *Snapshot) baseDigest() string { return s.digest(s.Tree, spine.LedgerPath) }

// Pull is what became of the spine pull request. With neither it was closed, or never opened.
type Pull struct{ Open, Merged bool }

// SpinePullUpdate is what UpdateSpinePull did.
type SpinePullUpdate struct {
	spine.BaseReview
	Empty bool // the base has everything
	Held  bool // a person has committed to the branch, so it was left as it is
}

// UpdateSpinePull rebuilds the spine pull request's branch on the base's tip, in one push with the
// ledger's note of it. pull is the state of the pull request that seen names.
func (s *Store) UpdateSpinePull(ctx context.Context, seen spine.BaseReview, pull Pull) (SpinePullUpdate, error) {
	var done SpinePullUpdate
	_, err := s.Update(ctx, func(snapshot *Snapshot) (Change, error) {
		review, due := snapshot.SpinePull()
		done = SpinePullUpdate{BaseReview: review}
		if !due || review.Series != seen.Series || review.PullRequest != seen.PullRequest {
			return Change{}, nil // another beat has seen to it, or an earlier attempt
		}
		moves, err := s.rebuild(ctx, snapshot, pull, &done)
		if errors.Is(err, gitrepo.ErrRefused) {
			return Change{}, err
		}
		if err != nil {
			return Change{}, retryable{err}
		}
		snapshot.setSpinePull(done.BaseReview)
		return Change{Message: "update the spine's review", Moves: moves}, nil
	})
	return done, err
}

// SpinePullOpened notes the number of the spine pull request.
func (s *Store) SpinePullOpened(ctx context.Context, series, number int) error {
	_, err := s.Update(ctx, func(snapshot *Snapshot) (Change, error) {
		if review, _ := snapshot.SpinePull(); review.Series == series {
			review.PullRequest = number
			snapshot.setSpinePull(review)
		}
		return Change{Message: "note the spine's review"}, nil
	})
	return err
}

func (s *Snapshot) setSpinePull(review spine.BaseReview) {
	if s.view.next.Review != review {
		s.view.next.Review = review
		s.Spine.Ledger.Base = s.view.ledgerNote(s)
	}
}

func (s *Store) rebuild(
	ctx context.Context, snapshot *Snapshot, pull Pull, done *SpinePullUpdate,
) ([]gitrepo.Move, error) {
	shown := snapshot.digest(snapshot.view.tree)
	on := snapshot.baseDigest()
	unopened := done.Commit != "" && done.PullRequest == 0
	changed := done.Shown != snapshot.digest(snapshot.view.parent)
	if unopened && !changed && done.On == on {
		return nil, nil
	}
	done.Shown = shown
	done.On = on
	closedUnmerged := !unopened && !pull.Open && !pull.Merged
	if closedUnmerged && !changed {
		return nil, nil
	}
	commit, err := s.spinePullCommit(ctx, snapshot)
	done.Empty = commit == ""
	if done.Empty || err != nil {
		if unopened {
			done.Commit = ""
		}
		return nil, err
	}
	commit, err = s.signSpinePull(ctx, snapshot, commit)
	if err != nil {
		return nil, err
	}
	tips, err := s.repo.Branches(ctx, spinePullBranch+"*")
	if err != nil {
		return nil, err
	}
	return done.advance(commit, tips, pull.Open, unopened), nil
}

// advance puts a commit on the spine pull request's branch. It takes a new branch if
// that one has a person's commit and no open pull request.
func (r *SpinePullUpdate) advance(commit string, tips map[string]string, open, unopened bool) []gitrepo.Move {
	theirs := func() bool { return tips[r.Branch] != "" && tips[r.Branch] != r.Commit }
	r.Held = open && theirs()
	if r.Held {
		return nil
	}
	if !open && !unopened {
		r.Series++
		r.PullRequest = 0
		r.Branch = cmp.Or(r.Branch, spinePullBranch)
	}
	for n := 2; theirs(); n++ {
		r.Branch = spinePullBranch + "-" + strconv.Itoa(n)
	}
	r.Commit = commit
	return []gitrepo.Move{{Branch: r.Branch, From: tips[r.Branch], To: commit}}
}

// spinePullCommit gives the base's tip with the spine brought up to date in one commit.
// It gives "" if only the ledger would change.
func (s *Store) spinePullCommit(ctx context.Context, snapshot *Snapshot) (string, error) {
	shown := *snapshot.Spine
	shown.Ledger.Base = snapshot.view.ledgerNote(snapshot)
	shown.Ledger.Base.Review = spine.BaseReview{}
	files := shown.CatchUp(snapshot.view.base, snapshot.Now)
	maps.Copy(files, snapshot.owedMarks().files)
	base := snapshot.Tree.Commit
	for _, name := range shown.Expired(snapshot.Tree, snapshot.Now.AddDate(0, 0, -snapshot.Config.RetentionDays)) {
		if snapshot.view.tree.ID(name) == "" {
			files[name] = nil
		}
	}
	isShown := func(name string) bool { return spine.IsEvidence(name) && !isLedgerPart(name) } // files has its own
	commit, err := s.repo.Copy(ctx, snapshot.view.tree.Commit, base, spinePullMessage, isShown)
	isNews := func(name string) bool { return name != spine.LedgerPath && !isLedgerPart(name) }
	hasNews := commit != base || slices.ContainsFunc(slices.Collect(maps.Keys(files)), isNews)
	if err != nil || !hasNews {
		return "", err
	}
	commit, err = s.repo.Tree(ctx, commit).With(files, spinePullMessage)
	if err != nil {
		return "", err
	}
	return s.repo.Rebase(ctx, base, commit, base, spinePullMessage)
}
