package verify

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
	looseForm = lazy.Regexp(`(?i)toBeDefined|toBeTruthy|not \. toBe(?:Null|Undefined)|NotN(?:one|ull|il)\b|is not None$|expect \. anything`)
	// Names that say how a thing is asserted, not what.
	assertionWord = lazy.Regexp(`^(?:t|self|not|in|is|and|or|if|else|nil|null|None|undefined|expect|require|to[A-Z]\w*|to|be|` +
		`assert(?:_eq|_ne|True|False|That|Same|In|(?:Not)?(?:Equals?|Null)|Is(?:Not)?(?:None)?)?|` +
		`(?:deep|strict|deepStrict|is|Not|No)?(?:[eE]qual(?:To)?|True|False|Nil|Error))$`)
	// A condition that is settled by a constant, for an assertion that must hold and for a Go branch that fails.
	alwaysHolds = lazy.Regexp(`(?:\bor|\|\|) (?:True|true|1)\b|\b(?:True|true) (?:or\b|\|\|)`)
	neverFails  = lazy.Regexp(`&& false\b|\bfalse &&|^if false\b| := .* false$`)
)

func (l *language) assertions(s source) (found []assertion) {
	for _, m := range l.assertion().FindAllStringIndex(s.bare, -1) {
		head := s.bare[m[0]:m[1]]
		code := s.code[m[0]:s.statementEnd(m[0])]
		settled := alwaysHolds()
		if head == "expect(" && !strings.Contains(s.bare[min(s.closing(m[1]-1), m[0]+len(code)):m[0]+len(code)], ".") {
			continue // without a matcher it asserts nothing
		}
		unconditional := among(head, "panic! fail( self.fail( pytest.fail(") || strings.HasPrefix(head, "throw") || strings.HasPrefix(head, "raise")
		if goFailure().MatchString(head) && !goLibrary().MatchString(head) {
			code = guard(s, m[0])
			settled = neverFails()
			unconditional = !strings.HasPrefix(code, "if")
		}
		a := assertion{at: m[0], tokens: tokens(strings.Replace(code, "assert.ok(", "assert(", 1))}
		text := strings.Join(a.tokens, " ")
		a.trivial = !unconditional && (settled.MatchString(text) || !slices.ContainsFunc(a.tokens, isSubject) || comparesItself(a.tokens))
		a.loose = looseForm().MatchString(text)
		found = append(found, a)
	}
	return found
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

var selfComparison = lazy.Regexp(`^(?:assert|if|assert !? ?\() (.+) (?:===?|!=|is) (.+?)(?: \))?$|^expect \( (.+) \) \. to\w+ \( (.+) \)$|` +
	`(?:[eE]quals?|_eq !) \( (?:t , )?(.+) \)$`)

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
		if first, _ := utf8.DecodeRuneInString(t); isSubject(t) && !strings.HasPrefix(t, "assert") && (isCall || !unicode.IsUpper(first)) {
			shape[i] = "_"
		}
	}
	return strings.Join(shape, " ")
}
