package meter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// node is a JSON value that can be edited and written back with its keys in
// order and its text untouched, which providers' prompt caches depend on.
// A nil node is an absent value, and can be read like any other.
type node struct {
	key  string // its name in the object that holds it
	kind byte   // '{', '[', or 0 for a scalar
	raw  []byte // a scalar as written
	kids []*node
}

// mostNodes bounds the memory that a document of tiny values can take.
const mostNodes = 500_000

// parseObject reads a JSON object. It refuses a repeated key, since the
// provider might believe the other one.
func parseObject(text []byte) (*node, error) {
	if !json.Valid(text) {
		return nil, errors.New("it is not JSON")
	}
	p := parser{rest: text}
	root := p.value()
	if root.kind != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return root, p.err
}

// parser reads text that is known to be valid JSON.
type parser struct {
	rest  []byte
	nodes int
	err   error
}

// peek skips to the next value or closing bracket.
func (p *parser) peek() byte {
	for c := p.rest[0]; c <= ' ' || c == ',' || c == ':'; c = p.rest[0] {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *parser) take(length int) []byte {
	taken := p.rest[:length]
	p.rest = p.rest[length:]
	return taken
}

func (p *parser) value() *node {
	p.nodes++
	if p.nodes > mostNodes {
		p.err = fmt.Errorf("it has more than %d values", mostNodes)
	}
	switch p.peek() {
	case '{', '[':
		return p.container()
	case '"':
		return &node{raw: p.quoted()}
	}
	if end := bytes.IndexAny(p.rest, ",]} \t\r\n"); end >= 0 {
		return &node{raw: p.take(end)}
	}
	return &node{raw: p.rest}
}

func (p *parser) container() *node {
	n := &node{kind: p.take(1)[0]}
	for p.err == nil && p.peek() != closer(n.kind) {
		key := ""
		if n.kind == '{' {
			key = unquote(p.quoted())
		}
		kid := p.value()
		kid.key = key
		n.kids = append(n.kids, kid)
	}
	if p.err == nil {
		p.take(1)
		p.err = n.distinctKeys()
	}
	return n
}

func (p *parser) quoted() []byte {
	for end := 1; ; {
		end += bytes.IndexByte(p.rest[end:], '"') + 1
		backslashes := end - 1 - len(bytes.TrimRight(p.rest[:end-1], `\`))
		if backslashes%2 == 0 {
			return p.take(end)
		}
	}
}

func closer(kind byte) byte { return kind + '}' - '{' }

func unquote(raw []byte) string {
	if bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	var text string
	_ = json.Unmarshal(raw, &text) // It is a valid string.
	return text
}

func (n *node) distinctKeys() error {
	if n.kind != '{' {
		return nil
	}
	keys := make([]string, 0, 8)
	for _, kid := range n.kids {
		keys = append(keys, kid.key)
	}
	slices.Sort(keys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return fmt.Errorf("it has the key %.40q twice", keys[i])
		}
	}
	return nil
}

// get follows a path of keys. Null counts as absent.
func (n *node) get(path ...string) *node {
	for _, key := range path {
		if n == nil || n.kind != '{' {
			return nil
		}
		i := slices.IndexFunc(n.kids, func(kid *node) bool { return kid.key == key })
		if i < 0 || string(n.kids[i].raw) == "null" {
			return nil
		}
		n = n.kids[i]
	}
	return n
}

// items gives the values of an array, or any other value alone.
func (n *node) items() []*node {
	switch {
	case n == nil:
		return nil
	case n.kind == '[':
		return n.kids
	}
	return []*node{n}
}

func (n *node) isText() bool { return n != nil && n.kind == 0 && n.raw[0] == '"' }

func (n *node) isTrue() bool { return n != nil && string(n.raw) == "true" }

func (n *node) text() string {
	if !n.isText() {
		return ""
	}
	return unquote(n.raw)
}

// count reads a number of tokens, or gives 0.
func (n *node) count() int64 {
	if n == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(string(n.raw), 64)
	return int64(min(max(value, 0), mostTokens))
}

func number(value int64) *node { return &node{raw: strconv.AppendInt(nil, value, 10)} }

func literal(text string) *node { return &node{raw: []byte(text)} }

// object gives the object under a key, which it makes if there is none.
func (n *node) object(key string) *node {
	if kid := n.get(key); kid == nil || kid.kind != '{' {
		n.set(key, &node{kind: '{'})
	}
	return n.get(key)
}

// copied gives an object with the same values, whose keys can be set and removed without changing n.
func (n *node) copied() *node { return &node{kind: n.kind, kids: slices.Clone(n.kids)} }

func (n *node) set(key string, value *node) {
	n.remove(key)
	value.key = key
	n.kids = append(n.kids, value)
}

func (n *node) remove(key string) {
	n.removeIf(func(kid *node) bool { return kid.key == key })
}

func (n *node) removeIf(drop func(*node) bool) {
	if n != nil {
		n.kids = slices.DeleteFunc(n.kids, drop)
	}
}

func (n *node) appendTo(out []byte) []byte {
	if n.kind == 0 {
		return append(out, n.raw...)
	}
	out = append(out, n.kind)
	for i, kid := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == '{' {
			out = append(appendQuoted(out, kid.key), ':')
		}
		out = kid.appendTo(out)
	}
	return append(out, closer(n.kind))
}

func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
