package secret

// Keeper is a Set that grows, since a run learns of some secrets only from its config.
// Add must not be called while another goroutine uses it.
type Keeper struct {
	*Set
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
	k.added = append(k.added, values...)
	k.Set = NewSet(k.added...)
}
