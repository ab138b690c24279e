package secret

import "slices"

// Keeper is a Set that grows, since a run learns of some secrets only from its config.
// Add must not be called while another goroutine uses it.
type Keeper struct {
	*Set
	OnAdd func(value string) // is told of each new value, unless it is nil
	added []string
}

// NewKeeper starts with the given values.
func NewKeeper(values ...string) *Keeper {
	keeper := &Keeper{}
	keeper.Add(values...)
	return keeper
}

// Add keeps more values out of everything that is scrubbed from now on.
func (k *Keeper) Add(values ...string) {
	for _, value := range values {
		if slices.Contains(k.added, value) {
			continue
		}
		k.added = append(k.added, value)
		if k.OnAdd != nil {
			k.OnAdd(value)
		}
	}
	k.Set = NewSet(k.added...)
}
