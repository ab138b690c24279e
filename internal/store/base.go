package store

import "context"

// baseBackend keeps the whole spine on the base branch.
type baseBackend struct{ *clone }

func (b baseBackend) read(ctx context.Context) (*Snapshot, error) {
	snapshot, err := b.readBasePolicy(ctx)
	if err != nil {
		return nil, err
	}
	b.readSpine(snapshot, snapshot.Tree)
	return snapshot, nil
}

func (b baseBackend) write(ctx context.Context, snapshot *Snapshot, change Change) error {
	commit, err := b.commit(snapshot, change)
	if err != nil {
		return err
	}
	return b.push(ctx, commit, change.Moves)
}

func (b baseBackend) commit(snapshot *Snapshot, change Change) (string, error) {
	return snapshot.Tree.With(changedFiles(snapshot, change), subject(change.Message))
}
