package proof

import (
	"bytes"
	"strings"
)

// source is program text without its comments. Offsets are the same in both views, and in the file.
type source struct {
	code string
	bare string // has "___" for each string, so that brackets and keywords can be trusted
}

// read splits text by the language's pattern, which matches a comment as its first group, or else a string.
func (l *language) read(text string) source {
	code := []byte(text)
	bare := []byte(text)
	for _, m := range l.lexer().FindAllStringSubmatchIndex(text, -1) {
		from := m[0]
		to := m[1]
		if m[2] >= 0 || isDocstring(text[from:to], bare[:from]) {
			blank(code[from:to], ' ', false)
			blank(bare[from:to], ' ', false)
			continue
		}
		if among(text[from:from+1], "( , = :") { // a regular expression, with the marks around it
			from += strings.IndexByte(text[from:], '/')
			to--
		}
		blank(bare[from:to], '_', true)
		bare[from] = '"'
		bare[to-1] = '"'
	}
	return source{string(code), string(bare)}
}

// isDocstring reports whether a string in three quotes opens a file or a block.
func isDocstring(literal string, before []byte) bool {
	if !strings.HasPrefix(literal, `"""`) && !strings.HasPrefix(literal, "'''") {
		return false
	}
	code := bytes.TrimSpace(before)
	startsLine := bytes.HasSuffix(bytes.TrimRight(before, " \tr"), []byte("\n"))
	return len(code) == 0 || startsLine && bytes.HasSuffix(bytes.TrimRight(code, " \t\r\nr"), []byte(":"))
}

func blank(text []byte, with byte, newlines bool) {
	for i := range text {
		if newlines || text[i] != '\n' {
			text[i] = with
		}
	}
}

func (s source) slice(from, to int) source { return source{s.code[from:to], s.bare[from:to]} }

// without blanks the given ranges, each a start and an end.
func (s source) without(ranges [][]int) source {
	code := []byte(s.code)
	bare := []byte(s.bare)
	for _, r := range ranges {
		blank(code[r[0]:r[1]], ' ', false)
		blank(bare[r[0]:r[1]], ' ', false)
	}
	return source{string(code), string(bare)}
}

func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// scan returns the first offset from at on where one of stops stands outside brackets,
// or where the enclosing bracket closes.
func (s source) scan(at int, stops string) int {
	for depth := 0; at < len(s.bare); at++ {
		if depth == 0 && strings.IndexByte(stops, s.bare[at]) >= 0 {
			break
		}
		depth += nesting(s.bare[at])
		if depth < 0 {
			break
		}
	}
	return at
}

// closing returns the offset after the bracket that closes the one at open.
func (s source) closing(open int) int { return min(s.scan(open+1, "")+1, len(s.bare)) }

// opening returns the offset of the bracket that encloses at, or 0.
func (s source) opening(at int) int {
	for depth := 0; at > 0 && depth <= 0; {
		at--
		depth += nesting(s.bare[at])
	}
	return at
}

func (s source) lineStart(at int) int { return strings.LastIndexByte(s.bare[:at], '\n') + 1 }

// statementEnd follows a chain of calls over line ends.
func (s source) statementEnd(at int) int {
	for {
		at = s.scan(at, ";\n")
		if at == len(s.bare) || s.bare[at] != '\n' || !strings.HasPrefix(strings.TrimSpace(s.bare[at:]), ".") {
			return at
		}
		at++
	}
}

// indentedEnd returns where the block ends whose header holds the offset at.
func (s source) indentedEnd(at int) int {
	start := s.lineStart(at)
	depth := indent(s.bare[start:])
	for end := s.scan(start, "\n"); end < len(s.bare); end = s.scan(end+1, "\n") {
		next, _, _ := strings.Cut(s.bare[end+1:], "\n")
		if strings.TrimSpace(next) != "" && indent(next) <= depth {
			return end
		}
	}
	return len(s.bare)
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// decorated returns where the decorators, annotations or attributes above the offset at begin.
func (s source) decorated(at int) int {
	start := s.lineStart(at)
	for {
		end := len(strings.TrimRight(s.bare[:start], " \t\r\n"))
		if end > 0 && nesting(s.bare[end-1]) < 0 {
			end = s.opening(end - 1)
		}
		above := s.lineStart(end)
		text := strings.TrimSpace(s.bare[above:start])
		decorates := strings.HasPrefix(text, "@") || strings.HasPrefix(text, "#[")
		if !decorates || strings.HasSuffix(text, "}") {
			return start
		}
		start = above
	}
}

var token = anyOf(
	`"_*"`,
	`\d[\w.]*`,               // a number
	`[\pL_$][\pL\w$]*`,       // a name
	`[=!<>]=+|&&|\|\||[=-]>`, // an operator of several characters
	`\S`,
)

// tokens are the same for two texts that a formatter would make equal.
func (s source) tokens() (list []string) {
	for _, m := range token().FindAllStringIndex(s.bare, -1) {
		t := s.code[m[0]:m[1]]
		last := len(list) - 1
		switch {
		case t == ";":
			continue
		case isString(s.bare[m[0]:m[1]]):
			t = `"` + unquote(t) + `"`
		case last >= 0 && list[last] == "," && nesting(t[0]) < 0:
			list = list[:last]
		case isLiteral(t) && endsInSign(list):
			list = list[:last]
			t = "-" + t
		}
		list = append(list, t)
	}
	return list
}

// endsInSign reports whether the last token is a minus that subtracts from nothing.
func endsInSign(list []string) bool {
	last := len(list) - 1
	return last >= 1 && list[last] == "-" && among(list[last-1], "( [ { , : = == != === !== < > <= >=")
}

// unquote takes off a string's quotes, and the marks of a raw string in Rust.
func unquote(literal string) string {
	literal = strings.Trim(strings.TrimLeft(literal, "br"), "#")
	if len(literal) < 2 {
		return literal
	}
	return literal[1 : len(literal)-1]
}

func isString(t string) bool { return len(t) > 1 && t[0] == '"' }

func isLiteral(t string) bool {
	switch t {
	case "":
		return false
	case "true", "false", "True", "False":
		return true
	}
	isNegative := len(t) > 1 && t[0] == '-' && t != "->"
	return isString(t) || isNegative || '0' <= t[0] && t[0] <= '9'
}

// among reports whether word is one of the space-separated words in list.
func among(word, list string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}

// missing returns what is left of a once each element of b has cancelled one equal to it.
func missing(a, b []string) (left []string) {
	have := map[string]int{}
	for _, s := range b {
		have[s]++
	}
	for _, s := range a {
		have[s]--
		if have[s] < 0 {
			left = append(left, s)
		}
	}
	return left
}
