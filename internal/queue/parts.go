package queue

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

// A large item is done in parts. Its record lists them, so they need no line in any file, and each has a record
// of its own once it starts.

// PartIDs gives the ids of an item's parts, in order.
func PartIDs(parent spine.Record) []string {
	var ids []string
	for i := range parent.Parts {
		ids = append(ids, fmt.Sprintf("%s-part%d", parent.ID, i+1))
	}
	return ids
}

// withParts puts the parts of each item that is being done in parts after it.
func withParts(items []Wanted, records map[string]*spine.Record) []Wanted {
	all := make([]Wanted, 0, len(items))
	for _, wanted := range items {
		all = append(all, wanted)
		record := records[wanted.ID]
		if record != nil && !wanted.Done && record.Status == spine.Open {
			all = append(all, partsOf(wanted, *record)...)
		}
	}
	return all
}

func partsOf(parent Wanted, record spine.Record) []Wanted {
	ids := PartIDs(record)
	var list strings.Builder
	for i, text := range record.Parts {
		fmt.Fprintf(&list, "%d. %s\n", i+1, text)
	}
	var parts []Wanted
	for i, text := range record.Parts {
		title, _, _ := strings.Cut(text, "\n")
		part := Wanted{Order: parent.Order}
		part.Needs = ids[:i:i] // It also waits for what its parent needs.
		part.Parent = parent.ID
		part.ID = ids[i]
		part.Title = title
		part.Text = fmt.Sprintf("%s\n\nThis is part %d of %d. Do only this part; the earlier ones are in your checkout.\n\n"+
			"All the parts:\n%s\nThe whole item:\n%s", text, i+1, len(ids), list.String(), parent.Text)
		parts = append(parts, part)
	}
	return parts
}
