package proof

import (
	"strings"
)

// source is program text without its comments. Offsets are the same in both views.
type source struct {
	code string
	bare string // also without the insides of strings, so that brackets and keywords can be trusted
}

// read splits text by the language's pattern, which matches a comment as its first
// group, or else a string. A comment that directs the compiler is kept.
func (l *language) read(text string) source {
	code := []byte(text)
	bare := []byte(text)
	for _, m := range l.lexer().FindAllStringSubmatchIndex(text, -1) {
		switch {
		case m[2] < 0:
			blank(bare[m[0]+1:m[1]-1], '_', true)
		case !strings.HasPrefix(text[m[0]:], "//go:build") && !strings.HasPrefix(text[m[0]:], "// +build"):
			blank(code[m[0]:m[1]], ' ', false)
			blank(bare[m[0]:m[1]], ' ', false)
		}
	}
	return source{string(code), string(bare)}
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
	`"(?:\\.|[^"\\])*"`,
	singleQuoted,
	"`[^`]*`",
	`\d[\w.]*`,         // a number
	`[\pL_$][\pL\w$]*`, // a name
	`[=!<>]=+|&&|\|\|`, // an operator of several characters
	`\S`,
)

// tokens are the same for two texts that a formatter would make equal.
func tokens(code string) (list []string) {
	for _, t := range token().FindAllString(code, -1) {
		if last := len(list) - 1; last >= 0 && list[last] == "," && nesting(t[0]) < 0 {
			list = list[:last]
		}
		if isString(t) {
			t = `"` + t[1:len(t)-1] + `"`
		}
		if t != ";" {
			list = append(list, t)
		}
	}
	return list
}

func isString(t string) bool { return len(t) > 1 && strings.IndexByte("\"'`", t[0]) >= 0 }

func isLiteral(t string) bool {
	switch t {
	case "true", "false", "True", "False":
		return true
	}
	return isString(t) || '0' <= t[0] && t[0] <= '9'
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
