package beat

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/store"
)

// decision is what the rules made of one snapshot.
type decision[T any] struct {
	change store.Change
	value  T
	// alreadyMade says that the snapshot has the effect of an earlier attempt, whose push landed although
	// the response was lost. That attempt's value stands.
	alreadyMade bool
}

// update is Store.Update for rules that also give a value. It gives the value of the attempt that counted,
// and the spine as it then is. The rules may be applied many times, so they change nothing but the snapshot.
func update[T any](
	ctx context.Context, spineStore *store.Store, rules func(*store.Snapshot) (decision[T], error),
) (T, *store.Snapshot, error) {
	var value T
	snapshot, err := spineStore.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		decided, err := rules(snapshot)
		if err == nil && !decided.alreadyMade {
			value = decided.value
		}
		return decided.change, err
	})
	return value, snapshot, err
}
