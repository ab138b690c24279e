package meter

import (
	"hash/maphash"
	"slices"
)

const (
	addedPrompt = 1_000 // tokens that a provider adds to a request, mostly to explain tools
	remembered  = 32    // conversations
)

// piece is a part of a request that recurs whole in later ones: a message,
// a tool, a block of the system prompt or a setting.
type piece struct {
	hash      uint64
	size      int64 // the most tokens it can come to
	preamble  bool  // a tool or a system block, on which the billing of no other piece depends
	reasoning bool  // holds replayed reasoning, which is billed or not according to what follows it
}

// outline is what the meter needs to bound a request's input.
type outline struct {
	model  string
	pieces []piece
	pruned bool // the provider may drop parts of it, so that its bill says nothing of its size
}

// outlined cuts the request into pieces.
func (r *request) outlined(seed maphash.Seed) outline {
	o := outline{model: string(r.wire.provider()) + "/" + r.model, pruned: r.pruned}
	var text []byte
	for _, field := range r.body.kids {
		preamble := isPreamble(field.key)
		for _, item := range field.items() {
			text = appendPlain(append(text[:0], field.key...), item)
			p := piece{hash: maphash.Bytes(seed, text), size: int64(len(text)), preamble: preamble}
			walkParts(item, func(part *node) {
				p.size += r.surplus[part]
				p.reasoning = p.reasoning || isReasoning(part)
			})
			o.pieces = append(o.pieces, p)
		}
	}
	return o
}

func isPreamble(key string) bool {
	switch key {
	case "system", "tools", "instructions", "systemInstruction", "metadata", "client_metadata":
		return true
	}
	return false
}

// holdsParts tells the keys under which a wire nests content from those that hold a user's own data.
func holdsParts(key string) bool {
	switch key {
	case "content", "output", "parts", "source", "functionResponse", "tools":
		return true
	}
	return false
}

// walkParts visits a message or a list of them, and every part of their content.
func walkParts(n *node, visit func(part *node)) {
	for _, part := range n.items() {
		if part.kind != '{' {
			continue
		}
		visit(part)
		for _, kid := range part.kids {
			if holdsParts(kid.key) {
				walkParts(kid, visit)
			}
		}
	}
}

// appendPlain writes a piece in a form that stays the same when a client moves
// its cache markers, for which it also turns a text into a block and back.
func appendPlain(out []byte, n *node) []byte {
	if n.kind == 0 {
		return append(out, n.raw...)
	}
	out = append(out, n.kind)
	for _, kid := range n.kids {
		if kid.key == "cache_control" {
			continue
		}
		out = appendQuoted(out, kid.key)
		if n.kind == '[' || holdsParts(kid.key) {
			out = appendPlain(out, soleText(kid))
		} else {
			out = kid.appendTo(out)
		}
	}
	return append(out, closer(n.kind))
}

// soleText gives the text of a list that is one plain text block, or else the value as it is.
func soleText(n *node) *node {
	if n.kind != '[' || len(n.kids) != 1 {
		return n
	}
	block := n.kids[0]
	other := func(kid *node) bool { return kid.key != "type" && kid.key != "text" && kid.key != "cache_control" }
	if block.get("type").text() != "text" || !block.get("text").isText() || slices.ContainsFunc(block.kids, other) {
		return n
	}
	return block.get("text")
}

func isReasoning(part *node) bool {
	for _, key := range []string{"signature", "encrypted_content", "thoughtSignature", "reasoning_content", "thought"} {
		if part.get(key) != nil {
			return true
		}
	}
	return part.get("type").text() == "redacted_thinking"
}

// billedRequest is an earlier request, and the input for which it was billed.
type billedRequest struct {
	outline
	tokens int64
	index  map[uint64][]int // where each hash is among the pieces
}

// compare gives the size of what o adds to the earlier request, and whether o
// extends it: all but its preamble is there again, in order. If not, reasoning
// that was left out of the earlier bill could be in this one, and counts anew.
func (k billedRequest) compare(o outline) (added int64, extends bool) {
	used := make([]bool, len(k.pieces))
	taken := make([]int, len(k.pieces)) // how many of the pieces that are alike are used, at the first of them
	var reasoning int64
	last := -1
	ordered := true
	for _, p := range o.pieces {
		places := k.index[p.hash]
		i := 0
		if len(places) > 0 {
			i = taken[places[0]]
		}
		if i == len(places) {
			added += p.size
			continue
		}
		taken[places[0]]++
		used[places[i]] = true
		if p.reasoning {
			reasoning += p.size
		}
		if !p.preamble {
			ordered = ordered && places[i] > last
			last = places[i]
		}
	}
	for i, p := range k.pieces {
		if !ordered || !used[i] && !p.preamble {
			return added + reasoning, false
		}
	}
	return added, true
}

// history holds the latest request of each recent conversation.
type history []billedRequest

// bound is the most input tokens that a request can be billed for: one a byte,
// or an earlier request's bill and one a byte for what that request lacked.
func (h history) bound(o outline) int64 {
	var least int64
	for _, p := range o.pieces {
		least += p.size
	}
	for _, k := range h {
		if k.model == o.model {
			added, _ := k.compare(o)
			least = min(least, k.tokens+added)
		}
	}
	return least + addedPrompt
}

// billedBefore is the highest bill of an earlier request that this one extends, or 0.
func (h history) billedBefore(o outline) (tokens int64) {
	for _, k := range h {
		if _, extends := k.compare(o); extends && k.model == o.model {
			tokens = max(tokens, k.tokens)
		}
	}
	return tokens
}

// learn remembers a request's bill in place of those that it extends.
func (h *history) learn(o outline, tokens int64) {
	if o.pruned || tokens == 0 {
		return
	}
	k := billedRequest{o, tokens, make(map[uint64][]int, len(o.pieces))}
	for i, p := range o.pieces {
		k.index[p.hash] = append(k.index[p.hash], i)
	}
	kept := slices.DeleteFunc(*h, func(earlier billedRequest) bool {
		_, extends := earlier.compare(o)
		return extends && earlier.model == o.model
	})
	kept = append(kept, k)
	*h = kept[max(0, len(kept)-remembered):]
}
