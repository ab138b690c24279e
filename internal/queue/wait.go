package queue

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// dependencies knows, for one listing of a queue, what each item's needs have come to.
type dependencies struct {
	t          turn.Turn
	known      idSet
	records    map[string]*spine.Record
	unfinished map[string]*Entry
	circles    map[string]string // for each item in a circle, the circle in words
}

// holdForDependencies holds each open entry that needs work which it could not yet build on.
func holdForDependencies(t turn.Turn, entries []Entry, known idSet, records map[string]*spine.Record) {
	d := dependencies{t: t, known: known, records: records, unfinished: map[string]*Entry{}}
	for i := range entries {
		d.unfinished[entries[i].ID] = &entries[i]
	}
	d.circles = findCircles(entries, d.unfinished)
	var ahead *Entry // the first item in order that the later ones wait for
	for i := range entries {
		entry := &entries[i]
		// Work that is proposed has started already, and must be able to get its follow-ups.
		if entry.Status == spine.Open && entry.Held == "" && !entry.Record.Target.Live() {
			d.hold(entry, ahead)
		}
		isPassedOver := handoff.StopReason(*entry.Record).Code == handoff.SkippedByPerson
		mayHoldOthers := entry.InOrder && !isPassedOver
		if ahead == nil && mayHoldOthers && !d.canBuildOn(*entry, Entry{}) {
			ahead = entry
		}
	}
}

func (d dependencies) hold(entry, ahead *Entry) {
	if circle := d.circles[entry.ID]; circle != "" {
		entry.Held = "waits in a circle, " + circle + "; take one of these dependencies out"
		entry.IsStuck = true
		return
	}
	needs := entry.Needs
	if parent := d.unfinished[entry.Parent]; entry.Parent != "" && parent != nil {
		needs = slices.Concat(parent.Needs, needs)
	}
	var waitsFor []string
	for _, id := range needs {
		if d.isUnknown(id) {
			entry.Held = "depends on " + shown(id) + ", which is no item's id; correct that, or take it out"
			entry.IsStuck = true
			return
		}
		if !d.isMet(id, *entry) && !slices.Contains(waitsFor, shown(id)) {
			waitsFor = append(waitsFor, shown(id))
		}
	}
	isBehindAnother := entry.InOrder && ahead != nil && ahead.ID != entry.Parent
	if isBehindAnother && len(waitsFor) == 0 {
		waitsFor = append(waitsFor, ahead.ID)
	}
	if len(waitsFor) > 0 {
		entry.Held = "waits for " + strings.Join(waitsFor, ", ")
	}
}

func shown(id string) string {
	if number := issueNumber(id); number != 0 {
		return "#" + strconv.Itoa(number)
	}
	return id
}

func (d dependencies) isUnknown(id string) bool {
	isOnGitHub := issueNumber(id) != 0 && d.t.Facts.GitHub
	return !d.known.ids[id] && !isOnGitHub && !d.t.Archived(id)
}

func (d dependencies) isMet(id string, by Entry) bool {
	if needed := d.unfinished[id]; needed != nil {
		return d.canBuildOn(*needed, by)
	}
	record := d.records[id]
	if record != nil && record.Status == spine.Done || d.t.Archived(id) {
		return true
	}
	if number := issueNumber(id); number != 0 && !isLoopsIssue(record) {
		return d.t.Facts.ClosedIssues[number]
	}
	// It is another loop's issue, or else a person has ticked or removed it.
	return !isLoopsIssue(record)
}

// canBuildOn reports whether an unfinished item's work is on the branch that another would be added to.
func (d dependencies) canBuildOn(needed, by Entry) bool {
	if len(needed.Record.Parts) > 0 {
		isMissing := func(id string) bool { return !d.isMet(id, by) }
		return d.t.Stacks() && !slices.ContainsFunc(PartIDs(*needed.Record), isMissing)
	}
	areSiblings := by.Parent != "" && by.Parent == needed.Parent
	if areSiblings && handoff.StopReason(*needed.Record).Code == handoff.SkippedByPerson {
		return true
	}
	target := needed.Record.Target
	isOnLoopsStack := d.t.Stacks() && d.t.Ledger().Stacks[d.t.Loop.Name].Series == target.Series
	return target.Live() && needed.Status == spine.Covered && (areSiblings || isOnLoopsStack)
}

// findCircles walks the dependencies once, depth first.
func findCircles(entries []Entry, unfinished map[string]*Entry) map[string]string {
	circles := map[string]string{}
	seen := map[string]bool{}
	placeOnPath := map[string]int{}
	var path []string
	var visit func(id string)
	visit = func(id string) {
		if start, isOnPath := placeOnPath[id]; isOnPath {
			words := textfile.Cut(strings.Join(path[start:], " → ")+" → "+id, 200)
			for _, member := range path[start:] {
				circles[member] = words
			}
			return
		}
		if seen[id] || unfinished[id] == nil {
			return
		}
		seen[id] = true
		placeOnPath[id] = len(path)
		path = append(path, id)
		for _, needed := range unfinished[id].Needs {
			visit(needed)
		}
		path = path[:len(path)-1]
		delete(placeOnPath, id)
	}
	for _, entry := range entries {
		visit(entry.ID)
	}
	return circles
}
