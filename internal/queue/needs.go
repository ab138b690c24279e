package queue

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

var (
	needsWords  = []string{"depends on", "blocked by", "after"}
	needsPhrase = lazy.Regexp(`(?i)\b(` + strings.Join(needsWords, "|") + `)[*_]*:?[*_]*\s+`)
	// After these verbs, "after" says nothing of time.
	afterIdiom = lazy.Regexp(`(?i)\b(look(?:s|ed|ing)?|named|modell?ed|patterned)\s+after\b`)
	// One id of a list, with the words that lead to the next.
	neededID = lazy.Regexp("^(?:(?i:tasks?|items?|issues?)\\s+)?[*_`\\[]*(#\\d+|\\w(?:[\\w.-]*\\w)?)[*_`\\]]*" +
		`(\s*(?:,\s*(?:and\s+)?|&\s*|\band\s+))?`)
	idShape = lazy.Regexp(`^([A-Za-z]+-?)\d+$`)
)

// NamesDependency reports whether an issue's text says that it depends on another issue.
func NamesDependency(text string) bool { return len(idSet{}.needsIn(text)) > 0 }

// idSet tells the words of a text that are ids of items from those that are not.
type idSet struct {
	ids      map[string]bool
	prefixes map[string]bool     // such as T or DOC-
	listed   map[string][]string // those of a task's own list, some of which are no item's
}

func newIDSet(items []Wanted, records map[string]*spine.Record) idSet {
	set := idSet{ids: map[string]bool{}, prefixes: map[string]bool{}}
	add := func(id string) {
		set.ids[id] = true
		if found := idShape().FindStringSubmatch(id); found != nil {
			set.prefixes[found[1]] = true
		}
	}
	for _, wanted := range items {
		add(wanted.ID)
	}
	for id := range records {
		add(id)
	}
	return set
}

// needsIn gives the ids that a text says that it depends on. "#12" is the id of that issue.
// A word that is no item's id counts only if it is made like the others: T9 beside T1, but not UTF-8 or ES2020.
func (set idSet) needsIn(text string) []string {
	if !mayNameDependency(text) {
		return nil
	}
	var needs []string
	text = afterIdiom().ReplaceAllString(text, "$1")
	for _, phrase := range needsPhrase().FindAllStringIndex(text, -1) {
		rest := text[phrase[1]:]
		for {
			found := neededID().FindStringSubmatch(rest)
			if found == nil {
				break
			}
			id, isID := set.idOf(found[1])
			if !isID {
				break
			}
			needs = append(needs, id)
			if found[2] == "" {
				break
			}
			rest = rest[len(found[0]):]
		}
	}
	return needs
}

// mayNameDependency spares most items the patterns, which are slow on a long queue.
func mayNameDependency(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(needsWords, func(words string) bool { return strings.Contains(lower, words) })
}

func (set idSet) idOf(word string) (id string, isID bool) {
	if number, isIssue := strings.CutPrefix(word, "#"); isIssue {
		return turn.IssuePrefix + number, true
	}
	// "after 3 retries" names no task, even where tasks have numbers.
	if !strings.ContainsFunc(word, unicode.IsLetter) {
		return "", false
	}
	if _, isListed := set.listed[word]; isListed {
		return word, true
	}
	found := idShape().FindStringSubmatch(word)
	return word, set.ids[word] || found != nil && set.prefixes[found[1]]
}

// issueNumber gives the number of the issue that an id stands for, or 0.
func issueNumber(id string) int {
	digits, isIssue := strings.CutPrefix(id, turn.IssuePrefix)
	number, err := strconv.Atoi(digits)
	if !isIssue || err != nil {
		return 0
	}
	return number
}

// NeededIssues lists the issues that the texts of open items depend on, and that are no items themselves.
// Only GitHub can say whether they are closed.
func NeededIssues(t turn.Turn) []int {
	var needs []string
	for _, intake := range t.Facts.Intake {
		needs = append(needs, idSet{}.needsIn(intake.Text)...)
	}
	t.Facts.BlockedBy = nil // Those are known to be open.
	for _, candidate := range t.Candidates() {
		for _, entry := range List(candidate) {
			if entry.Status == spine.Open {
				needs = append(needs, entry.Needs...)
			}
		}
	}
	records := t.Records()
	var numbers []int
	for _, id := range needs {
		if number := issueNumber(id); number != 0 && !isLoopsIssue(records[id]) {
			numbers = append(numbers, number)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

func isLoopsIssue(record *spine.Record) bool {
	return record != nil && record.Issue != nil && !record.Issue.Withdrawn
}
