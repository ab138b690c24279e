package proof

import (
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// changesExpectation reports whether a unit now expects something else.
// Other edits, such as to how a test is set up, are left to the run of the old tests.
func (c comparison) changesExpectation(old, now *unit) bool {
	if old.text.code == now.text.code {
		return false
	}
	after := c.after.words(now)
	isGone := func(value string) bool {
		return !slices.Contains(after, value) && !slices.Contains(c.gained.shared, value)
	}
	for _, a := range old.assertions {
		hasMoved := slices.Contains(c.gained.statements, strings.Join(a.tokens, " "))
		if hasMoved || slices.ContainsFunc(now.assertions, a.equal) {
			continue
		}
		if slices.ContainsFunc(a.values(), isGone) || a.asksOtherwise(old, now) {
			return true
		}
	}
	return replacesValue(old, now, missing(c.before.words(old), after))
}

// words gives the names and values of a unit and of the helpers that it calls.
func (s suite) words(u *unit) (all []string) {
	for _, part := range s.expand(u) {
		all = append(all, part.words...)
	}
	return all
}

func (a assertion) equal(other assertion) bool { return slices.Equal(a.tokens, other.tokens) }

// values gives an assertion's literals and constants.
func (a assertion) values() (values []string) {
	for i, t := range a.tokens {
		standsAlone := i+1 == len(a.tokens) || !among(a.tokens[i+1], "( . { : [")
		isConstant := unicode.IsUpper(rune(t[0])) && isSubject(t) && standsAlone
		if isLiteral(t) || isConstant {
			values = append(values, t)
		}
	}
	return values
}

// asksOtherwise reports whether an assertion was rewritten to ask something else of the same things.
// To ask that they be equal, where less was asked, is stricter.
func (a assertion) asksOtherwise(old, now *unit) bool {
	subjects := slices.DeleteFunc(slices.Clone(a.tokens), func(t string) bool {
		return !isLiteral(t) && !isSubject(t) || matcherName().MatchString(t)
	})
	was := a.relation()
	rewritten := false
	for _, b := range now.assertions {
		if len(missing(subjects, b.tokens)) > 0 || slices.ContainsFunc(old.assertions, b.equal) {
			continue
		}
		is := b.relation()
		isStricter := is == relation{comparison: "equal"} && (!was.negated || a.loose)
		if is == was || isStricter {
			return false
		}
		rewritten = true
	}
	return rewritten && len(subjects) > 0
}

// relation is what an assertion asks, in terms that are the same for every library.
type relation struct {
	comparison  string
	negated     bool
	alternative bool // it is met in more than one way
}

var (
	matcherName = lazy.Regexp(`^(?:assert|not[A-Z]|Not[A-Z]|Less|Greater|Contains|InDelta|DeepEqual$|reflect$)`)
	negation    = lazy.Regexp(`^(?:not|!|!==?|if)$|^(?:assert|to|is)\w*(?:Not|_ne|Fals[ey])|^[nN]ot[A-Z]`)
	nearly      = lazy.Regexp(`Almost|CloseTo|InDelta|InEpsilon|\bapprox\b|\bisclose\b`)
	less        = lazy.Regexp(` <=? |Less`)
	greater     = lazy.Regexp(` >=? |Greater`)
	equality    = lazy.Regexp(` [=!]==? | is |[eE]qual|_eq |_ne |toBe(?:Null|Undefined)? |assertIs|N(?:il|ull|oError) `)
)

func (a assertion) relation() (r relation) {
	outline := " "
	for i, t := range a.tokens {
		if isString(t) {
			continue
		}
		outline += t + " "
		endsMacro := t == "!" && i > 0 && isName(a.tokens[i-1]) && a.tokens[i-1] != "if"
		isFalse := t == "False" && i > 0 && a.tokens[i-1] == "."
		if isFalse || negation().MatchString(t) && !endsMacro {
			r.negated = !r.negated
		}
	}
	// A Go test states the condition under which it fails.
	if strings.HasPrefix(outline, " if ") {
		r.alternative = strings.Contains(outline, " && ")
	} else {
		r.alternative = strings.Contains(outline, " || ") || strings.Contains(outline, " or ")
	}
	switch {
	case nearly().MatchString(outline):
		r.comparison = "near"
	case less().MatchString(outline):
		r.comparison = "less"
	case greater().MatchString(outline):
		r.comparison = "greater"
	case equality().MatchString(outline):
		r.comparison = "equal"
	}
	return r
}

// replacesValue reports whether a line is as it was, but for a value that is lost, as in a row of a table.
func replacesValue(old, now *unit, lost []string) bool {
	before := old.lines()
	after := now.lines()
	var outlines []string
	for _, line := range missing(after, before) {
		outlines = append(outlines, withoutLiterals(line))
	}
	for _, line := range missing(before, after) {
		losesValue := slices.ContainsFunc(strings.Split(line, tokenEnd), func(t string) bool {
			return isLiteral(t) && slices.Contains(lost, t)
		})
		if losesValue && slices.Contains(outlines, withoutLiterals(line)) {
			return true
		}
	}
	return false
}

const tokenEnd = "\x00"

// lines gives the tokens of each line that decides something, joined by tokenEnd.
func (u *unit) lines() (lines []string) {
	at := 0
	for line := range strings.Lines(u.decisive.bare) {
		if all := u.decisive.slice(at, at+len(line)).tokens(); len(all) > 0 {
			lines = append(lines, strings.Join(all, tokenEnd))
		}
		at += len(line)
	}
	return lines
}

func withoutLiterals(line string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(line, tokenEnd), isLiteral), tokenEnd)
}
