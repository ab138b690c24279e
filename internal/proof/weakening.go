package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// strength is what a test demands, the helpers that it calls included.
type strength struct {
	assertions, trivial, loose int
	rows, handlers             int
	skips, literals            []string
	statements                 []string // the assertions that count
}

var (
	handler       = lazy.Regexp(`\bexcept\b|\bcatch\b|\brecover\(\)|\bcatch_unwind\b|\bsuppress\(`)
	bareReturn    = lazy.Regexp(`(?m)\breturn(?: None| Ok\(\(\)\))?[ \t\r]*(?:[;}]|$)`)
	assertionName = lazy.Regexp(`^(?:[aA]ssert|[eE]xpect|[rR]equire|check|verify|ensure)[A-Z_]`)
)

func (s suite) strength(u *unit) (total strength) {
	for _, part := range s.expand(u) {
		total.add(part)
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
		s.statements = append(s.statements, strings.Join(a.tokens, " "))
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
		afterFailure := u.file.language.extensions == ".go" && guard(u.text, m[0]).code != "" &&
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
	for _, c := range u.calls {
		usesName := func(a assertion) bool { return slices.Contains(a.tokens, c.name) }
		known := s.helper(c, u.file) != nil || slices.ContainsFunc(u.assertions, usesName)
		if !known && c.name != u.name && assertionName().MatchString(c.name) {
			n++
		}
	}
	return n
}

// comparison holds both sides of a change.
type comparison struct {
	before, after suite
	gained        gains
}

// gains is what units hold now and did not hold before. What another unit lost may have moved there.
type gains struct {
	literals   []string
	statements []string // of tests that are not skipped
	shared     []string // the names and values outside tests, where any test can use them
}

func gainsOf(after suite, pairs map[*unit]*unit) (all gains) {
	was := map[*unit]*unit{}
	for old, now := range pairs {
		if was[now] == nil || old.at < was[now].at {
			was[now] = old
		}
	}
	for _, now := range after.units() {
		old := cmp.Or(was[now], &unit{})
		var had, has strength
		had.add(old)
		has.add(now)
		all.literals = append(all.literals, missing(has.literals, had.literals)...)
		switch {
		case !now.isTest:
			all.shared = append(all.shared, missing(now.words, old.words)...)
		case len(has.skips) == 0:
			all.statements = append(all.statements, missing(has.statements, had.statements)...)
		}
	}
	return all
}

// judge says how a unit was weakened, or its expectations changed. now is nil if the unit is gone.
func (c comparison) judge(old, now *unit) finding {
	if now == nil && old.isTest {
		return finding{kind: TestDeleted, text: "was deleted, or is no longer run as a test"}
	}
	if now == nil {
		return finding{}
	}
	before := c.before.strength(old)
	after := c.after.strength(now)
	// A marker outside the tests may be meant for the new ones.
	if old == old.file.rest && len(now.file.tests) > len(old.file.tests) {
		after.skips = slices.DeleteFunc(after.skips, func(marker string) bool { return !focus().MatchString(marker) })
	}
	lostStatements := missing(before.statements, after.statements)
	moved := len(lostStatements) - len(missing(lostStatements, c.gained.statements))
	foreign := c.after.foreignChecks(now) - c.before.foreignChecks(old)
	if found := weakening(before, after, moved+foreign); found.kind != "" {
		return found
	}
	if earlyReturns(now) > earlyReturns(old) {
		return finding{kind: ReturnsEarly, text: "returns early"}
	}

	lost := missing(before.literals, after.literals)
	onlyLost := len(missing(after.literals, before.literals)) == 0
	if after.rows < before.rows && onlyLost && len(missing(lost, c.gained.literals)) > 0 {
		return finding{kind: FewerCases, text: "has fewer cases"}
	}
	if c.changesExpectation(old, now) {
		return finding{kind: ExpectationChanged, text: "has a changed value or expectation"}
	}
	return finding{}
}

// weakening compares what a unit demands. elsewhere is how many of its checks went to other tests,
// or to helpers out of sight.
func weakening(before, after strength, elsewhere int) finding {
	newSkips := missing(after.skips, before.skips)
	left := after.assertions + elsewhere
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
