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
	tokens  []string // without its message
	message []int    // the start and the end of what it prints when it fails
	trivial bool     // it holds whatever the code does
	loose   bool     // it asks only that there be a value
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
	statement := s.slice(start, end)
	from, to := messageOf(statement)
	statement = statement.without([][]int{{from, to}})
	settled := alwaysHolds()
	unconditional := failsOutright(head)
	if goFailure().MatchString(head) && !goLibrary().MatchString(head) {
		statement = guard(s, start)
		settled = neverFails()
		unconditional = statement.code == ""
	}
	a = assertion{at: start, tokens: statement.tokens(), message: []int{start + from, start + to}}
	if head == "assert.ok(" {
		a.tokens = slices.Delete(a.tokens, 1, min(3, len(a.tokens)))
	}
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

// guard returns the condition under which a Go test fails at the offset. It is empty if there is none.
func guard(s source, at int) source {
	open := s.opening(at)
	header := strings.TrimPrefix(strings.TrimLeft(s.code[s.lineStart(open):open], "} \t"), "else ")
	if strings.HasPrefix(header, "if ") {
		return s.slice(open-len(header), open)
	}
	return source{}
}

var (
	takesOneValue  = lazy.Regexp(`^(?:assert!?|\.?assert\.?(?:ok|True|False|IsNone))\(`)
	takesTwoValues = lazy.Regexp(`^\.?assert[\w.]*(?:[eE]quals?|_eq!|_ne!|In)\(|^require\.\w*Equal\(`)
	startsMessage  = lazy.Regexp(`^,\s*f?"`)
)

// messageOf finds what an assertion prints when it fails. The range is empty if there is nothing.
func messageOf(s source) (from, to int) {
	at := strings.IndexByte(s.bare, '(') + 1
	switch {
	case strings.HasPrefix(s.bare, "assert "):
		return s.scan(0, ","), len(s.bare)
	case takesOneValue().MatchString(s.bare):
		at = s.scan(at, ",")
	case takesTwoValues().MatchString(s.bare):
		if strings.HasPrefix(s.bare[at:], "t,") {
			at += len("t,")
		}
		at = s.scan(min(s.scan(at, ",")+1, len(s.bare)), ",")
	default:
		return 0, 0
	}
	if !startsMessage().MatchString(s.bare[at:]) {
		return 0, 0
	}
	return at, s.scan(at, "")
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
