package queue

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// Wanted is an item with what its source says of when it may start.
// These are not fields of spine.Item, which is released and must stay comparable.
type Wanted struct {
	spine.Item
	Order
	listing listing
}

// Order is what decides when an item starts, beside its place in its file.
type Order struct {
	Needs    []string // ids of the items that it depends on; List adds those that its text names
	Priority int      // 0 is the usual, and lower goes first
	Blocked  string   // why its own format says that it cannot start
	// InOrder says that order is the dependency: it waits for the items before it that are InOrder too.
	// A loop of such items also sets config.Loop.InOrder, which has them stack by default.
	InOrder bool
	Parent  string // the item that it is a part of
}

func withoutOrder(items []spine.Item) []Wanted {
	wanted := make([]Wanted, len(items))
	for i, plain := range items {
		wanted[i].Item = plain
	}
	return wanted
}

var priorityNames = map[string]int{
	"p0": -2, "critical": -2, "urgent": -2, "blocker": -2, "highest": -2,
	"p1": -1, "high": -1, "important": -1,
	"p2": 0, "medium": 0, "normal": 0,
	"p3": 1, "low": 1,
	"p4": 2, "lowest": 2, "backlog": 2,
}

var (
	// "priority: high", "priority/P1", "prio-0", "P-high" and "high priority", or a name that needs no such word.
	priorityLabel = lazy.Regexp(`^(?:(?:priority|prio|pri|p)\W+(\w+)|(\w+)\W+(?:priority|prio)|(p\d|critical|urgent))\b`)
	// In an item's text it is set apart: "[P0]", "(P1)" or "priority: high".
	priorityMark = lazy.Regexp(`(?i)[\[(](p\d)[\])]|\bpriority[*_]*:[*_]*\s*(\w+)`)
)

// PriorityOfLabels gives the most urgent priority that an issue's labels name.
func PriorityOfLabels(labels []string) int {
	var named []int
	for _, label := range labels {
		label = strings.TrimLeftFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) })
		if priority, isNamed := priorityIn(priorityLabel().FindStringSubmatch(label)); isNamed {
			named = append(named, priority)
		}
	}
	if len(named) == 0 {
		return 0
	}
	return slices.Min(named)
}

func priorityOfText(text string) int {
	if !strings.ContainsAny(text, "[(:") { // The pattern is slow on a long queue.
		return 0
	}
	priority, _ := priorityIn(priorityMark().FindStringSubmatch(text))
	return priority
}

// priorityIn reads the one group that a match has filled. A bare digit counts as P and that digit.
func priorityIn(match []string) (priority int, isNamed bool) {
	if match == nil {
		return 0, false
	}
	name := strings.ToLower(cmp.Or(match[1:]...))
	if len(name) == 1 {
		name = "p" + name
	}
	priority, isNamed = priorityNames[name]
	return priority, isNamed
}
