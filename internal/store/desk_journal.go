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

func (d *desk) journalPath() string { return filepath.Join(d.checkout.GitDir, "loopbeat-journal") }

// notePath is where something is kept for the next time that a branch is checked out.
func (d *desk) notePath(kind, branch string) string {
	return filepath.Join(d.checkout.GitDir, fmt.Sprintf("loopbeat-%s-%.8x", kind, sha256.Sum256([]byte(branch))))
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
func (d *desk) recover(ctx context.Context) error {
	pending, err := load[journal](d.journalPath())
	switch {
	case err != nil || pending.Files == nil:
	case pending.Commit != "" && !d.checkout.BranchHas(ctx, pending.Branch, pending.Commit):
		err = os.Remove(d.journalPath())
	default:
		err = d.finish(ctx, pending)
	}
	if err != nil || d.place != onBase {
		return err
	}
	if err := d.release(); err != nil {
		return err
	}
	if owed := d.owed(); len(owed) > 0 {
		_ = d.checkout.Unstage(ctx, owed) // they stay owed until an update succeeds in this
	}
	return nil
}

// finish brings the folder and the index into step with an update that has landed.
func (d *desk) finish(ctx context.Context, j journal) error {
	shown := j.Commit != "" && d.checkout.Has(ctx, j.Commit)
	var err error
	if !shown {
		var branchOnly journal
		branchOnly, j.Files = d.split(j)
		if j.Commit == "" {
			err = d.hold(branchOnly)
		}
	}
	err = cmp.Or(err, d.writeFiles(j))
	if err == nil && shown {
		err = d.unstage(ctx, j)
	}
	if err != nil {
		return err
	}
	return os.Remove(d.journalPath())
}

// split parts the files that belong to the branch from those that lie in the folder whatever is checked out.
func (d *desk) split(j journal) (branchOnly journal, loose spine.Files) {
	j.Files = maps.Clone(j.Files)
	loose = spine.Files{}
	for name, content := range j.Files {
		if !slices.Contains(j.Staged, name) && !slices.Contains(j.Staged, d.target(name)) {
			loose[name] = content
			delete(j.Files, name)
		}
	}
	return j, loose
}

// unstage gives another git a moment to let go of the index. If it does not, the update stands and the paths are owed.
func (d *desk) unstage(ctx context.Context, j journal) error {
	for range 5 {
		if d.checkout.Unstage(ctx, append(d.owed(), j.Staged...)) == nil {
			return os.RemoveAll(d.notePath("owed", d.base))
		}
		time.Sleep(50 * time.Millisecond)
	}
	return d.owe(j.Staged)
}

// owed gives the paths in which the index or the base may be behind the folder. The next update sees to both.
func (d *desk) owed() []string {
	paths, _ := load[[]string](d.notePath("owed", d.base))
	return paths
}

func (d *desk) owe(paths []string) error {
	return save(d.notePath("owed", d.base), slices.Compact(slices.Sorted(slices.Values(append(d.owed(), paths...)))))
}

// hold keeps an update, on top of any that are held already, until its branch is checked out and at rest.
func (d *desk) hold(j journal) error {
	if len(j.Files) == 0 {
		return nil
	}
	held, err := load[journal](d.notePath("held", j.Branch))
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
	return save(d.notePath("held", j.Branch), j)
}

// release writes what was held to the folder, from where the next update commits it.
func (d *desk) release() error {
	held, err := load[journal](d.notePath("held", d.base))
	if err != nil || held.Files == nil {
		return err
	}
	var paths []string
	for name := range held.Files {
		paths = append(paths, cmp.Or(d.target(name), name))
	}
	if err := errors.Join(d.owe(paths), d.writeFiles(held)); err != nil {
		return err
	}
	return os.Remove(d.notePath("held", d.base))
}
