package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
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
	view     View
	dir      string
	private  string // the folder that holds the index
	commit   string
	baseline string          // the tree that counts as unchanged
	ready    time.Time       // files that have not changed since are as they were checked out
	shown    map[string]bool // the blobs of the files that were checked out

	submodules []*submodule
	lfsFiles   map[string]os.FileInfo // those that hold their content in place of a pointer
	usesLFS    bool                   // some attributes in the folder have named it
	gaps       []string
}

// View says what a worktree shows beside the files of its commit.
type View struct {
	// LeaveOut picks the files that are neither in the folder nor, in any version, in its .git.
	LeaveOut func(path string) bool
	// Branch names the base. Its ref under origin/ is where the commit's history leaves it.
	Branch string
	// Base is the base's tip. The addresses of submodules come from there alone, so that no agent
	// chooses what is fetched with the program's credentials. Empty means the commit itself.
	Base        string
	FullHistory bool // with tags
}

// toolLeftovers is what tools leave behind in repositories that forgot to ignore it.
const toolLeftovers = "__pycache__/\n*.pyc\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n*.egg-info/\n.venv/\n" +
	"node_modules/\n.DS_Store\n"

// Checkout fills the empty folder dir. A submodule or an LFS file that cannot be had is no error: see Gaps.
func (r *Repo) Checkout(ctx context.Context, commit, dir string, view View) (*Worktree, error) {
	return r.checkout(ctx, commit, dir, view, "")
}

// checkout adds config to that of the folder's own .git.
func (r *Repo) checkout(ctx context.Context, commit, dir string, view View, config string) (*Worktree, error) {
	private, err := os.MkdirTemp(r.git.dir, "worktree-")
	if err != nil {
		return nil, err
	}
	view.Base = cmp.Or(view.Base, commit)
	excludes := filepath.Join(private, "excludes")
	w := &Worktree{repo: r, view: view, dir: dir, private: private, commit: commit, baseline: commit}
	w.git = git{dir, r.git.env}.with("GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+w.index(),
		// Handing the files to another user changes their owner and ctime, but not them.
		"GIT_CONFIG_PARAMETERS='core.checkStat=minimal' 'core.trustctime=false' "+
			"'core.sparseCheckout=false' 'checkout.workers=0' "+
			"'core.excludesFile="+strings.ReplaceAll(excludes, "'", `'\''`)+"'")
	err = errors.Join(writeFile(excludes, toolLeftovers), w.fill(ctx, ownGit{config: config}))
	if err != nil {
		return nil, fmt.Errorf("check out %s: %w", commit, err)
	}
	w.Ready()
	return w, nil
}

func (w *Worktree) index() string { return filepath.Join(w.private, "index") }

// Gaps says, a sentence each, what the folder lacks or what a commit of it cannot do, and how to mend that.
func (w *Worktree) Gaps() []string { return w.gaps }

func (w *Worktree) fill(ctx context.Context, own ownGit) error {
	found, err := w.list(ctx, &own)
	if err != nil {
		return err
	}
	if err := w.writeFiles(ctx, found); err != nil {
		return err
	}
	index, err := os.ReadFile(w.index())
	if err != nil {
		return err
	}
	if err := os.WriteFile(w.firstIndex(), index, 0o600); err != nil {
		return err
	}
	if w.view.FullHistory {
		if err := w.addFullHistory(ctx, &own); err != nil {
			return err
		}
	}
	own.index = index
	if err := w.addLFS(ctx, found.attributeFiles, &own); err != nil {
		return err
	}
	if err := w.addSubmodules(ctx, found.gitlinks, &own); err != nil {
		return err
	}
	return w.writeOwnGit(own)
}

// contents is what goes into a worktree and its .git.
type contents struct {
	objects []string // commits and trees
	blobs   []string
	hidden  []string // the blobs of files that are left out

	omitted        []string // the names of those files in the commit itself
	attributeFiles []string
	gitlinks       []entry // with whole paths
}

func (c *contents) addObject(mode, id string, leftOut bool) {
	switch {
	case mode == "0"+modeTree:
		c.objects = append(c.objects, id)
	case mode == modeSubmodule:
	case leftOut:
		c.hidden = append(c.hidden, id)
	default:
		c.blobs = append(c.blobs, id)
	}
}

// list finds the objects of the commit and of its recent history.
func (w *Worktree) list(ctx context.Context, own *ownGit) (found contents, err error) {
	listing, err := w.git.run(ctx, "ls-tree", "-r", "-t", "-z", w.commit)
	if err != nil {
		return found, err
	}
	for _, line := range fields(listing) {
		meta, name, _ := strings.Cut(line, "\t")
		parts := strings.Fields(meta)
		file := entry{name: name, mode: parts[0], id: parts[2]}
		leftOut := parts[1] != "tree" && w.view.LeaveOut(name)
		found.addObject(file.mode, file.id, leftOut)
		switch {
		case leftOut:
			found.omitted = append(found.omitted, name)
		case file.mode == modeSubmodule:
			found.gitlinks = append(found.gitlinks, file)
		case path.Base(name) == attributesFile:
			found.attributeFiles = append(found.attributeFiles, name)
		}
	}
	w.shown = setOf(found.blobs)

	base := w.commit
	if w.view.Branch != "" {
		base = w.view.Base
	}
	history, err := w.repo.recentHistory(ctx, w.commit, base)
	if err != nil {
		return found, err
	}
	found.objects = slices.Concat(history.commits, history.trees, found.objects)
	err = w.earlierObjects(ctx, history.commits, &found)
	found.hidden = slices.DeleteFunc(found.hidden, func(blob string) bool { return w.shown[blob] })
	hidden := setOf(found.hidden)
	found.blobs = slices.DeleteFunc(found.blobs, func(blob string) bool { return hidden[blob] })

	own.hidden = found.hidden
	own.shallow = history.edges
	if w.view.Branch != "" {
		own.refs = []string{history.fork + " refs/remotes/origin/" + w.view.Branch}
	}
	return found, err
}

// writeFiles writes the files and, meanwhile, a pack of the objects.
func (w *Worktree) writeFiles(ctx context.Context, found contents) error {
	err := errors.Join(w.repo.prefetch(ctx, found.blobs), os.MkdirAll(w.packDir(), 0o755))
	if err != nil {
		return err
	}
	packed := make(chan error)
	go func() {
		standInID, err := w.repo.store(ctx, []byte(standIn), len(w.commit))
		if err == nil {
			err = w.repo.pack(ctx, slices.Concat(found.objects, found.blobs, []string{standInID}), w.packDir())
		}
		packed <- err
	}()
	steps := [][]string{
		{"read-tree", w.commit},
		{"update-index", "-z", "--skip-worktree", "--stdin"},
		{"checkout-index", "--all", "--index"},
	}
	for _, step := range steps {
		if err == nil {
			_, err = w.git.feed(ctx, []byte(strings.Join(found.omitted, "\x00")), step...)
		}
	}
	return errors.Join(err, <-packed)
}

// store makes a blob, whose id has the given length.
func (r *Repo) store(ctx context.Context, content []byte, hexDigits int) (string, error) {
	id := blobID(content, hexDigits)
	if _, here := r.objects.here.Load(id); here {
		return id, nil
	}
	if _, err := r.git.feed(ctx, content, "hash-object", "-w", "--no-filters", "--stdin"); err != nil {
		return "", err
	}
	r.objects.here.Store(id, true)
	return id, nil
}
