package inbox

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// dropRepeats drops the texts that say again, in other words, what an earlier beat found.
// An entry absorbs only its closest text, so two findings that look alike both survive.
func dropRepeats(texts []string, known []spine.Item) []string {
	type match struct {
		text, entry int
		likeness    float64
	}
	var matches []match
	entries := make([]terms, len(known))
	for j, entry := range known {
		entries[j] = termsOf(entry.Text)
	}
	for i, text := range texts {
		said := termsOf(text)
		for j, entry := range known {
			if strings.HasPrefix(text, entry.ID) {
				matches = append(matches, match{i, j, 2})
			} else if alike := likeness(said, entries[j]); alike > 0 {
				matches = append(matches, match{i, j, alike})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.likeness, a.likeness) })
	texts = slices.Clone(texts)
	taken := map[int]bool{}
	for _, m := range matches {
		if texts[m.text] != "" && !taken[m.entry] {
			texts[m.text] = ""
			taken[m.entry] = true
		}
	}
	return texts
}

// likeness is 0 for different findings, and at most 1. A finding that is wrongly dropped
// costs more than one that is said twice, so any sign of a difference decides.
func likeness(a, b terms) float64 {
	if differ(a, b) || !agree(a, b) {
		return 0
	}
	ofLonger := float64(shared(a.all, b.all)) / float64(max(1, len(a.all), len(b.all)))
	return (overlap(a.all, b.all) + ofLonger) / 2
}

// differ reports whether two texts are about other things, or name other kinds of trouble.
func differ(a, b terms) bool {
	if len(a.refs) > 0 && len(b.refs) > 0 {
		if !slices.Contains(b.refs, a.refs[0]) || !slices.Contains(a.refs, b.refs[0]) {
			return true
		}
	}
	if len(a.symptoms) > 0 && len(b.symptoms) > 0 && shared(a.symptoms, b.symptoms) == 0 {
		return true
	}
	if shared(a.refs, b.refs) > 0 {
		return false
	}
	return a.namesMoreThan(b) && b.namesMoreThan(a) || a.contrasts(b)
}

// agree reports whether two texts have enough in common. A shared reference or name takes the place of many words.
func agree(a, b terms) bool {
	words := overlap(a.words, b.words)
	switch {
	case shared(a.refs, b.refs) > 0 && words > 0:
		return true
	case slices.ContainsFunc(a.names, b.hasName) && words >= 0.3:
		return true
	case min(len(a.all), len(b.all)) <= 1:
		return false
	}
	all := overlap(a.all, b.all)
	sameSubject := a.isAbout(b.subject) && b.isAbout(a.subject)
	return all == 1 || all >= 0.7 && sameSubject
}

func (t terms) isAbout(subject string) bool { return slices.Contains(t.all, subject) }

// hasName takes a path for the same as its end.
func (t terms) hasName(name string) bool {
	return slices.ContainsFunc(t.names, func(own string) bool {
		return strings.HasSuffix("/"+own, "/"+name) || strings.HasSuffix("/"+name, "/"+own)
	})
}

func (t terms) namesMoreThan(other terms) bool {
	return slices.ContainsFunc(t.names, func(name string) bool { return !other.hasName(name) })
}

// contrasts reports whether each text has a word of its own in the same place: the Windows build, the Linux build.
func (t terms) contrasts(other terms) bool {
	for place, word := range t.places {
		rival, filled := other.places[place]
		if filled && !slices.Contains(other.all, word) && !slices.Contains(t.all, rival) {
			return true
		}
	}
	return false
}

// overlap is the share of the smaller set that the other has too.
func overlap(a, b []string) float64 {
	return float64(shared(a, b)) / float64(max(1, min(len(a), len(b))))
}

func shared(a, b []string) (count int) {
	for _, key := range a {
		if slices.Contains(b, key) {
			count++
		}
	}
	return count
}

// terms are what a text says, as sets in the order of the text.
type terms struct {
	refs     []string          // issues, tickets and advisories; the first is what the text is about
	names    []string          // paths and identifiers
	symptoms []string          // the kinds of trouble
	words    []string          // stems, and symptoms
	all      []string          // words, and the words in names
	subject  string            // the first word that is no symptom
	places   map[string]string // the word before a noun, or after a preposition, by that neighbour
}

