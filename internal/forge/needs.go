package forge

import (
	"context"
)

// ClosedIssues says which of the issues, or pull requests, that items depend on are closed.
// Beyond mostLookups they count as open, which only delays an item.
func (f *Forge) ClosedIssues(ctx context.Context, numbers []int) (map[int]bool, error) {
	closed := map[int]bool{}
	for _, number := range numbers[:min(len(numbers), mostLookups)] {
		open, err := f.Client.IsOpen(ctx, number)
		if err != nil {
			return closed, err
		}
		closed[number] = !open
	}
	return closed, nil
}
