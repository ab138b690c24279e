package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// journal is an update on its way to the folder. It is saved before the push and removed after
// the last file is written, so that a beat killed in between leaves all of it or none.
type journal struct {
	Branch   string
	Commit   string // empty where git ignores the whole spine, or the branch may not move
	Files    spine.Files
	Before   spine.Files
	States   []string       // those of the files that are state files
	Encoding spine.Encoding `json:",omitempty"`
	Staged   []string       // the paths that belong in the commit
}

func (b *localBackend) journalPath() string {
	return filepath.Join(b.checkout.GitDir, "loopbeat-journal")
}

// notePath is where something is kept for the next time that a branch is checked out.
func (b *localBackend) notePath(kind, branch string) string {
	return filepath.Join(b.checkout.GitDir, fmt.Sprintf("loopbeat-%s-%.8x", kind, sha256.Sum256([]byte(branch))))
}

func save[T any](name string, value T) error {
	saved, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replace(name, saved)
}

// load gives the zero value where nothing was saved.
func load[T any](name string) (value T, err error) {
	saved, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	err = errors.Join(err, json.Unmarshal(saved, &value))
	if err != nil {
		return value, fmt.Errorf("read %s: %w; delete it", name, err)
	}
	return value, nil
}

// recover finishes what a killed beat began, and then what had to wait for the checkout.
func (b *localBackend) recover(ctx context.Context) error {
	pending, err := load[journal](b.journalPath())
	switch {
	case err != nil || pending.Files == nil:
	case pending.Commit != "" && !b.checkout.BranchHas(ctx, pending.Branch, pending.Commit):
		err = os.Remove(b.journalPath())
	default:
		err = b.finish(ctx, pending)
	}
	if err != nil || b.place != onBase {
		return err
	}
	if err := b.release(); err != nil {
		return err
	}
	if pending := b.pendingPaths(); len(pending) > 0 {
		_ = b.checkout.Unstage(ctx, pending) // they stay pending until an update succeeds in this
	}
	return nil
}

// finish brings the folder and the index into step with an update that has landed.
func (b *localBackend) finish(ctx context.Context, j journal) error {
	shown := j.Commit != "" && b.checkout.Has(ctx, j.Commit)
	var err error
	if !shown {
		var branchOnly journal
		branchOnly, j.Files = b.split(j)
		if j.Commit == "" {
			err = b.hold(branchOnly)
		}
	}
	err = cmp.Or(err, b.writeFiles(j))
	if err == nil && shown {
		err = b.unstage(ctx, j)
	}
	if err != nil {
		return err
	}
	return os.Remove(b.journalPath())
}

// split parts the files that belong to the branch from those that lie in the folder whatever is checked out.
func (b *localBackend) split(j journal) (branchOnly journal, loose spine.Files) {
	j.Files = maps.Clone(j.Files)
	loose = spine.Files{}
	for name, content := range j.Files {
		if !slices.Contains(j.Staged, name) && !slices.Contains(j.Staged, b.target(name)) {
			loose[name] = content
			delete(j.Files, name)
		}
	}
	return j, loose
}

// unstage gives another git a moment to let go of the index.
// If it does not, the update stands and the paths are left pending.
func (b *localBackend) unstage(ctx context.Context, j journal) error {
	for range 5 {
		if b.checkout.Unstage(ctx, append(b.pendingPaths(), j.Staged...)) == nil {
			return os.RemoveAll(b.notePath("owed", b.base))
		}
		time.Sleep(50 * time.Millisecond)
	}
	return b.addPendingPaths(j.Staged)
}

// pendingPaths gives the paths in which the index or the base may be behind the folder. The next update mends both.
func (b *localBackend) pendingPaths() []string {
	paths, _ := load[[]string](b.notePath("owed", b.base))
	return paths
}

func (b *localBackend) addPendingPaths(paths []string) error {
	paths = append(b.pendingPaths(), paths...)
	slices.Sort(paths)
	return save(b.notePath("owed", b.base), slices.Compact(paths))
}

// hold keeps an update, on top of any that are held already, until its branch is checked out and at rest.
func (b *localBackend) hold(j journal) error {
	if len(j.Files) == 0 {
		return nil
	}
	held, err := load[journal](b.notePath("held", j.Branch))
	if err != nil {
		return err
	}
	for name, content := range held.Files {
		if _, again := j.Files[name]; !again {
			j.Files[name] = content
		}
		j.Before[name] = held.Before[name]
	}
	j.States = append(j.States, held.States...)
	return save(b.notePath("held", j.Branch), j)
}

// release writes what was held to the folder, from where the next update commits it.
func (b *localBackend) release() error {
	held, err := load[journal](b.notePath("held", b.base))
	if err != nil || held.Files == nil {
		return err
	}
	var paths []string
	for name := range held.Files {
		paths = append(paths, cmp.Or(b.target(name), name))
	}
	if err := errors.Join(b.addPendingPaths(paths), b.writeFiles(held)); err != nil {
		return err
	}
	return os.Remove(b.notePath("held", b.base))
}
