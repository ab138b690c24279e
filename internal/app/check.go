package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
)

// CheckRefs checks one commit of a checkout against another, and changes nothing there.
func CheckRefs(ctx context.Context, options Options, baseRef, headRef string) (render.Check, error) {
	checkout, err := gitrepo.Discover(ctx, options.Dir, options.Environ)
	if err != nil {
		err = fmt.Errorf("check compares commits: %w; run it in a git checkout, or name one with -C", err)
		return render.Check{}, fault.Usage(err)
	}
	base, _, baseErr := checkout.Resolve(ctx, baseRef)
	head, branch, headErr := checkout.Resolve(ctx, headRef)
	if err := errors.Join(baseErr, headErr); err != nil {
		return render.Check{}, fault.Usage(err)
	}
	repo := checkout.Repo()
	defer repo.Close()
	comparison, err := repo.Compare(ctx, base, head)
	if err != nil {
		return render.Check{}, fault.Usage(err)
	}
	s := newSession(options)
	defer s.Close()
	record := func() fs.FS {
		if checkout.Origin.URL == "" {
			return nil
		}
		if snapshot, err := s.readOrigin(ctx, checkout.Origin); err == nil {
			return snapshot.StateBranchFiles()
		}
		settings, _ := config.Load(repo.Tree(ctx, base))
		if fetched := (localRefs{checkout, repo}).tree(ctx, originRefs+stateBranchOf(settings)); fetched != nil {
			return fetched
		}
		return nil
	}
	return s.judge(ctx, repo, judged{base, head, branch, comparison, record})
}

// Proposal is a pull request, or an entry of a merge queue, as its event describes it.
type Proposal struct {
	Base   string // the branch
	Parent string // the commit that a queue's entry is built on, which may be ahead of the base
	Head   string // the commit
	Branch string // of the head; empty in a queue
	Number int    // 0 in a queue
}

// CheckProposal checks a change to the repository that a workflow runs in, and tells GitHub.
// What GitHub would not take is in refused, and leaves the verdict as it is.
func CheckProposal(ctx context.Context, options Options, p Proposal) (check render.Check, refused []error, err error) {
	s := newSession(options)
	defer s.Close()
	repo, tip, err := s.cloneBase(ctx, p.Base)
	if err != nil {
		return check, nil, err
	}
	defer repo.Close()
	check, err = s.checkFetched(ctx, repo, tip, p)
	if err != nil || s.DryRun {
		return check, nil, err
	}
	return check, s.forge.PublishCheck(ctx, check, p.Number, s.runAddress()), nil
}

func (s *Session) cloneBase(ctx context.Context, branch string) (repo *gitrepo.Repo, tip string, err error) {
	remote, err := s.hostedRemote(ctx)
	err = errors.Join(err, s.makeScratch())
	if err != nil {
		return nil, "", err
	}
	repo, _, tip, err = gitrepo.Clone(ctx, filepath.Join(s.scratch, "git"), remote, branch, s.Environ)
	return repo, tip, err
}

func (s *Session) runAddress() string {
	if s.env["GITHUB_RUN_ID"] == "" {
		return ""
	}
	return s.repositoryAddress() + "/actions/runs/" + s.env["GITHUB_RUN_ID"]
}

func (s *Session) checkFetched(ctx context.Context, repo *gitrepo.Repo, tip string, p Proposal) (render.Check, error) {
	if p.Parent == "" {
		p.Parent = tip
	}
	comparison, err := repo.FetchAndCompare(ctx, p.Parent, p.Head)
	if err != nil {
		return render.Check{}, err
	}
	for _, commit := range []string{tip, comparison.MergeBase, p.Head} {
		if err := store.Prefetch(repo.Tree(ctx, commit), time.Now()); err != nil {
			return render.Check{}, fmt.Errorf("fetch the spine: %w", err)
		}
	}
	record := func() fs.FS {
		settings, _ := config.Load(repo.Tree(ctx, tip))
		name := stateBranchOf(settings)
		if name == p.Base {
			return nil
		}
		commit, err := repo.Fetch(ctx, name, "")
		if err != nil {
			return nil // most often there is no such branch; without it the check is only stricter
		}
		return repo.Tree(ctx, commit)
	}
	return s.judge(ctx, repo, judged{tip, p.Head, p.Branch, comparison, record})
}

// judged is a change to be checked: the commit head, of a branch, against the policy at the commit base.
type judged struct {
	base, head, branch string
	gitrepo.Comparison
	record func() fs.FS
}

func (s *Session) judge(ctx context.Context, repo *gitrepo.Repo, change judged) (render.Check, error) {
	verdict, err := audit.Check(audit.Pull{
		Base:          repo.Tree(ctx, change.base),
		Before:        repo.Tree(ctx, change.MergeBase),
		After:         repo.Tree(ctx, change.head),
		Changes:       change.Changes,
		Branch:        change.branch,
		HasLoopCommit: len(change.Items) > 0,
		Record:        change.record,
		Now:           time.Now().UTC(),
		Rules: func(snapshot *store.Snapshot, loop config.Loop) (diffrule.Rules, error) {
			told, err := instructions.Read(snapshot, loop)
			return told.Rules, err
		},
	})
	for i, problem := range verdict.Problems {
		verdict.Problems[i].Message = s.secrets.Scrub(problem.Message)
	}
	for i, difference := range verdict.Differences {
		verdict.Differences[i].Text = s.secrets.Scrub(difference.Text)
	}
	return render.Check{Head: change.head, MergeBase: change.MergeBase, Verdict: verdict}, err
}
