package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Remote is a repository to fetch from and push to.
type Remote struct {
	URL      string
	Settings []Setting // credentials and the like; never written to disk
	Author   string    // "Name <address>" for commits; empty is loopbeat's own
	// InPlace marks the user's own repository: a push may move its checked-out branch, and runs no hooks.
	InPlace bool

	isNamedByRepository bool // and not by the user, so git allows it fewer protocols
}

// Repo is a private copy of a remote. Its methods may be called concurrently.
type Repo struct {
	git     git
	author  string
	objects objects
	dirs    sync.Map   // tree id to []entry
	network sync.Mutex // fetches contend for git's lock on the shallow file

	remote   Remote
	environ  []string
	hasBlobs bool     // it is a side repository, so no blob needs a fetch
	sides    sync.Map // folder to *Repo

	history    fullHistory
	submodules fetched
	lfs        lfsStore
}

// Clone makes dir a copy of one branch's tip, without blobs. An empty branch means the default one.
// It gives the branch's name and commit.
func Clone(
	ctx context.Context, dir string, remote Remote, branch string, environ []string,
) (repo *Repo, name, commit string, err error) {
	g := newGit("", environ, slices.Concat(remote.Settings, privateSettings()))
	args := []string{"clone", "--quiet", "--bare", "--no-local", "--template=", "--origin=origin"}
	args = append(args, "--depth=1", "--filter=blob:none", "--no-tags")
	if branch != "" {
		args = append(args, "--branch="+branch)
	}
	if _, err := g.run(ctx, append(append(args, remote.localServer()...), "--", remote.URL, dir)...); err != nil {
		return nil, "", "", fmt.Errorf("fetch the repository: %w%s", err, remedy(err))
	}
	g.dir = dir
	repo = &Repo{git: g.with("GIT_DIR=" + dir), author: remote.Author, remote: remote, environ: environ}
	repo.objects.git = repo.git
	if err := errors.Join(os.Chmod(dir, 0o700), repo.disableFilters()); err != nil {
		return nil, "", "", err
	}
	head, err := repo.git.run(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	commit, ref, _ := strings.Cut(head, "\n")
	if err != nil || !strings.HasPrefix(ref, heads) {
		return nil, "", "", ErrEmpty
	}
	return repo, strings.TrimPrefix(ref, heads), commit, nil
}

// disableFilters keeps people's filters from running on files on their way in or out.
func (r *Repo) disableFilters() error {
	return writeFile(filepath.Join(r.git.dir, "info", "attributes"), "* -filter\n")
}

// ErrEmpty means that there is nothing to clone yet.
var ErrEmpty = errors.New("the repository's default branch has no commits; commit and push something first")

const heads = "refs/heads/"

// privateSettings keep people's global configuration from changing what is committed or pushed.
func privateSettings() []Setting {
	return []Setting{
		{"core.hooksPath", os.DevNull}, {"core.fsmonitor", "false"},
		{"core.autocrlf", "false"}, {"core.safecrlf", "false"},
		{"core.attributesFile", os.DevNull}, {"core.splitIndex", "false"}, {"core.untrackedCache", "false"},
		{"core.fsync", "none"}, {"gc.auto", "0"}, {"maintenance.auto", "false"}, {"fastimport.unpackLimit", "0"},
		{"fetch.recurseSubmodules", "no"}, {"fetch.writeCommitGraph", "false"}, {"protocol.version", "2"},
		{"push.gpgSign", "false"}, {"push.followTags", "false"}, {"push.recurseSubmodules", "no"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"},
	}
}

// localServer gives the options that make a repository on this machine serve partial fetches.
func (r Remote) localServer() []string {
	if !filepath.IsAbs(r.URL) && !strings.HasPrefix(r.URL, "file://") {
		return nil
	}
	const upload = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
	args := []string{"--upload-pack=" + upload, "--config=remote.origin.uploadpack=" + upload}
	if r.InPlace {
		args = append(args, "--config=remote.origin.receivepack=git -c receive.denyCurrentBranch=ignore "+
			"-c receive.autogc=false -c core.hooksPath="+os.DevNull+" receive-pack")
	}
	return args
}

// Close ends the repo's helper processes. The caller removes the folder.
func (r *Repo) Close() {
	r.objects.close()
	for _, side := range r.sides.Range {
		side.(*Repo).Close()
	}
}

// Fetch gives a branch's tip on the remote. If known is its last tip, the history between the two
// comes too, so that a later push need not send again what the remote has. The refs that match
// the globs are brought up to date in the same round trip.
func (r *Repo) Fetch(ctx context.Context, branch, known string, globs ...string) (string, error) {
	args := slices.Concat([]string{"--prune", "origin"}, refspecs([]string{branch}), refspecs(globs))
	if known == "" {
		args = append([]string{"--depth=1"}, args...)
	}
	if err := r.fetch(ctx, nil, args...); err != nil {
		return "", fmt.Errorf("fetch %s: %w%s", branch, err, remedy(err))
	}
	return r.git.run(ctx, "rev-parse", "--verify", heads+branch)
}

func refspecs(names []string) (specs []string) {
	for _, name := range names {
		specs = append(specs, "+"+fullName(name)+":"+fullName(name))
	}
	return specs
}

// Fetched gives the tips of the refs that are here, named as in a Move.
func (r *Repo) Fetched(ctx context.Context) (map[string]string, error) {
	listing, err := r.git.run(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)")
	return tipsIn(listing), err
}

// FetchCommits brings commits and their parents.
func (r *Repo) FetchCommits(ctx context.Context, commits ...string) error {
	return r.fetch(ctx, commits, "--depth=2", "origin", "--stdin")
}

// Contains reports whether commit is in the recent history of tip.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if err := r.fetch(ctx, []string{tip}, "--depth=1000", "origin", "--stdin"); err != nil {
		return false, err
	}
	history, err := r.git.run(ctx, "rev-list", tip)
	return strings.Contains(history, commit), err
}

func (r *Repo) fetch(ctx context.Context, objects []string, args ...string) error {
	r.network.Lock()
	defer r.network.Unlock()
	args = append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none"}, args...)
	_, err := r.git.feed(ctx, []byte(strings.Join(objects, "\n")), args...)
	return err
}

// Branches asks the remote for the tips of the branches that match a glob. They are named as in a Move.
// A glob under refs/ is dear: the remote then sends all its refs, among them one for each pull request.
func (r *Repo) Branches(ctx context.Context, glob string) (map[string]string, error) {
	args := []string{"ls-remote", "--heads", "origin", fullName(glob)}
	if !strings.HasPrefix(fullName(glob), heads) {
		args = []string{"ls-remote", "origin", glob}
	}
	listing, err := r.git.run(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("list branches: %w%s", err, remedy(err))
	}
	return tipsIn(listing), nil
}

func tipsIn(listing string) map[string]string {
	tips := map[string]string{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		tips[strings.TrimPrefix(ref, heads)] = commit
	}
	return tips
}

func writeFile(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o644)
}
