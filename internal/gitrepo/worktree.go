package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Worktree is a commit's files in a folder, with a .git of its own that shares no
// objects, config, hooks or refs with the Repo. The program never reads that .git:
// it records the folder through an index that it keeps to itself.
type Worktree struct {
	repo     *Repo
	git      git
	dir      string
	private  string // the folder that holds the index
	commit   string
	baseline string // the tree that counts as unchanged
	leaveOut func(path string) bool
	ready    time.Time // files that have not changed since are as they were checked out
}

// toolLeftovers is what tools leave behind in repositories that forgot to ignore it.
const toolLeftovers = "__pycache__/\n*.pyc\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n*.egg-info/\n.venv/\n" +
	"node_modules/\n.DS_Store\n"

// Checkout fills the empty folder dir. Files that leaveOut picks are neither in it nor in its .git.
func (r *Repo) Checkout(ctx context.Context, commit, dir string, leaveOut func(path string) bool) (*Worktree, error) {
	private, err := os.MkdirTemp(r.git.dir, "worktree-")
	if err != nil {
		return nil, err
	}
	index := filepath.Join(private, "index")
	excludes := filepath.Join(private, "excludes")
	w := &Worktree{repo: r, dir: dir, private: private, commit: commit, baseline: commit, leaveOut: leaveOut}
	w.git = git{dir, r.git.env}.with("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index,
		// Handing the files to another user changes their owner and ctime, but not them.
		"GIT_CONFIG_PARAMETERS='core.checkStat=minimal' 'core.trustctime=false' "+
			"'core.sparseCheckout=false' 'checkout.workers=0' "+
			"'core.excludesFile="+strings.ReplaceAll(excludes, "'", `'\''`)+"'")
	err = w.fill(ctx)
	if err == nil {
		err = errors.Join(writeFile(excludes, toolLeftovers), w.initOwnGit(index))
	}
	if err != nil {
		return nil, fmt.Errorf("check out %s: %w", commit, err)
	}
	return w, nil
}

// fill writes the files and, meanwhile, a pack of the objects behind them.
func (w *Worktree) fill(ctx context.Context) error {
	listing, err := w.git.run(ctx, "ls-tree", "-r", "-t", "-z", w.commit)
	if err != nil {
		return err
	}
	var objects, blobs, omitted []string
	for _, line := range fields(listing) {
		meta, name, _ := strings.Cut(line, "\t")
		switch parts := strings.Fields(meta); {
		case parts[1] == "tree":
			objects = append(objects, parts[2])
		case w.leaveOut(name):
			omitted = append(omitted, name)
		case parts[1] == "blob":
			blobs = append(blobs, parts[2])
		}
	}
	root, err := w.git.run(ctx, "rev-parse", w.commit+"^{tree}")
	packs := filepath.Join(w.dir, ".git", "objects", "pack")
	err = errors.Join(err, w.repo.prefetch(ctx, blobs), os.MkdirAll(packs, 0o755))
	if err != nil {
		return err
	}
	packed := make(chan error)
	go func() {
		list := strings.Join(slices.Concat([]string{w.commit, root}, objects, blobs), "\n") + "\n"
		prefix := filepath.Join(packs, "pack")
		_, err := w.repo.git.feed(ctx, []byte(list), "pack-objects", "--quiet", "--window=0", prefix)
		packed <- err
	}()
	steps := [][]string{
		{"read-tree", w.commit},
		{"update-index", "-z", "--skip-worktree", "--stdin"},
		{"checkout-index", "--all", "--index"},
	}
	for _, step := range steps {
		if err == nil {
			_, err = w.git.feed(ctx, []byte(strings.Join(omitted, "\x00")), step...)
		}
	}
	w.Ready()
	return errors.Join(err, <-packed)
}

// initOwnGit gives the folder a one-commit repository, so that git status and git diff work there.
func (w *Worktree) initOwnGit(index string) error {
	config := "[core]\ncheckStat = minimal\ntrustctime = false\n[user]\nname = agent\nemail = agent@loopbeat.invalid\n"
	// Only in a partial clone will git commit while the files that were left out have no blobs.
	config += "[remote \"left-out\"]\npromisor = true\n"
	if len(w.commit) == 64 {
		config += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	indexed, err := os.ReadFile(index)
	err = errors.Join(err, os.WriteFile(w.firstIndex(), indexed, 0o600))
	own := filepath.Join(w.dir, ".git")
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/work\n", "refs/heads/work": w.commit + "\n", "shallow": w.commit + "\n",
		"config": config, "index": string(indexed), "info/exclude": toolLeftovers,
	} {
		err = errors.Join(err, writeFile(filepath.Join(own, name), content))
	}
	return err
}

// Baseline makes the folder as it now stands count as unchanged, so that what setup wrote is not taken for work.
func (w *Worktree) Baseline(ctx context.Context) (err error) {
	w.baseline, err = w.snapshot(ctx)
	return err
}

// Commit records what changed in the folder, ignored files aside, on top of the commit that
// was checked out. Where nothing changed it gives that commit.
func (w *Worktree) Commit(ctx context.Context, message string) (string, error) {
	tree, err := w.snapshot(ctx)
	if err != nil {
		return "", err
	}
	deltas, err := w.repo.rawDiff(ctx, w.baseline, tree)
	if err != nil {
		return "", err
	}
	return w.repo.apply(ctx, w.commit, message, deltas)
}

func (w *Worktree) snapshot(ctx context.Context) (string, error) {
	nested, present, rewritten, err := w.scanIndex(ctx)
	err = errors.Join(err, w.suspect(ctx, rewritten))
	// git add would run git status in a nested repository, under that repository's own config.
	add := []string{"add", "--all", "--", "."}
	for _, name := range nested {
		add = append(add, ":(exclude,literal)"+name)
	}
	if err == nil && len(present) > 0 {
		_, err = w.git.run(ctx, append([]string{"update-index", "--no-skip-worktree", "--"}, present...)...)
	}
	if err == nil {
		err = w.add(ctx, add)
	}
	if err == nil && len(nested) > 0 {
		_, err = w.git.run(ctx, append([]string{"update-index", "--"}, nested...)...)
	}
	if err != nil {
		return "", fmt.Errorf("record the work: %w", err)
	}
	return w.onIndex(ctx, "", "write-tree", "--missing-ok")
}

// scanIndex finds the submodules that have a repository in them, the files that were left out but are there now,
// and the index entries of files that have been written or replaced.
func (w *Worktree) scanIndex(ctx context.Context) (nested, present, rewritten []string, err error) {
	listing, err := w.git.run(ctx, "ls-files", "-z", "-t", "--stage")
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(w.dir, name))
		return err == nil
	}
	for _, line := range fields(listing) {
		meta, name, _ := strings.Cut(line, "\t")
		switch {
		case strings.HasPrefix(meta, "S ") && exists(name):
			present = append(present, name)
		case strings.HasPrefix(meta[2:], modeSubmodule) && exists(name+"/.git"):
			nested = append(nested, name)
		case !strings.HasPrefix(meta[2:], modeSubmodule) && w.mayHaveChanged(name):
			rewritten = append(rewritten, line[2:])
		}
	}
	return nested, present, rewritten, err
}
