package proof

import (
	"slices"
	"strings"
)

// pair finds what each old unit became. A test became one of its name, or else the one most like it.
func pair(before, after suite, renamed map[string]string) map[*unit]*unit {
	pairs := map[*unit]*unit{}
	olds := before.units()
	free := after.units()
	match := func(least float64, eligible func(a, b *unit) bool) {
		for _, old := range olds {
			if pairs[old] != nil {
				continue
			}
			if i := likest(old, free, least, eligible); i >= 0 {
				pairs[old] = free[i]
				free = slices.Delete(free, i, i+1)
			}
		}
	}
	inPlace := func(a, b *unit) bool { return a.name == b.name && renamed[a.file.path] == b.file.path }
	match(1, inPlace)
	match(1, func(a, b *unit) bool { return a.isTest && slices.Equal(a.tokens, b.tokens) })
	match(0, inPlace)
	match(0, func(a, b *unit) bool { return a.isTest && a.name == b.name })
	newTests := slices.Clone(free)
	match(0.6, func(a, _ *unit) bool { return a.isTest })
	for _, old := range olds {
		if !old.isTest || pairs[old] != nil {
			continue
		}
		if i := slices.IndexFunc(newTests, old.mergedInto); i >= 0 {
			pairs[old] = newTests[i]
		}
	}
	return pairs
}

// mergedInto reports whether a larger test has nearly all the names and values of this one, as a table would.
func (u *unit) mergedInto(other *unit) bool {
	own := slices.Compact(slices.Clone(u.words))
	return other.isTest && len(own) > 0 && 4*len(missing(own, other.words)) <= len(own)
}

func likest(old *unit, candidates []*unit, least float64, eligible func(a, b *unit) bool) int {
	found := -1
	for i, c := range candidates {
		if c.isTest != old.isTest || c.file.language != old.file.language || !eligible(old, c) {
			continue
		}
		if l := likeness(old.words, c.words); l > least || l == least && found < 0 {
			found = i
			least = l
		}
	}
	return found
}

// likeness is the share that two sorted lists have in common.
func likeness(a, b []string) float64 {
	total := len(a) + len(b)
	common := 0
	if total == 0 {
		return 1
	}
	for len(a) > 0 && len(b) > 0 {
		switch strings.Compare(a[0], b[0]) {
		case -1:
			a = a[1:]
		case 1:
			b = b[1:]
		default:
			a = a[1:]
			b = b[1:]
			common += 2
		}
	}
	return float64(common) / float64(total)
}

// boilerplate is in most tests, so it does not tell one from another.
const boilerplate = `func t testing T if got want Error Errorf Fatal Fatalf def self assert assertEqual
	async await const expect toBe test fn assert_eq Test public void assertEquals`

func words(tokens []string) []string {
	common := strings.Fields(boilerplate)
	return slices.DeleteFunc(slices.Sorted(slices.Values(tokens)), func(t string) bool {
		return !isLiteral(t) && !isName(t) || slices.Contains(common, t)
	})
}
