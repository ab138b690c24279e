package meter

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
)

// geminiSearchFee is the dearer of Google's two prices for a search.
const geminiSearchFee = 35 * budget.Dollar / 1000

// gemini is Google's generateContent API.
type gemini struct{}

func (gemini) provider() Provider { return Google }

func (g gemini) confine(r *request) error {
	camelCase(r.body)
	config := camelCase(r.body.object("generationConfig"))
	camelCase(config.get("thinkingConfig"))
	r.strip(r.body, "serviceTier")
	r.strip(config, "candidateCount", "responseModalities")
	for _, key := range []string{"systemInstruction", "contents"} {
		walkParts(r.body.get(key), func(part *node) { g.confinePart(r, camelCase(part)) })
	}
	err := r.keepTools(func(tool *node) bool { return g.keepTool(r, camelCase(tool)) })
	return cmp.Or(err, r.refuseStored("cachedContent"), r.takeLimit(config, "maxOutputTokens"))
}

// camelCase respells an object's keys, since Gemini also accepts snake_case.
// Of two spellings of one key, the first is kept.
func camelCase(n *node) *node {
	if n == nil || n.kind != '{' {
		return n
	}
	seen := map[string]bool{}
	n.removeIf(func(kid *node) bool {
		if words := strings.Split(kid.key, "_"); len(words) > 1 {
			for i, word := range words[1:] {
				first := min(1, len(word))
				words[i+1] = strings.ToUpper(word[:first]) + word[first:]
			}
			kid.key = strings.Join(words, "")
		}
		repeated := seen[kid.key]
		seen[kid.key] = true
		return repeated
	})
	return n
}

// keepTool looks at each key, since one entry can switch on several tools.
func (gemini) keepTool(r *request, tool *node) bool {
	offered := len(tool.kids)
	tool.removeIf(func(kind *node) bool { return kind.key != "functionDeclarations" && !r.allows(kind.key) })
	return len(tool.kids) > 0 || offered == 0
}

func (g gemini) confinePart(r *request, part *node) {
	if part.key == "functionResponse" { // Its parts cannot be text, so no note can take a file's place.
		part.get("parts").removeIf(func(inner *node) bool {
			return !g.isImage(camelCase(inner)) && !r.allows("attached file")
		})
	}
	switch {
	case g.isImage(part):
		r.image(part, part.get("inlineData", "data"), otherImage)
	case part.get("inlineData") != nil || part.get("fileData") != nil:
		r.attachment(part, "")
	}
}

func (gemini) isImage(part *node) bool {
	if part.get("fileData") != nil {
		return false
	}
	mimeType := camelCase(part.get("inlineData")).get("mimeType").text()
	return strings.HasPrefix(mimeType, "image/")
}

func (gemini) limit(r *request, tokens int64) {
	config := r.body.object("generationConfig")
	config.set("maxOutputTokens", number(tokens))
	r.fitThinking(config.get("thinkingConfig"), "thinkingBudget", tokens)
}

func (gemini) read(t *tally, event *node) {
	t.finished = t.finished || event.get("promptFeedback", "blockReason") != nil
	for _, candidate := range event.get("candidates").items() {
		t.begun = true
		if reason := candidate.get("finishReason").text(); reason != "" {
			t.finished = true
			t.truncated = reason == "MAX_TOKENS"
		}
		searches := candidate.get("groundingMetadata", "webSearchQueries").items()
		t.fees = max(t.fees, geminiSearchFee*budget.MicroUSD(len(searches)))
	}
	if usage := event.get("usageMetadata"); usage.get("promptTokenCount") != nil {
		t.CacheRead = usage.get("cachedContentTokenCount").count()
		uncached := max(0, usage.get("promptTokenCount").count()-t.CacheRead)
		t.Input = uncached + usage.get("toolUsePromptTokenCount").count()
		t.Output = usage.get("candidatesTokenCount").count() + usage.get("thoughtsTokenCount").count()
		t.final = t.finished
	}
}
