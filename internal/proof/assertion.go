package proof

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// assertion is one place where a test can fail.
type assertion struct {
	at      int
	tokens  []string
	trivial bool // it holds whatever the code does
	loose   bool // it asks only that there be a value
}

var (
	goFailure = lazy.Regexp(`\.(?:Error|Fatal|Fail)\w*\($`)
	goLibrary = lazy.Regexp(`^(?:assert|require)\.`)
	looseForm = anyOf(
		`(?i)toBeDefined`,
		`toBeTruthy`,
		`not \. toBe(?:Null|Undefined)`,
		`NotN(?:one|ull|il)\b`,
		`is not None$`,
		`expect \. anything`,
	)
	// Names that say how a thing is asserted, not what.
	assertionWord = anyOf(
		`^(?:t|self|not|in|is|and|or|if|else|nil|null|None|undefined)$`,
		`^(?:expect|require|to[A-Z]\w*|to|be)$`,
		`^assert(?:_eq|_ne|True|False|That|Same|In|(?:Not)?(?:Equals?|Null)|Is(?:Not)?(?:None)?)?$`,
		`^(?:deep|strict|deepStrict|is|Not|No)?(?:[eE]qual(?:To)?|True|False|Nil|Error)$`,
	)
	// A condition that is settled by a constant, for an assertion that must hold and for a Go branch that fails.
	alwaysHolds = lazy.Regexp(`(?:\bor|\|\|) (?:True|true|1)\b|\b(?:True|true) (?:or\b|\|\|)`)
	neverFails  = lazy.Regexp(`&& false\b|\bfalse &&|^if false\b| := .* false$`)
)

func (l *language) assertions(s source) (found []assertion) {
	for _, m := range l.assertion().FindAllStringIndex(s.bare, -1) {
		if a, asserts := readAssertion(s, m[0], m[1]); asserts {
			found = append(found, a)
		}
	}
	return found
}

// readAssertion reads the statement whose head, such as "expect(", lies between two offsets.
func readAssertion(s source, start, headEnd int) (a assertion, asserts bool) {
	head := s.bare[start:headEnd]
	end := s.statementEnd(start)
	if head == "expect(" {
		afterSubject := s.bare[min(s.closing(headEnd-1), end):end]
		if !strings.Contains(afterSubject, ".") {
			return assertion{}, false // without a matcher it asserts nothing
		}
	}
	code := s.code[start:end]
	settled := alwaysHolds()
	unconditional := failsOutright(head)
	if goFailure().MatchString(head) && !goLibrary().MatchString(head) {
		code = guard(s, start)
		settled = neverFails()
		unconditional = !strings.HasPrefix(code, "if")
	}
	a = assertion{at: start, tokens: tokens(strings.Replace(code, "assert.ok(", "assert(", 1))}
	text := strings.Join(a.tokens, " ")
	if !unconditional {
		hasSubject := slices.ContainsFunc(a.tokens, isSubject)
		a.trivial = settled.MatchString(text) || !hasSubject || comparesItself(a.tokens)
	}
	a.loose = looseForm().MatchString(text)
	return a, true
}

func failsOutright(head string) bool {
	throws := strings.HasPrefix(head, "throw") || strings.HasPrefix(head, "raise")
	return throws || among(head, "panic! fail( self.fail( pytest.fail(")
}

// guard returns the condition under which a Go test fails at the offset, or "".
func guard(s source, at int) string {
	open := s.opening(at)
	header := strings.TrimPrefix(strings.TrimLeft(s.code[s.lineStart(open):open], "} \t"), "else ")
	if strings.HasPrefix(header, "if ") {
		return header
	}
	return ""
}

func isName(t string) bool {
	first, _ := utf8.DecodeRuneInString(t)
	return (unicode.IsLetter(first) || first == '_' || first == '$') && !isLiteral(t)
}

func isSubject(t string) bool { return isName(t) && !assertionWord().MatchString(t) }

var selfComparison = anyOf(
	`^(?:assert|if|assert !? ?\() (.+) (?:===?|!=|is) (.+?)(?: \))?$`,
	`^expect \( (.+) \) \. to\w+ \( (.+) \)$`,
	`(?:[eE]quals?|_eq !) \( (?:t , )?(.+) \)$`,
)

// comparesItself finds a == a, equal(a, a) and expect(a).toBe(a).
func comparesItself(all []string) bool {
	text := strings.Join(all, " ")
	m := selfComparison().FindStringSubmatch(text)
	switch {
	case m == nil:
		return false
	case m[1] != "":
		return m[1] == m[2] || m[1] == m[2]+" )"
	case m[3] != "":
		return m[3] == m[4]
	}
	half := m[5][:max(0, len(m[5])-len(" , "))/2]
	return m[5] == half+" , "+half
}

// shape is an assertion without the names that a refactoring may change.
func (a assertion) shape() string {
	shape := slices.Clone(a.tokens)
	for i, t := range shape {
		isCall := i+1 < len(shape) && shape[i+1] == "("
		first, _ := utf8.DecodeRuneInString(t)
		isConstant := unicode.IsUpper(first) && !isCall
		if isSubject(t) && !isConstant && !strings.HasPrefix(t, "assert") {
			shape[i] = "_"
		}
	}
	return strings.Join(shape, " ")
}