var (
	// Amounts and dates change from day to day while the finding stays.
	amount = lazy.Regexp(`(?i)\d{4}-\d\d-\d\d\S*|(^|[\s(])\d[\d.,]*\s?(%|` +
		`(of|x|st|nd|rd|th|[smhd]|ms|[kmg]i?b|second|minute|hour|day|week|month)\b|[a-z]{3,}s\b)|` +
		`\b(day|last) \d+|\b(mon|tues|wednes|thurs|fri|satur|sun|yester|to)day\b|['’]s\b`)
	numbered = lazy.Regexp(`(?i)\b(?:issue|pr|pull request) #?(\d+)\b|\bhttps?://\S+/(?:issues|pull)/(\d+)\S*`)
	term     = lazy.Regexp(`#\d+|!?[\pL\d]+(?:[-_./][\pL\d]+)*|[,;:.()]`)
	isRef    = lazy.Regexp(`^(#\d+|[A-Z]{2,}-[\d-]+|GHSA-.+)$`)
	isName   = lazy.Regexp(`\pL.*[_./].*\pL|\p{Ll}\p{Lu}\p{Ll}`)
	namePart = lazy.Regexp(`\p{Lu}?[\p{Ll}\d]+|\p{Lu}+`)
	locative = lazy.Regexp(`^(on|in|for|under|with)$`)
	ending   = lazy.Regexp(`^(.{3,}?)(ations?|ificates?|ers?|ing|ed|ies|es|s|ly|y|e)$`)
	filler   = lazy.Regexp(`^(\W|an?|the|is|are|was|were|be|been|ha[sd]|have|it|its|this|that|which|when|of|on|` +
		`in|at|to|for|from|with|by|and|or|but|as|` +
		`still|again|now|yet|since|after|before|about|keeps?|remains?|continues?|needs?|should|could|must|can|` +
		`see|makes?|looks?|like|seems?|appears?|` +
		`probably|known|open|left|there|our|days?|nights?|weeks?|row|running|runs|job|dependency|will|` +
		`fix|renew|rotate|upgrade|update|investigate)$`)

	// Each group is one symptom in its many words. failure is too general to tell findings apart.
	symptom = lazy.Regexp(`(?i)\b(?:(?P<flaky>flak\w+|intermittent\w*|sporadic\w*|now and then|unstable)|` +
		`(?P<crash>crash\w*|panic\w*|segfault\w*)|` +
		`(?P<slow>slow\w*|sluggish)|(?P<outdated>out[ -]of[ -]date|outdated|obsolete)|` +
		`(?P<missing>missing|absent|lack\w*)|(?P<leak>leak\w*)|` +
		`(?P<timeout>time[sd]? ?outs?|timing out|hangs?)|(?P<review>(?:un)?review\w*)|` +
		`(?P<conflict>conflict\w*|rebase)|(?P<duplicate>duplicat\w+|dupe)|` +
		`(?P<vulnerable>vulnerab\w+|insecure|advisory)|(?P<expiry>expir\w+)|` +
		`(?P<drop>dropp\w+|drops|fell|fall(?:s|en|ing)|declin\w+)|` +
		`(?P<idle>inactive|no activity|abandoned|stalled)|(?P<failure>fail\w*|broken?|breaks?|red))\b`)
)

// symptomMark leads the name of a symptom, which takes the place of its words.
const symptomMark = "!"

func termsOf(text string) terms {
	text = amount().ReplaceAllString(numbered().ReplaceAllString(text, "#$1$2"), " , ")
	found := terms{places: map[string]string{}}
	before := ""
	for _, word := range term().FindAllString(symptom().ReplaceAllStringFunc(text, markSymptom), -1) {
		before = found.take(word, before)
	}
	isPlain := func(word string) bool { return !strings.HasPrefix(word, symptomMark) }
	if at := slices.IndexFunc(found.all, isPlain); at >= 0 {
		found.subject = found.all[at]
	}
	return found
}

func markSymptom(text string) string {
	return symptomMark + symptom().SubexpNames()[slices.Index(symptom().FindStringSubmatch(text)[1:], text)+1]
}

// take adds a word, given the stem or preposition that comes directly before it, and gives the same for the next.
func (t *terms) take(word, before string) string {
	switch lower := strings.ToLower(word); {
	case isRef().MatchString(word):
		include(&t.refs, lower)
	case isName().MatchString(word):
		include(&t.names, lower)
		for _, part := range namePart().FindAllString(strings.TrimSuffix(path.Base(word), path.Ext(word)), -1) {
			include(&t.all, stem(part))
		}
	case strings.HasPrefix(word, symptomMark):
		include(&t.words, lower)
		if lower != symptomMark+"failure" {
			include(&t.symptoms, lower)
		}
		include(&t.all, lower)
	case locative().MatchString(lower):
		return "on"
	case !filler().MatchString(lower):
		for part := range strings.SplitSeq(lower, "-") {
			before = t.takeStem(stem(part), before)
		}
		return before
	}
	return ""
}

func (t *terms) takeStem(word, before string) string {
	include(&t.words, word)
	include(&t.all, word)
	if before != "" {
		t.places[before+" _"] = word
	}
	if before != "" && before != "on" {
		t.places["_ "+word] = before
	}
	return word
}

func stem(word string) string { return ending().ReplaceAllString(strings.ToLower(word), "$1") }

func include(set *[]string, key string) {
	if !slices.Contains(*set, key) {
		*set = append(*set, key)
	}
}
