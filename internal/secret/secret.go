// Package secret finds and removes credentials in text: the values that the program
// holds, and keys of well-known shapes.
package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	mask     = "***"
	shortest = 8 // a shorter value would match ordinary text
	heldKind = "a credential that the program holds"
)

// Set is the secrets to look for. A nil Set knows only the shapes. It is safe for concurrent use.
type Set struct{ held [][]byte }

// span is where a secret lies in a text.
type span struct {
	start, end int
	kind       string
}

// NewSet returns a Set that also knows values, plain and in their common encodings.
// It ignores values of under eight bytes.
func NewSet(values ...string) *Set {
	var forms []string
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= shortest {
			forms = append(forms, encodings(value)...)
		}
	}
	slices.Sort(forms)
	s := &Set{}
	for _, form := range slices.Compact(forms) {
		s.held = append(s.held, []byte(form))
	}
	return s
}

func encodings(value string) []string {
	quoted, _ := json.Marshal(value)
	inHex := hex.EncodeToString([]byte(value))
	forms := []string{
		value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), url.PathEscape(value),
		inHex, strings.ToUpper(inHex), base64.StdEncoding.EncodeToString([]byte(value)),
	}
	// Inside a longer text, such as "user:token", base64 takes one of three forms,
	// less the characters at each end that depend on the neighbours.
	for shift := range 3 {
		shifted := append(make([]byte, shift), value...)
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			forms = append(forms, alphabet.EncodeToString(shifted)[(shift*8+5)/6:len(shifted)*8/6])
		}
	}
	return forms
}

// Scrub replaces each secret in text with three asterisks.
func (s *Set) Scrub(text string) string {
	data := []byte(text)
	return string(masked(data, s.spans(data)))
}

// Find names the kind of the first secret in data, as in "a GitHub token".
func (s *Set) Find(data []byte) (kind string, found bool) {
	if spans := s.spans(data); len(spans) > 0 {
		return spans[0].kind, true
	}
	return "", false
}

// FindHeld is Find for only the values that the program holds, whatever shape they have.
func (s *Set) FindHeld(data []byte) (kind string, found bool) {
	if slices.ContainsFunc(s.values(), func(value []byte) bool { return bytes.Contains(data, value) }) {
		return heldKind, true
	}
	return "", false
}

func (s *Set) values() [][]byte {
	if s == nil {
		return nil
	}
	return s.held
}

// spans returns the secrets in data in order, with those that overlap joined.
func (s *Set) spans(data []byte) []span {
	var all []span
	for _, value := range s.values() {
		for at := range occurrences(data, value) {
			all = append(all, span{at, at + len(value), heldKind})
		}
	}
	all = slices.Concat(all, shapedKeys(data), privateKeys(data))
	slices.SortStableFunc(all, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var joined []span
	for _, next := range all {
		if last := len(joined) - 1; last >= 0 && next.start < joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func occurrences(data, part []byte) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.Index(data[at:], part)
			at += next
			if next < 0 || !yield(at) {
				return
			}
		}
	}
}

func masked(data []byte, spans []span) []byte {
	if len(spans) == 0 {
		return data
	}
	var out []byte
	from := 0
	for _, s := range spans {
		out = append(out, data[from:s.start]...)
		out = append(out, mask...)
		from = s.end
	}
	return append(out, data[from:]...)
}
