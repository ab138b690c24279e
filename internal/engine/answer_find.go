package engine

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	// objectStart matches a brace and a first key. A key without quotes counts only where the brace
	// starts a line, since prose often quotes code.
	objectStart = lazy.Regexp(`\{\s*["']([^"'\n]*)|(?m:^)\{\s*(\w+)\s*:`)
	quotedKey   = lazy.Regexp(`"([^"\n]*)"\s*:`)
)

// lastAnswer finds the last object that is meant as an answer, even a malformed one.
// Its time is linear, whatever the message holds.
func lastAnswer(message string) (start, end int) {
	for at := 0; ; {
		match := objectStart().FindStringSubmatchIndex(message[at:])
		if match == nil {
			return start, end
		}
		from := at + match[0]
		firstKey := strings.Trim(message[from:at+match[1]], "{\"': \t\r\n")
		length, keys, valid := scanObject(message[from:])
		at = from + length
		isOnlyATitle := len(keys) == 1 && plainName(keys[0]) == "title" && end == 0
		if !isOnlyATitle && !isAnswerKey(firstKey) && !slices.ContainsFunc(keys, isAnswerKey) {
			continue
		}
		if !valid { // An object inside it must not pass for the answer.
			at = from + lengthByBraces(message[from:])
		}
		start = from
		end = at
	}
}

// scanObject gives the length of the object that text starts with, and its keys.
// A malformed object is taken only as far as it is valid.
func scanObject(text string) (length int, keys []string, valid bool) {
	var object json.RawMessage
	err := json.NewDecoder(strings.NewReader(text)).Decode(&object)
	if err == nil {
		for _, m := range membersOf(object) {
			keys = append(keys, m.name)
		}
		return len(object), keys, true
	}
	length = len(text)
	if syntax, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		length = min(length, max(1, int(syntax.Offset)-1))
	}
	for _, match := range quotedKey().FindAllStringSubmatch(text[:length], -1) {
		keys = append(keys, match[1])
	}
	return length, keys, false
}

// lengthByBraces finds the brace that closes the first one. It gives all of text if there is none.
func lengthByBraces(text string) int {
	depth := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// asJSON mends the usual slips in an object: a last comma, a line break in a text, single quotes
// and keys without quotes. YAML allows them all.
func asJSON(object string) (json.RawMessage, error) {
	var valid json.RawMessage
	err := json.Unmarshal([]byte(object), &valid)
	if err == nil {
		return valid, nil
	}
	var fields map[string]any
	if yaml.Unmarshal([]byte(object), &fields) != nil {
		return nil, err
	}
	for name, value := range fields {
		// YAML makes a key out of other slips, such as a comment or a missing colon, and so hides the real key.
		if value == nil && !isAnswerKey(name) || strings.ContainsAny(name, `"':/`) {
			return nil, err
		}
	}
	return json.Marshal(fields)
}
