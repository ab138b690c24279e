package forge

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/store"
)

func (f *Forge) reviewSpine(context.Context, *store.Store, *store.Snapshot) error { return nil }
