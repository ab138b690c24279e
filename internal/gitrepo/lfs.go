package gitrepo

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// pointer is what git holds in place of an LFS file.
type pointer struct {
	oid  string // the SHA-256 of the content
	size int64
}

const largestPointer = 1024

var pointerText = lazy.Regexp(`^version https://git-lfs\.github\.com/spec/v1\r?\n` +
	`oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,18})\s*$`)

func parsePointer(content []byte) (pointer, bool) {
	found := pointerText().FindSubmatch(content)
	if found == nil {
		return pointer{}, false
	}
	size, _ := strconv.ParseInt(string(found[2]), 10, 64)
	return pointer{oid: string(found[1]), size: size}, true
}

func (p pointer) text() []byte {
	return fmt.Appendf(nil, "version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.oid, p.size)
}

// in gives the object's place in a git folder.
func (p pointer) in(gitDir string) string {
	return filepath.Join(gitDir, "lfs", "objects", p.oid[:2], p.oid[2:4], p.oid)
}

// lfsStore holds a Repo's LFS objects. git-lfs only moves them to and from the server. It runs in a side
// repository that has the base's .lfsconfig, and never in a worktree, where an agent could name another server.
type lfsStore struct {
	mu       sync.Mutex
	side     *Repo
	config   []byte
	answered bool // the server has shown that it speaks LFS

	newObjects sync.Map // the blob of a pointer, to the pointer, for objects that were made here
}

const lfsConfigFile = ".lfsconfig"

// openLFS readies the store. base is a commit that only people have written.
func (r *Repo) openLFS(ctx context.Context, base string) (*lfsStore, error) {
	s := &r.lfs
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.side != nil {
		return s, nil
	}
	var err error
	if id := r.Tree(ctx, base).ID(lfsConfigFile); id != "" {
		s.config, err = r.Blob(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	remote := r.remote
	remote.Settings = append(withoutClearedHeaders(remote.Settings),
		Setting{"lfs.storage", "lfs"}, Setting{"lfs.locksverify", "false"}, Setting{"lfs.allowincompletepush", "false"})
	side, err := r.newSide(ctx, remote, base)
	if err != nil {
		return nil, err
	}
	s.side = side
	return s, s.show(ctx, nil)
}

// withoutClearedHeaders applies git's rule that an empty header clears the earlier ones, which git-lfs does not know.
func withoutClearedHeaders(settings []Setting) (kept []Setting) {
	for _, setting := range settings {
		if isHeader(setting) && setting.Value == "" {
			isCleared := func(earlier Setting) bool { return strings.EqualFold(earlier.Key, setting.Key) }
			kept = slices.DeleteFunc(kept, isCleared)
		} else {
			kept = append(kept, setting)
		}
	}
	return kept
}

// show makes the side repository's HEAD a commit of the pointers and the config, which is where git-lfs looks for both.
func (s *lfsStore) show(ctx context.Context, pointers map[string]pointer) error {
	files := map[string][]byte{lfsConfigFile: s.config}
	for name, p := range pointers {
		files[name] = p.text()
	}
	var script strings.Builder
	script.WriteString("commit refs/heads/lfs\ncommitter loopbeat <noreply@loopbeat.invalid> 0 +0000\ndata 0\n")
	for name, content := range files {
		fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", modeFile, quoted(name), len(content), content)
	}
	if _, err := s.side.git.feed(ctx, []byte(script.String()), "fast-import", "--quiet", "--force"); err != nil {
		return err
	}
	return writeFile(filepath.Join(s.side.git.dir, "HEAD"), "ref: refs/heads/lfs\n")
}

func (s *lfsStore) path(p pointer) string { return p.in(s.side.git.dir) }

func (s *lfsStore) has(p pointer) bool {
	info, err := os.Stat(s.path(p))
	return err == nil && info.Size() == p.size
}

var errNoLFS = errors.New("git-lfs is not on PATH; install it")

// download fetches the objects that are not here. It gives an error only if LFS cannot be used at all;
// single objects may still be missing. To find that out, the first call asks the server even if nothing is needed.
func (s *lfsStore) download(ctx context.Context, pointers map[string]pointer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := maps.Clone(pointers)
	maps.DeleteFunc(missing, func(_ string, p pointer) bool { return s.has(p) })
	if len(missing) == 0 && s.answered {
		return nil
	}
	if len(missing) == 0 {
		missing = map[string]pointer{"probe": {oid: strings.Repeat("0", 2*sha256.Size), size: 1}}
	}
	if err := s.show(ctx, missing); err != nil {
		return err
	}
	_, err := s.side.git.run(ctx, "lfs", "fetch", "origin", "HEAD")
	switch {
	case err == nil:
	case mentions(err, "is not a git command"):
		return errNoLFS
	case ctx.Err() != nil || mentions(err, "batch response", "batch request"):
		return fmt.Errorf("the remote does not serve LFS to this token: %w", err)
	}
	s.answered = true
	return nil
}

// add stores a file's content, and gives its pointer.
func (s *lfsStore) add(content io.Reader) (pointer, error) {
	file, err := os.CreateTemp(s.side.git.dir, "object-")
	if err != nil {
		return pointer{}, err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), content)
	p := pointer{oid: fmt.Sprintf("%x", hash.Sum(nil)), size: size}
	if err := errors.Join(err, file.Close(), os.MkdirAll(filepath.Dir(s.path(p)), 0o700)); err != nil {
		return pointer{}, err
	}
	return p, os.Rename(file.Name(), s.path(p))
}

// unpushed gives the pointer in a blob, if its object was made here.
func (s *lfsStore) unpushed(blob string) (pointer, bool) {
	found, isNew := s.newObjects.Load(blob)
	p, _ := found.(pointer)
	return p, isNew
}

func (s *lfsStore) read(p pointer, limit int64) ([]byte, error) {
	if p.size > limit {
		return nil, errTooLarge
	}
	return os.ReadFile(s.path(p))
}

// unpushedIn gives the objects that a commit points to and that were made here. Those of work that
// was refused or replaced stay behind.
func (r *Repo) unpushedIn(ctx context.Context, commit string) (pointers []pointer, err error) {
	hasAny := false
	for range r.lfs.newObjects.Range {
		hasAny = true
		break
	}
	if !hasAny || commit == "" {
		return nil, nil
	}
	listing, err := r.git.run(ctx, "ls-tree", "-r", "-z", commit)
	for _, line := range fields(listing) {
		if p, isNew := r.lfs.unpushed(strings.Fields(line)[2]); isNew && !slices.Contains(pointers, p) {
			pointers = append(pointers, p)
		}
	}
	return pointers, err
}

func (r *Repo) uploadLFS(ctx context.Context, moves []Move) error {
	for _, move := range moves {
		pointers, err := r.unpushedIn(ctx, move.To)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(pointers, 1000) {
			args := []string{"lfs", "push", "--object-id", "origin"}
			for _, p := range some {
				args = append(args, p.oid)
			}
			if _, err := r.lfs.side.git.run(ctx, args...); err != nil {
				const text = "upload the LFS files of %s: %w; see that git-lfs is installed, " +
					"that the token may write, and that the repository has LFS storage left"
				return fmt.Errorf(text, move.Branch, err)
			}
		}
	}
	return nil
}
