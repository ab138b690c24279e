package fakemodel

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Cache bills a request by its size, as a provider with a prompt cache does: what it shares from
// its start with an earlier request is read from the cache, and the rest is written there.
// The zero value is an empty cache.
type Cache struct{ prefixes map[[sha256.Size]byte]bool }

// Bill gives the input counts of a request, and remembers it.
func (c *Cache) Bill(r Request) Counts {
	if c.prefixes == nil {
		c.prefixes = map[[sha256.Size]byte]bool{}
	}
	var counts Counts
	var prefix [sha256.Size]byte
	for _, text := range promptTexts(r.Body) {
		prefix = sha256.Sum256(append(prefix[:], text...))
		if c.prefixes[prefix] {
			counts.CacheRead += tokensIn(text)
		} else {
			counts.CacheWrite += tokensIn(text)
		}
		c.prefixes[prefix] = true
	}
	return counts
}

// Expire empties the cache, as a few idle minutes do.
func (c *Cache) Expire() { clear(c.prefixes) }

// PromptTokens is all the input that Bill would count for a request's body.
func PromptTokens(body []byte) (tokens int64) {
	for _, text := range promptTexts(body) {
		tokens += tokensIn(text)
	}
	return tokens
}

// tokensIn takes a token to be three and a half bytes, which is near the mark for source code.
func tokensIn(text string) int64 { return int64(len(text)*2+6) / 7 }

// promptTexts lists the texts that a model reads, in that order, on any wire.
func promptTexts(body []byte) (texts []string) {
	var fields map[string]any
	_ = json.Unmarshal(body, &fields) // A body that is no object has none.
	if wrapped, isCount := fields["generateContentRequest"].(map[string]any); isCount {
		fields = wrapped
	}
	for name := range strings.FieldsSeq("tools system instructions systemInstruction messages input contents") {
		texts = appendTexts(texts, fields[name])
	}
	return texts
}

func appendTexts(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		if !strings.HasPrefix(value, "x-anthropic-billing-header") { // It is for the provider, and not the model.
			texts = append(texts, value)
		}
	case []any:
		for _, entry := range value {
			texts = appendTexts(texts, entry)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// These come and go as a client moves its cache marks, without changing the prompt.
			if name != "cache_control" && name != "type" && name != "role" {
				texts = appendTexts(texts, value[name])
			}
		}
	}
	return texts
}
