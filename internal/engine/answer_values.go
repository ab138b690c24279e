package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// This file reads valid JSON as the type that is wanted, whichever type it has.

// member is a key of an object, with its value.
type member struct {
	name  string
	value json.RawMessage
}

// membersOf keeps the order in which they were written. It gives none for a value that is no object.
func membersOf(value json.RawMessage) (members []member) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		var m member
		name, _ := decoder.Token()
		m.name, _ = name.(string)
		if decoder.Decode(&m.value) != nil {
			break
		}
		members = append(members, m)
	}
	return members
}

// entriesOf gives the entries of those values that are lists, and the other values as they are.
func entriesOf(values []json.RawMessage) (entries []json.RawMessage) {
	for _, value := range values {
		var list []json.RawMessage
		if json.Unmarshal(value, &list) != nil {
			list = []json.RawMessage{value}
		}
		entries = append(entries, list...)
	}
	return entries
}

// deepestWords bounds the work on a value that is nested without end.
const deepestWords = 5

// wordsOf writes any value as text for people.
func wordsOf(value json.RawMessage, depth int) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	var parts []string
	switch {
	case depth > deepestWords:
		return string(value)
	case value[0] == '[':
		for _, entry := range entriesOf([]json.RawMessage{value}) {
			parts = append(parts, wordsOf(entry, depth+1))
		}
	case value[0] == '{':
		for _, m := range membersOf(value) {
			if words := wordsOf(m.value, depth+1); words != "" {
				parts = append(parts, m.name+": "+words)
			}
		}
	default:
		return string(value)
	}
	return strings.Join(parts, "; ")
}

// textOf gives a line for each entry of a list.
func textOf(values []json.RawMessage) string {
	var lines []string
	for _, entry := range entriesOf(values) {
		lines = append(lines, wordsOf(entry, 0))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// listOf leaves out the entries that only say that there are none.
func listOf(values []json.RawMessage) (list []string) {
	for _, entry := range entriesOf(values) {
		if words := wordsOf(entry, 0); !meansNothing(words) {
			list = append(list, words)
		}
	}
	return list
}

func meansNothing(words string) bool {
	return slices.Contains([]string{"", "none", "n/a", "false", "[]"}, plainName(words))
}

var nameSeparator = lazy.Regexp(`\s*(?:, |\n)\s*`)

// namesOf reads a list of paths or ids. One text may list several. An object has one under
// any of the given keys, or else they are its keys.
func namesOf(values []json.RawMessage, keys ...string) (names []string) {
	for _, entry := range entriesOf(values) {
		members := membersOf(entry)
		at := slices.IndexFunc(members, func(m member) bool { return slices.Contains(keys, plainName(m.name)) })
		switch {
		case at >= 0:
			names = append(names, wordsOf(members[at].value, 0))
		case len(members) > 0:
			for _, m := range members {
				names = append(names, m.name)
			}
		default:
			names = append(names, nameSeparator().Split(wordsOf(entry, 0), -1)...)
		}
	}
	names = slices.DeleteFunc(names, meansNothing)
	if len(names) == 0 {
		return nil
	}
	return names
}

// choiceOf gives the one meaning that all the values have, or "" if there are none. The error quotes them.
func choiceOf(values []json.RawMessage, meanings map[string]string) (string, error) {
	chosen := ""
	for _, entry := range entriesOf(values) {
		words := wordsOf(entry, 0)
		if words == "" {
			continue
		}
		meaning := meanings[plainName(words)]
		if meaning == "" || chosen != "" && meaning != chosen {
			return "", fmt.Errorf("%q", clip(textOf(values), 200))
		}
		chosen = meaning
	}
	return chosen, nil
}

var leadingNumber = lazy.Regexp(`^(?i:score: )?(-?\d+(?:\.\d+)?)`)

// scoresOf reads 8, "8/10" and {"score": 8} alike. It leaves out a score that has no number.
func scoresOf(values []json.RawMessage) map[string]float64 {
	scores := map[string]float64{}
	for _, entry := range entriesOf(values) {
		for _, m := range membersOf(entry) {
			match := leadingNumber().FindStringSubmatch(wordsOf(m.value, 0))
			if match == nil {
				continue
			}
			if score, err := strconv.ParseFloat(match[1], 64); err == nil {
				scores[m.name] = score
			}
		}
	}
	if len(scores) == 0 {
		return nil
	}
	return scores
}
