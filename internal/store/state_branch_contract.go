package store

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// mergeOutputs takes in the base's edits to the files that a contract's beats write. An edited file replaces the
// state branch's, and the next write sets the ledger's facts in it again. RUNLOG.md also keeps the newer blocks.
func (b *stateBranchBackend) mergeOutputs(ctx context.Context, v *stateBranchView, base *gitrepo.Tree) error {
	was := v.next.Marks
	v.next.Marks = map[string]string{}
	for _, name := range v.base.Outputs {
		taken, known := was[name]
		v.next.Marks[name] = base.ID(name)
		// Where no version has been taken in, the base's may be older than ours.
		mayBeStale := !known && v.parent.ID(name) != ""
		if mayBeStale || base.ID(name) == taken || base.ID(name) == v.parent.ID(name) {
			continue
		}
		var theirs []byte
		var err error
		if base.ID(name) != "" {
			theirs, err = fs.ReadFile(base, name)
		}
		if err == nil && path.Base(name) == "RUNLOG.md" {
			theirs, err = b.mergeRunLog(ctx, v.parent, name, taken, theirs)
		}
		if err != nil {
			return err
		}
		v.merged[name] = theirs
	}
	return nil
}

func (b *stateBranchBackend) mergeRunLog(
	ctx context.Context, parent *gitrepo.Tree, name, taken string, theirs []byte,
) ([]byte, error) {
	if parent.ID(name) == "" {
		return theirs, nil
	}
	ours, err := fs.ReadFile(parent, name)
	if err != nil {
		return nil, err
	}
	ancestor, err := b.repo.Blob(ctx, taken)
	added, onlyGrew := bytes.CutPrefix(ours, ancestor)
	baseHasNothingNew := bytes.HasPrefix(ours, theirs) // it was set back, or has had ours merged into it
	if baseHasNothingNew || !onlyGrew || ancestor == nil {
		return ours, err
	}
	return slices.Concat(theirs, added), err
}
