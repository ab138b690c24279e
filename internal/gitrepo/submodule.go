package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const modulesFile = ".gitmodules"

// submodule is a folder of a worktree that belongs to another repository.
type submodule struct {
	parent   *Worktree
	path     string
	declared bool     // .gitmodules names it
	sources  []Remote // where it can be fetched, in order of preference
	commit   string   // the one that the parent's index has

	tree  *Worktree         // nil if it is not checked out
	files map[string]string // in that case: the size and time of each file that counts as unchanged
}

// modules is what a .gitmodules says.
type modules struct {
	names   map[string]string // by path
	urls    map[string]string // by name
	skipped map[string]bool   // by name: those with update = none
}

// readModules takes a file that cannot be read for an empty one. The arguments tell git config where it is.
func readModules(ctx context.Context, g git, source ...string) modules {
	m := modules{names: map[string]string{}, urls: map[string]string{}, skipped: map[string]bool{}}
	listing, _ := g.run(ctx, append([]string{"config", "-z", "--no-includes", "--list"}, source...)...)
	for _, pair := range fields(listing) {
		key, value, _ := strings.Cut(pair, "\n")
		field := path.Ext(key)
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), field)
		switch field {
		case ".path":
			m.names[path.Clean(value)] = name
		case ".url":
			m.urls[name] = value
		case ".update":
			m.skipped[name] = value == "none"
		}
	}
	return m
}

// declaredOnDisk gives the names of the submodules, by path, as the folder's .gitmodules now has them.
func (w *Worktree) declaredOnDisk(ctx context.Context) map[string]string {
	file := filepath.Join(w.dir, modulesFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return readModules(ctx, w.repo.git, "--file", file).names
}

func (w *Worktree) wasDeclared(name string) bool {
	return slices.ContainsFunc(w.submodules, func(s *submodule) bool { return s.path == name && s.declared })
}

// addSubmodules checks out the submodules that the base declares, and notes a gap for each that it cannot.
func (w *Worktree) addSubmodules(ctx context.Context, gitlinks []entry, own *ownGit) error {
	if len(gitlinks) == 0 {
		return nil
	}
	here := w.declaredOnDisk(ctx)
	onBase := readModules(ctx, w.repo.git, "--blob", w.view.Base+":"+modulesFile)
	for _, link := range gitlinks {
		name := here[link.name]
		sub := &submodule{parent: w, path: link.name, declared: name != "", commit: link.id}
		w.submodules = append(w.submodules, sub)
		address := onBase.urls[name]
		if !sub.declared || onBase.skipped[name] {
			continue
		}
		if address == "" {
			const gap = "The submodule %s is empty, since the base's .gitmodules gives no address for it."
			w.gaps = append(w.gaps, fmt.Sprintf(gap, sub.path))
			continue
		}
		basePath := onBase.pathOf(name)
		upstream := w.repo.remote.forSubmodule(address, w.repo.upstreamURL(ctx))
		sub.sources = append(w.repo.remote.checkedOutAt(basePath), upstream)
		shownURL := userInfo().ReplaceAllString(upstream.URL, "://")
		if !strings.HasPrefix(upstream.URL, "http") {
			shownURL = upstream.URL // the user of an SSH address is no credential
		}
		err := sub.checkOut(ctx, w.repo.Tree(ctx, w.view.Base).ID(basePath), shownURL)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			const gap = "The submodule %s is empty, since it could not be fetched from %s (%v). " +
				"Use a token that may read it (a job's own token reads only its repository), " +
				"or set update = none for it in .gitmodules."
			w.gaps = append(w.gaps, fmt.Sprintf(gap, sub.path, shownURL, err))
			continue
		}
		own.config += configSection("submodule", name, "url", shownURL)
		for _, gap := range sub.tree.gaps {
			w.gaps = append(w.gaps, "In "+sub.path+": "+gap)
		}
	}
	return nil
}

func (m modules) pathOf(name string) string {
	for _, folder := range slices.Sorted(maps.Keys(m.names)) {
		if m.names[folder] == name {
			return folder
		}
	}
	return ""
}

// checkOut is given the commit at which the base has the submodule, since that declares the submodules inside it.
func (s *submodule) checkOut(ctx context.Context, onBase, shownURL string) error {
	if onBase == "" || !isFolder(s.parent.dir, s.path) {
		return errors.New("the base has no submodule there")
	}
	repo, err := s.fetch(ctx, onBase, s.commit)
	if err != nil {
		return err
	}
	config := configSection("remote", "origin", "url", shownURL) + "fetch = +refs/heads/*:refs/remotes/origin/*\n"
	view := View{LeaveOut: s.parent.view.LeaveOut, Base: onBase}
	s.tree, err = repo.checkout(ctx, s.commit, filepath.Join(s.parent.dir, s.path), view, config)
	return err
}

// fetched is the repositories of submodules, which all worktrees share.
type fetched struct {
	mu    sync.Mutex
	repos map[string]*Repo // by address
}

// fetch gives a repository that holds the commits, from the first source that has them.
func (s *submodule) fetch(ctx context.Context, commits ...string) (repo *Repo, err error) {
	err = errors.New("it has no address")
	for _, source := range s.sources {
		repo, err = s.parent.repo.fetchSubmodule(ctx, source, commits)
		if err == nil {
			break
		}
	}
	return repo, err
}

func (r *Repo) fetchSubmodule(ctx context.Context, source Remote, commits []string) (repo *Repo, err error) {
	r.submodules.mu.Lock()
	defer r.submodules.mu.Unlock()
	repo = r.submodules.repos[source.URL]
	if repo == nil {
		repo, err = r.newSide(ctx, source, commits[0])
		if err != nil {
			return nil, err
		}
		if r.submodules.repos == nil {
			r.submodules.repos = map[string]*Repo{}
		}
		r.submodules.repos[source.URL] = repo
	}
	for _, commit := range commits {
		if _, here := repo.objects.here.Load(commit); here {
			continue
		}
		if err := repo.fetchWhole(ctx, "--depth=1", "origin", commit+":refs/fetched/"+commit); err != nil {
			return nil, err
		}
		repo.objects.here.Store(commit, true)
	}
	return repo, nil
}
