package verify

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// strength is what a test demands, the helpers that it calls included.
type strength struct {
	assertions, trivial, loose int
	rows, handlers             int
	helpers                    []string
	skips, shapes, literals    []string
}

var (
	handler     = lazy.Regexp(`\bexcept\b|\bcatch\b|\brecover\(\)|\bcatch_unwind\b|\bsuppress\(`)
	bareReturn  = lazy.Regexp(`(?m)\breturn(?: None| Ok\(\(\)\))?[ \t\r]*(?:[;}]|$)`)
	checkerName = lazy.Regexp(`^(?:[aA]ssert|[eE]xpect|[rR]equire|check|verify|ensure)[A-Z_]`)
)

func (s suite) strength(u *unit) (total strength) {
	for _, part := range s.expand(u) {
		total.add(part)
		if part != u {
			total.helpers = append(total.helpers, part.name)
		}
	}
	return total
}

func (s *strength) add(u *unit) {
	for _, a := range u.assertions {
		switch {
		case a.trivial:
			s.trivial++
			continue
		case a.loose:
			s.loose++
		}
		s.assertions, s.shapes = s.assertions+1, append(s.shapes, a.shape())
	}
	for i, t := range u.tokens {
		if isLiteral(t) {
			s.literals = append(s.literals, t)
		} else if i > 0 && nesting(t[0]) > 0 && among(u.tokens[i-1], "{ [ ,") {
			s.rows++
		}
	}
	s.skips = append(s.skips, u.skips...)
	s.handlers += len(handler().FindAllString(u.text.bare, -1))
}

// earlyReturns counts those that come before an assertion, and do not follow one that failed.
func earlyReturns(u *unit) (n int) {
	for _, m := range bareReturn().FindAllStringIndex(u.text.bare, -1) {
		block := u.text.opening(m[0])
		afterFailure := u.file.language.extensions == ".go" && guard(u.text, m[0]) != "" &&
			slices.ContainsFunc(u.assertions, func(a assertion) bool { return block < a.at && a.at < m[0] })
		rest := u.text.bare[m[0]:]
		if !afterFailure && (u.file.language.assertion().MatchString(rest) || called().MatchString(rest)) {
			n++
		}
	}
	return n
}

// foreignChecks counts calls to what is named like an assertion but defined out of sight.
func (s suite) foreignChecks(u *unit) (n int) {
	for _, name := range u.calls {
		known := s.helper(name, u.file) != nil || slices.ContainsFunc(u.assertions, func(a assertion) bool { return slices.Contains(a.tokens, name) })
		if !known && name != u.name && checkerName().MatchString(name) {
			n++
		}
	}
	return n
}

// comparison holds both sides of a change.
type comparison struct {
	before, after suite
	literals      []string // all that the changed files now hold
	shrunk        bool     // they held more before
}

// judge says how a unit was weakened or its expectations changed, or "" if neither.
func (c comparison) judge(old, now *unit) (what string, grave bool) {
	a := c.before.strength(old)
	b := c.after.strength(now)
	if what := weakening(a, b, c.after.foreignChecks(now)-c.before.foreignChecks(old)); what != "" {
		return what, true
	}
	if earlyReturns(now) > earlyReturns(old) {
		return "returns early", true
	}
	lost := missing(a.literals, b.literals)
	gained := missing(b.literals, a.literals)
	gone := slices.ContainsFunc(lost, func(l string) bool { return !slices.Contains(c.literals, l) })
	restructured := len(missing(b.helpers, a.helpers)) > 0 || len(old.assertions) > len(now.assertions)
	switch {
	case b.rows < a.rows && len(lost) > 0 && len(gained) == 0 && (gone || c.shrunk):
		return "has fewer cases", true
	case gone, !restructured && (len(lost) > 0 && len(gained) > 0 || len(missing(a.shapes, b.shapes)) > 0):
		return "has a changed value or expectation", false
	}
	return "", false
}

func weakening(a, b strength, foreign int) string {
	fewer := b.assertions+foreign < a.assertions
	switch skips := missing(b.skips, a.skips); {
	case len(skips) > 0:
		return fmt.Sprintf("may be skipped (%s)", clip(skips[0], 60))
	case fewer && b.trivial > a.trivial:
		return "has an assertion that can no longer fail"
	case fewer:
		return fmt.Sprintf("has fewer assertions (%d, was %d)", max(0, b.assertions+foreign), a.assertions)
	case b.loose > a.loose && b.assertions-b.loose < a.assertions-a.loose:
		return "has a looser assertion"
	case b.handlers > a.handlers && a.assertions > 0 && b.assertions <= a.assertions:
		return "now catches failures"
	}
	return ""
}

func (s suite) literals() []string {
	var all strength
	for _, u := range s.units() {
		all.add(u)
	}
	return all.literals
}
