package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// guardWorktree runs f with the named files set aside, and the rest write-protected if the adapter
// asked for that. The files come back afterwards, unless the agent wrote their replacement.
func (s *start) guardWorktree(ctx context.Context, names []string, f func() error) (err error) {
	root, err := os.OpenRoot(filepath.Dir(s.Sandbox.Work()))
	if err != nil {
		return err
	}
	defer root.Close()
	folder, _ := filepath.Rel(root.Name(), s.folder) // It is inside.
	for i, name := range names {
		place := path.Join(filepath.Base(s.Sandbox.Work()), name)
		aside := path.Join(folder, "aside-"+strconv.Itoa(i))
		switch err := root.Rename(place, aside); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			continue
		case err != nil:
			return fmt.Errorf("set %s aside: %w", name, err)
		}
		s.markInGit(ctx, "--skip-worktree", name)
		defer func() {
			err = errors.Join(err, s.putBack(root, aside, place))
			s.markInGit(ctx, "--no-skip-worktree", name)
		}()
	}
	if s.protect {
		defer func() { err = errors.Join(err, s.script(ctx, "chmod -R u+w .")) }()
		if err := s.script(ctx, "chmod -R u-w ."); err != nil {
			return err
		}
	}
	return f()
}

func (s *start) putBack(root *os.Root, from, to string) error {
	switch there, err := root.Lstat(to); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.Join(root.MkdirAll(path.Dir(to), 0o755), root.Rename(from, to), s.Sandbox.Give(path.Dir(to)))
	case err != nil || !there.IsDir():
		return err
	}
	entries, err := fs.ReadDir(root.FS(), from)
	for _, entry := range entries {
		err = errors.Join(err, s.putBack(root, path.Join(from, entry.Name()), path.Join(to, entry.Name())))
	}
	return err
}

// markInGit keeps the agent's git from showing the files as deleted. Nothing else depends on it.
func (s *start) markInGit(ctx context.Context, flag, name string) {
	_ = s.script(ctx, `git ls-files -z -- "$2" | git update-index -z "$1" --stdin`, flag, name)
}

// script runs in the worktree as the sandbox's user, also to tidy up after a cancelled call.
func (s *start) script(ctx context.Context, script string, args ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	var stderr tail
	if err := s.Sandbox.Run(ctx, proc.Command{Args: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Stderr: &stderr}); err != nil {
		return failure(script, err, stderr.String())
	}
	return nil
}
