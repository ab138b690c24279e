package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// apart is how a snapshot of a state branch came about.
type apart struct {
	parent *gitrepo.Tree // what the next commit goes on
	merged spine.Files   // what the base's edits change in it
	view   *gitrepo.Tree // the two together
	base   spine.Side
	next   spine.FromBase // what the ledger will remember once that is committed
	moving bool
}

// readApart reads state from its branch, with the base's edits merged in. It commits nothing.
func (s *Store) readApart(ctx context.Context, snapshot *Snapshot) error {
	base := snapshot.Tree
	named := s.settings.Paths
	a := &apart{parent: s.repo.Tree(ctx, s.state.tip()), merged: spine.Files{}, base: spine.ReadSide(base, base, named)}
	if err := s.prefetch(ctx, a.parent, snapshot.Now); err != nil {
		return err
	}
	ours := spine.ReadSide(base, a.parent, named)
	if ours.Ledger.Base == nil && ours.Problems == nil && s.state.witness() != "" {
		return s.lost(s.state.name, "has lost its ledger")
	}
	// A branch that a person made is moved to like any other, unless its own record is the longer.
	a.next = *cmp.Or(ours.Ledger.Base, &spine.FromBase{Moving: ours.Problems == nil && ours.Ledger.Iteration <= a.base.Ledger.Iteration})
	a.moving = a.next.Moving
	a.next.Moving = false
	a.next.Branch = s.state.name
	if err := s.takeIn(ctx, a, snapshot, ours); err != nil {
		return retryable{err}
	}
	snapshot.StateBranch = s.state.name
	snapshot.apart = a
	snapshot.Spine = spine.Read(base, a.view, named, snapshot.Now)
	snapshot.Spine.CountLogOf(a.base, snapshot.Now)
	for _, problem := range a.base.Problems {
		problem.Severity = spine.Warning
		problem.Message = "edits on " + s.base + " are not taken in while its copy is at fault: " + problem.Message
		snapshot.Problems = append(snapshot.Problems, problem)
	}
	return nil
}

// isProjected reports whether a file is one that a contract's beats write, beside the records.
func isProjected(name string) bool {
	return slices.Contains([]string{"RUNLOG.md", "state.json", "terminal_state.json"}, strings.TrimPrefix(name, ".loop/"))
}

// takeIn makes the view.
func (s *Store) takeIn(ctx context.Context, a *apart, snapshot *Snapshot, ours spine.Side) error {
	base := snapshot.Tree
	if a.moving {
		commit, err := s.repo.Copy(ctx, base.Commit, a.parent.Commit, subject(Change{Message: "bring the records from " + s.base}), func(name string) bool {
			return name == spine.LedgerPath || spine.IsEvidence(name) || name == a.base.Paths.Log || isProjected(name)
		})
		if err != nil {
			return err
		}
		a.parent = s.repo.Tree(ctx, commit)
	}
	if err := errors.Join(s.mergeState(ctx, a, base, ours), s.mergeLoopStates(ctx, a, snapshot)); err != nil {
		return err
	}
	a.view = a.parent
	if len(a.merged) == 0 {
		return nil
	}
	commit, err := a.parent.With(a.merged, "View")
	a.view = s.repo.Tree(ctx, commit)
	return err
}

// mergeState takes nothing in while either file cannot be read, or the base has none.
func (s *Store) mergeState(ctx context.Context, a *apart, base *gitrepo.Tree, ours spine.Side) error {
	was := a.next
	path := a.base.Paths.State
	if a.base.State == nil || len(a.base.Problems)+len(ours.Problems) > 0 {
		return nil
	}
	a.next.Taken, a.next.Seen = base.ID(path), mark(a.base.Ledger.Base)
	if a.next.Taken == was.Taken && a.next.Seen == was.Seen && path == was.Path && ours.State != nil {
		return nil
	}
	ancestor, err := s.ancestor(ctx, was, a.base.Ledger.Base)
	if err != nil {
		return err
	}
	if old := cmp.Or(was.Path, ours.Paths.State); old != path && a.parent.ID(old) != "" {
		// The base has renamed the file.
		ours.State, err = fs.ReadFile(a.parent, old)
		if err != nil {
			return err
		}
		a.merged[old] = nil
	}
	if ours.State == nil {
		ancestor = nil
	}
	if merged := s.settings.Encoding.MergeState(ancestor, ours.State, a.base.State); base.IDOf(merged) != a.parent.ID(path) {
		a.merged[path] = merged
	}
	return nil
}

// mergeLoopStates takes in the base's edits to named loops' state files. The spine's review
// leaves those files out, so the base's last version is always their common ancestor.
func (s *Store) mergeLoopStates(ctx context.Context, a *apart, snapshot *Snapshot) error {
	was := a.next.Loops
	a.next.Loops = map[string]string{}
	for _, loop := range snapshot.Config.Loops() {
		path := loop.State
		if path == "" || path == a.base.Paths.State || snapshot.Tree.ID(path) == "" {
			continue
		}
		a.next.Loops[path] = snapshot.Tree.ID(path)
		if a.next.Loops[path] == was[path] {
			continue
		}
		ancestor, err := s.repo.Blob(ctx, was[path])
		theirs, unread := fs.ReadFile(snapshot.Tree, path)
		err = errors.Join(err, unread)
		if err != nil {
			return err
		}
		ours, _ := fs.ReadFile(a.parent, path)
		if merged := s.settings.Encoding.MergeState(ancestor, ours, theirs); a.parent.IDOf(merged) != a.parent.ID(path) {
			a.merged[path] = merged
		}
	}
	return nil
}

// mark tells one merge of the state branch into the base from another.
func mark(merged *spine.FromBase) string {
	if merged == nil {
		return ""
	}
	return merged.Taken + "+" + merged.Own
}

// ancestor gives what both state files have come from: the base's last version and, if the base has
// since had a version of ours merged into it, that one too. Else what we have removed since would come back.
func (s *Store) ancestor(ctx context.Context, was spine.FromBase, merged *spine.FromBase) ([]byte, error) {
	ids := []string{was.Taken}
	if merged != nil && mark(merged) != was.Seen {
		ids = append(ids, merged.Own, merged.Taken)
	}
	versions := make([][]byte, len(ids))
	for i, id := range ids {
		var err error
		versions[i], err = s.repo.Blob(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	if len(ids) == 1 || versions[1] == nil {
		return versions[0], nil
	}
	return s.settings.Encoding.MergeAncestors(versions[2], versions[1], versions[0]), nil
}

// memory gives what the ledger must remember if the snapshot is committed as it now is.
func (a *apart) memory(snapshot *Snapshot) *spine.FromBase {
	next := a.next
	path := snapshot.Spine.Paths.State
	next.Path, next.Own = path, a.view.ID(path)
	if edited, found := snapshot.Spine.Changes()[path]; found {
		next.Own = a.view.IDOf(edited)
	}
	return &next
}
