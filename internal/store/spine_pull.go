package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	reviewBranch  = "loopbeat-review"
	reviewMessage = "Bring the loop's spine up to date"
)

// SpinePull gives what the ledger knows of the pull request that shows the spine's changes
// to the base, and whether that needs attention.
func (s *Snapshot) SpinePull() (review spine.BaseReview, due bool) {
	if s.apart == nil || s.apart.moving || !s.Config.Spine.Review || s.Problems.Err() != nil {
		return review, false
	}
	review = s.apart.next.Review
	unopened := review.Commit != "" && review.PullRequest == 0
	return review, unopened || review.Shown != s.digest(s.apart.parent) || review.On != s.baseDigest()
}

// digest leaves out the ledger, which is no news by itself: it changes with every claim, and with the review.
func (s *Snapshot) digest(tree *gitrepo.Tree, more ...string) string {
	hash := sha256.New()
	for _, name := range slices.Concat(more, spine.EvidencePaths(), []string{s.Spine.Paths.State, s.Spine.Paths.Log}) {
		fmt.Fprintln(hash, tree.ID(name))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func (s *Snapshot) baseDigest() string { return s.digest(s.Tree, spine.LedgerPath) }

// Pull is what became of a review's pull request. With neither it was closed, or never opened.
type Pull struct{ Open, Merged bool }

// Reviewed is what UpdateSpinePull did.
type Reviewed struct {
	spine.BaseReview
	Empty bool // the base has everything
	Held  bool // a person has committed to the branch, so it was left as it is
}

// UpdateSpinePull rebuilds the review's branch on the base's tip, in one push with the ledger's note of it.
// pull is the state of the pull request of the review that was seen.
func (s *Store) UpdateSpinePull(ctx context.Context, seen spine.BaseReview, pull Pull) (done Reviewed, err error) {
	_, err = s.Update(ctx, func(snapshot *Snapshot) (Change, error) {
		review, due := snapshot.SpinePull()
		done = (Reviewed{BaseReview: review})
		if !due || review.Series != seen.Series || review.PullRequest != seen.PullRequest {
			return Change{}, nil // another beat has seen to it, or an earlier attempt
		}
		moves, err := s.rebuild(ctx, snapshot, pull, &done)
		if err != nil {
			return Change{}, retryable{err}
		}
		snapshot.setReview(done.BaseReview)
		return Change{Message: "update the spine's review", Moves: moves}, nil
	})
	return done, err
}

// SpinePullOpened notes the number of a review's pull request.
func (s *Store) SpinePullOpened(ctx context.Context, series, number int) error {
	_, err := s.Update(ctx, func(snapshot *Snapshot) (Change, error) {
		if review, _ := snapshot.SpinePull(); review.Series == series {
			review.PullRequest = number
			snapshot.setReview(review)
		}
		return Change{Message: "note the spine's review"}, nil
	})
	return err
}

func (s *Snapshot) setReview(review spine.BaseReview) {
	if s.apart.next.Review != review {
		s.apart.next.Review = review
		s.Spine.Ledger.Base = s.apart.memory(s)
	}
}

func (s *Store) rebuild(ctx context.Context, snapshot *Snapshot, pull Pull, done *Reviewed) ([]gitrepo.Move, error) {
	shown := snapshot.digest(snapshot.apart.view)
	on := snapshot.baseDigest()
	unopened := done.Commit != "" && done.PullRequest == 0
	news := done.Shown != snapshot.digest(snapshot.apart.parent)
	if unopened && !news && done.On == on {
		return nil, nil
	}
	done.Shown = shown
	done.On = on
	if !news && !unopened && !pull.Open && !pull.Merged {
		return nil, nil
	}
	commit, err := s.reviewCommit(ctx, snapshot)
	done.Empty = commit == ""
	if done.Empty || err != nil {
		if unopened {
			done.Commit = ""
		}
		return nil, err
	}
	tips, err := s.repo.Branches(ctx, reviewBranch+"*")
	if err != nil {
		return nil, err
	}
	return done.advance(commit, tips, pull.Open, unopened), nil
}

// advance puts a commit on the review's branch, or on a new one if that has a person's commit and no open pull request.
func (r *Reviewed) advance(commit string, tips map[string]string, open, unopened bool) []gitrepo.Move {
	theirs := func() bool { return tips[r.Branch] != "" && tips[r.Branch] != r.Commit }
	r.Held = open && theirs()
	if r.Held {
		return nil
	}
	if !open && !unopened {
		r.Series = r.Series + 1
		r.PullRequest = 0
		r.Branch = cmp.Or(r.Branch, reviewBranch)
	}
	for n := 2; theirs(); n++ {
		r.Branch = reviewBranch + "-" + strconv.Itoa(n)
	}
	r.Commit = commit
	return []gitrepo.Move{{Branch: r.Branch, From: tips[r.Branch], To: commit}}
}

// reviewCommit gives the base's tip with the spine brought up to date in one commit, or "" if only the ledger would change.
func (s *Store) reviewCommit(ctx context.Context, snapshot *Snapshot) (string, error) {
	shown := *snapshot.Spine
	shown.Ledger.Base = snapshot.apart.memory(snapshot)
	shown.Ledger.Base.Review = spine.BaseReview{}
	files := shown.CatchUp(snapshot.apart.base, snapshot.Now)
	base := snapshot.Tree.Commit
	for _, name := range shown.Expired(snapshot.Tree, snapshot.Now.AddDate(0, 0, -snapshot.Config.RetentionDays)) {
		if snapshot.apart.view.ID(name) == "" {
			files[name] = nil
		}
	}
	commit, err := s.repo.Copy(ctx, snapshot.apart.view.Commit, base, reviewMessage, spine.IsEvidence)
	if err != nil || commit == base && len(files) == 1 {
		return "", err
	}
	commit, err = s.repo.Tree(ctx, commit).With(files, reviewMessage)
	if err != nil {
		return "", err
	}
	return s.repo.Rebase(ctx, base, commit, base, reviewMessage)
}
