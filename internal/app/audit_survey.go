package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	originRefs = "refs/remotes/origin/"
	lookUpTime = 20 * time.Second
)

// Survey asks git, and GitHub where there is a token, about the spine. It fetches and writes nothing.
func (a *Audit) Survey(ctx context.Context) audit.Surroundings {
	s := a.session
	checkout, err := gitrepo.Discover(ctx, s.Dir, s.inertEnviron("none"))
	switch {
	case errors.Is(err, gitrepo.ErrNoRepository):
		a.around.NoGit = "a beat needs git, and finds no repository here; " +
			"install git, run git init and commit your files"
	case err != nil:
		a.around.NoGit = fmt.Sprintf("git cannot read this checkout: %v; mend that first", err)
	case checkout.Root != s.Dir:
		a.around.NoGit = fmt.Sprintf("a beat looks for the spine at the root of its repository, %s; "+
			"move it there, or give it a repository of its own", checkout.Root)
	default:
		refs := localRefs{checkout: checkout, repo: checkout.Repo()}
		defer refs.repo.Close()
		a.askGitHub(ctx, checkout.Origin)
		a.askGit(ctx, refs)
	}
	return a.around
}

// localRefs reads the refs that a checkout has already.
type localRefs struct {
	checkout *gitrepo.Checkout
	repo     *gitrepo.Repo
}

// tree gives the files at a ref, or nil if the checkout has no such ref.
func (r localRefs) tree(ctx context.Context, ref string) *gitrepo.Tree {
	commit, _, err := r.checkout.Resolve(ctx, ref)
	if err != nil {
		return nil
	}
	return r.repo.Tree(ctx, commit)
}

func (a *Audit) askGit(ctx context.Context, refs localRefs) {
	needed := slices.DeleteFunc(a.Needed(), func(name string) bool {
		return a.record.Holds(name) && (name == spine.LedgerPath || name == a.Spine.Paths.Log)
	})
	absentFrom := func(tree *gitrepo.Tree) []string {
		return slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return tree != nil && tree.ID(name) != "" })
	}
	a.around.Ignored, _ = refs.checkout.Ignored(ctx, needed)
	a.around.Uncommitted = absentFrom(refs.tree(ctx, "HEAD"))
	base := refs.tree(ctx, originRefs+cmp.Or(a.Config.Base, "HEAD"))
	if base == nil {
		base = refs.tree(ctx, originRefs+refs.checkout.Branch)
	}
	if base != nil {
		a.around.Unpushed = absentFrom(base)
	}
}

func (a *Audit) askGitHub(ctx context.Context, origin gitrepo.Remote) {
	s := a.session
	if origin.URL == "" {
		return
	}
	_, err := s.findGitHub(ctx, origin)
	if err := cmp.Or(err, s.cannotWork); err != nil {
		a.around.NoToken = err.Error()
		return
	}
	if s.forge == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTime)
	defer cancel()
	a.around.GitHub = &audit.GitHub{}
	a.around.GitHub.Err = a.lookUp(ctx, a.around.GitHub)
}

func (a *Audit) lookUp(ctx context.Context, found *audit.GitHub) error {
	client := a.session.forge.Client
	repository, err := client.Repository(ctx)
	if err != nil {
		return err
	}
	found.Base.Name = cmp.Or(a.Config.Base, repository.DefaultBranch)
	found.Work.Name = a.Loops[0].PullRequests.Branch.Name(spine.Key{Loop: a.Loops[0].Name, ID: "ITEM"})
	found.State.Name = stateBranchOf(a.Config)
	for _, branch := range []*audit.Branch{&found.State, &found.Base, &found.Work} {
		branch.Branch, err = client.Branch(ctx, branch.Name)
		if err != nil {
			return err
		}
	}
	if found.Base.Protected && !slices.Contains(found.Base.Rules, "required_signatures") {
		found.ClassicSignatures, err = client.RequiresSignatures(ctx, found.Base.Name)
		if err != nil {
			return err
		}
	}
	found.Settings, err = client.WorkflowSettings(ctx)
	if err != nil {
		return err
	}
	workflows, copies := a.WorkflowsAndCopies()
	found.Setup, err = client.Setup(ctx, workflows, copies)
	return err
}
