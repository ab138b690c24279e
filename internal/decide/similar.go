package decide

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

// news drops the texts that say again, in other words, what an earlier beat found.
// An entry absorbs only its closest text, so two findings that look alike both survive.
func news(texts []string, known []spine.Item) []string {
	type match struct {
		text, entry int
		likeness    float64
	}
	var matches []match
	for i, text := range texts {
		for j, entry := range known {
			if strings.HasPrefix(text, entry.ID) {
				matches = append(matches, match{i, j, 2})
			} else if alike := likeness(termsOf(text), termsOf(entry.Text)); alike > 0 {
				matches = append(matches, match{i, j, alike})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	texts, taken := slices.Clone(texts), map[int]bool{}
	for _, m := range matches {
		if texts[m.text] != "" && !taken[m.entry] {
			texts[m.text], taken[m.entry] = "", true
		}
	}
	return texts
}

// terms are a text's names (issue numbers, paths, identifiers) and the stems of its other words.
type terms struct{ names, words map[string]bool }

var (
	// Amounts and dates change from day to day while the finding stays.
	amount = regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d\S*|(^|\s)\(?\d[\d.,]*\s?(%|(?:x|st|nd|rd|th|[smhd]|(?:second|minute|hour|day|week|month|time|run)s?)\b)|\bday \d+`)
	term   = regexp.MustCompile(`#\d+|[\pL\d]+(?:[-_./][\pL\d]+)*`)
	isName = regexp.MustCompile(`[\d_./]|\p{Ll}\p{Lu}`)
	filler = regexp.MustCompile(`^(an?|the|is|are|was|were|be|been|has|have|had|it|its|this|that|of|on|in|at|to|for|from|with|by|and|or|as|still|again|now|today|yet|keeps?|remains?|continues?)$`)
	ending = regexp.MustCompile(`(iness|ness|ures?|ing|ed|es|s|ly|y|e)$`)
)

func termsOf(text string) terms {
	found := terms{map[string]bool{}, map[string]bool{}}
	for _, word := range term.FindAllString(amount.ReplaceAllString(text, " "), -1) {
		if lower := strings.ToLower(word); isName.MatchString(word) {
			found.names[strings.TrimPrefix(lower, "#")] = true
		} else if !filler.MatchString(lower) {
			for part := range strings.SplitSeq(lower, "-") {
				found.words[ending.ReplaceAllString(part, "")] = true
			}
		}
	}
	return found
}

// likeness is 0 for different findings. Texts that name different things are different;
// texts that name the same things need few words in common, and others most of them.
func likeness(a, b terms) float64 {
	names, words := overlap(a.names, b.names), overlap(a.words, b.words)
	switch {
	case len(a.names) > 0 && len(b.names) > 0 && names < 1:
		return 0
	case names == 1 && words >= 0.2, words >= 0.7:
		return (names + words) / 2
	}
	return 0
}

// overlap is the share of the smaller set that the other has too.
func overlap(a, b map[string]bool) float64 {
	shared := 0.0
	for key := range a {
		if b[key] {
			shared++
		}
	}
	return shared / float64(max(1, min(len(a), len(b))))
}
