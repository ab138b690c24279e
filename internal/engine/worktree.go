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
func (inv *invocation) guardWorktree(ctx context.Context, names []string, f func() error) (err error) {
	root, err := os.OpenRoot(filepath.Dir(inv.Sandbox.Work()))
	if err != nil {
		return err
	}
	defer root.Close()
	folder, _ := filepath.Rel(root.Name(), inv.folder) // It is inside.
	for i, name := range names {
		place := path.Join(filepath.Base(inv.Sandbox.Work()), name)
		aside := path.Join(folder, "aside-"+strconv.Itoa(i))
		switch err := root.Rename(place, aside); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			continue
		case err != nil:
			return fmt.Errorf("set %s aside: %w", name, err)
		}
		inv.markInGit(ctx, "--skip-worktree", name)
		defer func() {
			err = errors.Join(err, inv.putBack(root, aside, place))
			inv.markInGit(ctx, "--no-skip-worktree", name)
		}()
	}
	if inv.protect {
		defer func() { err = errors.Join(err, inv.script(ctx, "chmod -R u+w .")) }()
		if err := inv.script(ctx, "chmod -R u-w ."); err != nil {
			return err
		}
	}
	return f()
}

func (inv *invocation) putBack(root *os.Root, from, to string) error {
	there, err := root.Lstat(to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.Join(root.MkdirAll(path.Dir(to), 0o755), root.Rename(from, to), inv.Sandbox.Give(path.Dir(to)))
	case err != nil || !there.IsDir():
		return err
	}
	entries, err := fs.ReadDir(root.FS(), from)
	for _, entry := range entries {
		err = errors.Join(err, inv.putBack(root, path.Join(from, entry.Name()), path.Join(to, entry.Name())))
	}
	return err
}

// markInGit keeps the agent's git from showing the files as deleted. Nothing else depends on it.
func (inv *invocation) markInGit(ctx context.Context, flag, name string) {
	_ = inv.script(ctx, `git ls-files -z -- "$2" | git update-index -z "$1" --stdin`, flag, name)
}

// script runs in the worktree as the sandbox's user, also to tidy up after a cancelled call.
func (inv *invocation) script(ctx context.Context, script string, args ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	var stderr tail
	command := proc.Command{Args: append([]string{"/bin/sh", "-c", script, "sh"}, args...), Stderr: &stderr}
	if err := inv.Sandbox.Run(ctx, command); err != nil {
		return failure(script, err, stderr.String())
	}
	return nil
}
