package beat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	originRefs = "refs/remotes/origin/"
	lookUpTime = 20 * time.Second
)

// Audit is a spine of the dotloop or the root layout, opened to be judged as it lies on disk.
type Audit struct {
	audit.Subject
	session *Session
	around  audit.Surroundings
}

// OpenAudit reads the spine in files, which are those of options.Dir. It gives nil if there is none, and starts no process.
func OpenAudit(options Options, files fs.FS) *Audit {
	snapshot := &store.Snapshot{Base: "this branch", Files: files, PolicyFiles: files, Now: time.Now().UTC()}
	snapshot.Config, snapshot.Problems = config.Load(files)
	snapshot.Spine = spine.Read(files, files, snapshot.Config.Spine.Paths, snapshot.Now)
	if layout := snapshot.Spine.Layout; layout != spine.DotLoop && layout != spine.Root || !snapshot.Spine.Found && !snapshot.Config.Found {
		return nil
	}
	snapshot.Problems = append(snapshot.Problems, snapshot.Spine.Problems...)
	a := &Audit{session: newSession(options), around: audit.Surroundings{Environ: options.Environ}}
	rules, err := a.session.rulesOf(snapshot)
	broken, _ := errors.AsType[spine.Problems](err)
	snapshot.Problems = slices.Concat(broken, rules.warnings)
	a.Snapshot = snapshot
	a.Budget = rules.policy
	for _, loop := range rules.loops {
		resolved := audit.Loop{Loop: loop, Rules: instructions.DiffRules(snapshot, loop)}
		resolved.SetUp, resolved.Checks = instructions.Commands(snapshot, loop)
		resolved.CanProve = handoff.Instructions{Loop: loop, Verify: resolved.Checks}.CanProve()
		_, resolved.Fault = instructions.Read(snapshot, loop)
		a.Loops = append(a.Loops, resolved)
	}
	return a
}

// Scrub takes credentials out of problems, which can quote a file or a remote.
func (a *Audit) Scrub(problems spine.Problems) spine.Problems {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = a.session.secrets.Scrub(problems[i].Message)
	}
	return problems
}

// Survey asks git, and GitHub where there is a token, about the spine, and sets Stale. It fetches and writes nothing.
func (a *Audit) Survey(ctx context.Context) audit.Surroundings {
	s := a.session
	// A checkout's own settings can name programs to run: a file monitor, or a transport for missing objects.
	settings := strings.TrimSpace(s.env["GIT_CONFIG_PARAMETERS"] + " 'core.fsmonitor=false'")
	environ := append(slices.Clone(s.Environ), "GIT_CONFIG_PARAMETERS="+settings, "GIT_ALLOW_PROTOCOL=none")
	checkout, err := gitrepo.Discover(ctx, s.Dir, environ)
	switch {
	case errors.Is(err, gitrepo.ErrNoRepository):
		a.around.NoGit = "a beat needs git, and finds no repository here; install git, run git init and commit your files"
	case err != nil:
		a.around.NoGit = fmt.Sprintf("git cannot read this checkout: %v; mend that first", err)
	case checkout.Root != s.Dir:
		a.around.NoGit = fmt.Sprintf("a beat looks for the spine at the root of its repository, %s; move it there, or give it a repository of its own", checkout.Root)
	default:
		repo := checkout.Repo()
		defer repo.Close()
		at := func(ref string) *gitrepo.Tree {
			if commit, _, err := checkout.Resolve(ctx, ref); err == nil {
				return repo.Tree(ctx, commit)
			}
			return nil
		}
		a.askGitHub(ctx, checkout.Origin)
		a.askGit(ctx, checkout, at)
		a.compareState(ctx, checkout, at)
	}
	return a.around
}

// trees gives the files at a ref of the checkout, or nil if it has no such ref.
type trees func(ref string) *gitrepo.Tree

func (a *Audit) askGit(ctx context.Context, checkout *gitrepo.Checkout, at trees) {
	absentFrom := func(tree *gitrepo.Tree) []string {
		return slices.DeleteFunc(a.Needed(), func(name string) bool { return tree != nil && tree.ID(name) != "" })
	}
	a.around.Ignored, _ = checkout.Ignored(ctx, a.Needed())
	a.around.Uncommitted = absentFrom(at("HEAD"))
	if base := cmp.Or(at(originRefs+cmp.Or(a.Config.Base, "HEAD")), at(originRefs+checkout.Branch)); base != nil {
		a.around.Unpushed = absentFrom(base)
	}
}

func (a *Audit) askGitHub(ctx context.Context, origin gitrepo.Remote) {
	s := a.session
	if origin.URL == "" {
		return
	}
	if err := cmp.Or(s.findGitHub(ctx, &origin), s.cannotWork); err != nil {
		a.around.NoToken = err.Error()
	} else if s.forge != nil {
		ctx, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		a.around.GitHub = &audit.GitHub{}
		a.around.GitHub.Err = a.lookUp(ctx, a.around.GitHub)
	}
}

func (a *Audit) lookUp(ctx context.Context, found *audit.GitHub) error {
	client := a.session.forge.Client
	repository, err := client.Repository(ctx)
	if err != nil {
		return err
	}
	found.Base.Name, found.State.Name = cmp.Or(a.Config.Base, repository.DefaultBranch), a.stateBranch()
	found.Work.Name = config.WorkBranchPrefix + spine.Slug(a.Loops[0].Name) + "/ITEM"
	for _, branch := range []*audit.Branch{&found.State, &found.Base, &found.Work} {
		branch.Branch, err = client.Branch(ctx, branch.Name)
		if err != nil {
			return err
		}
	}
	found.Settings, err = client.WorkflowSettings(ctx)
	return err
}

// stateBranch is where state is if it is not on the base.
func (a *Audit) stateBranch() string {
	if named := a.Config.Spine.Branch; named != "auto" {
		return named
	}
	return config.AutoStateBranch
}

// compareState sets Stale if the state branch has another ledger than the disk, or a tip that has not been fetched.
func (a *Audit) compareState(ctx context.Context, checkout *gitrepo.Checkout, at trees) {
	name := a.stateBranch()
	ledger := spine.LedgerPath
	tip := at(originRefs + name)
	unfetched := false
	if github := a.around.GitHub; github != nil && github.State.Commit != "" {
		tip = at(github.State.Commit)
		unfetched = tip == nil
	}
	if !unfetched && (tip == nil || checkout.Has(ctx, tip.Commit)) {
		return
	}
	onDisk, _ := fs.ReadFile(a.Files, ledger)
	if !unfetched && (tip.ID(ledger) == "" || tip.ID(ledger) == tip.IDOf(bytes.ReplaceAll(onDisk, []byte("\r\n"), []byte("\n")))) {
		return
	}
	a.Stale = &spine.Problem{Severity: spine.Warning, Code: "stale_state", Message: fmt.Sprintf(
		"state lives on the branch %s, and the records on disk are stale; to judge the current ones, run: git fetch origin %[1]s && git worktree add --detach ../state FETCH_HEAD, and name ../state as the target", name)}
}
