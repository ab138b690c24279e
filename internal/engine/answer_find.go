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

// span is where an object stands in a message.
type span struct{ start, end int }

// findAnswer gives the last object that is meant as an answer, or an empty span. An agent may quote
// a small object after its answer, such as {"status": "ok"}. That must not turn a refusal into a success.
func findAnswer(message string) (start, end int) {
	found := answerObjects(message)
	if len(found) == 0 {
		return 0, 0
	}
	for _, at := range slices.Backward(found) {
		answer, _ := parseAnswer(message[at.start:at.end]) // The caller reports the faults of the one that counts.
		if answer.holdsWorkBack() && answer.givesReasons() {
			return at.start, at.end
		}
		if answer.givesReasons() {
			break
		}
	}
	last := found[len(found)-1]
	return last.start, last.end
}

func (a Answer) givesReasons() bool {
	return a.Summary != "" || a.Handover != "" || len(a.Findings)+len(a.Escalations) > 0
}

func (a Answer) holdsWorkBack() bool {
	isUndone := a.Status != "" && a.Status != Done
	return isUndone || a.Verdict == Reject || len(a.Escalations) > 0
}

// answerObjects finds the objects that use an answer's keys, even malformed ones.
// Its time is linear, whatever the message holds.
func answerObjects(message string) (found []span) {
	for at := 0; ; {
		match := objectStart().FindStringSubmatchIndex(message[at:])
		if match == nil {
			return found
		}
		from := at + match[0]
		firstKey := strings.Trim(message[from:at+match[1]], "{\"': \t\r\n")
		length, keys, valid := scanObject(message[from:])
		at = from + length
		isOnlyATitle := len(keys) == 1 && plainName(keys[0]) == "title" && len(found) == 0
		if !isOnlyATitle && !isAnswerKey(firstKey) && !slices.ContainsFunc(keys, isAnswerKey) {
			continue
		}
		if !valid { // An object inside it must not pass for the answer.
			at = from + lengthByBraces(message[from:])
		}
		found = append(found, span{from, at})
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
			for _, inner := range wrappedIn(m) {
				keys = append(keys, inner.name)
			}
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

// wrappedIn gives the keys of an answer that a model has put one level down, as in {"plan": {"steps": []}}.
// A status alone does not show an answer, since many quoted objects have one.
func wrappedIn(m member) []member {
	if !slices.Contains([]string{"plan", "result", "response", "output", "report", "review"}, plainName(m.name)) {
		return nil
	}
	inner := membersOf(m.value)
	showsAnswer := func(in member) bool {
		return isAnswerKey(in.name) && !slices.Contains([]string{"status", "usage"}, plainName(in.name))
	}
	if !slices.ContainsFunc(inner, showsAnswer) {
		return nil
	}
	return inner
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
