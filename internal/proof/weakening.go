package proof

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// strength is what a test demands, the helpers that it calls included.
type strength struct {
	assertions, trivial, loose int
	rows, handlers             int
	helpers                    []string
	skips, shapes, literals    []string
}

var (
	handler       = lazy.Regexp(`\bexcept\b|\bcatch\b|\brecover\(\)|\bcatch_unwind\b|\bsuppress\(`)
	bareReturn    = lazy.Regexp(`(?m)\breturn(?: None| Ok\(\(\)\))?[ \t\r]*(?:[;}]|$)`)
	assertionName = lazy.Regexp(`^(?:[aA]ssert|[eE]xpect|[rR]equire|check|verify|ensure)[A-Z_]`)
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
		s.assertions++
		s.shapes = append(s.shapes, a.shape())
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
		usesName := func(a assertion) bool { return slices.Contains(a.tokens, name) }
		known := s.helper(name, u.file) != nil || slices.ContainsFunc(u.assertions, usesName)
		if !known && name != u.name && assertionName().MatchString(name) {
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

// judge says how a unit was weakened, or its expectations changed.
func (c comparison) judge(old, now *unit) finding {
	before := c.before.strength(old)
	after := c.after.strength(now)
	foreign := c.after.foreignChecks(now) - c.before.foreignChecks(old)
	if found := weakening(before, after, foreign); found.kind != "" {
		return found
	}
	if earlyReturns(now) > earlyReturns(old) {
		return finding{kind: ReturnsEarly, text: "returns early"}
	}

	lost := missing(before.literals, after.literals)
	gained := missing(after.literals, before.literals)
	// A value that is in none of the changed files did not merely move.
	valueGone := slices.ContainsFunc(lost, func(value string) bool { return !slices.Contains(c.literals, value) })
	lostRows := after.rows < before.rows && len(lost) > 0 && len(gained) == 0
	if lostRows && (valueGone || c.shrunk) {
		return finding{kind: FewerCases, text: "has fewer cases"}
	}

	restructured := len(missing(after.helpers, before.helpers)) > 0 || len(old.assertions) > len(now.assertions)
	valueReplaced := len(lost) > 0 && len(gained) > 0
	reworded := valueReplaced || len(missing(before.shapes, after.shapes)) > 0
	if valueGone || reworded && !restructured {
		return finding{kind: ExpectationChanged, text: "has a changed value or expectation"}
	}
	return finding{}
}

// weakening compares what a unit demands. foreign is how many more checks it now leaves to helpers out of sight.
func weakening(before, after strength, foreign int) finding {
	newSkips := missing(after.skips, before.skips)
	left := after.assertions + foreign
	fewer := left < before.assertions
	fewerStrict := after.assertions-after.loose < before.assertions-before.loose
	noneAdded := before.assertions > 0 && after.assertions <= before.assertions
	switch {
	case len(newSkips) > 0:
		marker := verify.Clip(newSkips[0], longestMarker)
		return finding{kind: TestSkipped, detail: marker, text: fmt.Sprintf("may be skipped (%s)", marker)}
	case fewer && after.trivial > before.trivial:
		return finding{kind: TrivialAssertion, text: "has an assertion that can no longer fail"}
	case fewer:
		return finding{
			kind:   FewerAssertions,
			detail: fmt.Sprintf("%d/%d", max(0, left), before.assertions),
			text:   fmt.Sprintf("has fewer assertions (%d, was %d)", max(0, left), before.assertions),
		}
	case after.loose > before.loose && fewerStrict:
		return finding{kind: LooserAssertion, text: "has a looser assertion"}
	case after.handlers > before.handlers && noneAdded:
		return finding{kind: CatchesFailures, text: "now catches failures"}
	}
	return finding{}
}

func (s suite) literals() []string {
	var all strength
	for _, u := range s.units() {
		all.add(u)
	}
	return all.literals
}
