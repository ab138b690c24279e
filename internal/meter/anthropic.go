package meter

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
)

// searchFee is what Anthropic and OpenAI charge for a web search.
const searchFee = budget.Dollar / 100

// messages is Anthropic's Messages API.
type messages struct{}

func (messages) provider() Provider { return Anthropic }

func (m messages) confine(r *request) error {
	r.region = r.body.get("inference_geo").text()
	r.strip(r.body, "speed", "fallbacks")
	r.body.set("service_tier", literal(`"standard_only"`))
	for _, key := range []string{"mcp_servers", "container"} {
		if r.body.get(key) != nil && !r.allows(key) {
			r.body.remove(key)
		}
	}
	r.body.get("context_management", "edits").removeIf(func(edit *node) bool {
		return !m.keepEdit(r, edit.get("type").text())
	})
	err := r.keepTools(func(tool *node) bool { return m.keepTool(r, tool) })
	r.hourCache = asksHourCache(r.body)
	for _, key := range []string{"tools", "system", "messages"} {
		walkParts(r.body.get(key), func(part *node) { m.confinePart(r, part) })
	}
	return cmp.Or(err, r.refuseStored("thread"), r.takeLimit(r.body, "max_tokens"))
}

// keepEdit keeps the context edits that only drop input. Compaction is a further model pass.
func (messages) keepEdit(r *request, kind string) bool {
	if !strings.HasPrefix(kind, "clear_") {
		r.warn(removed, kind)
		return false
	}
	r.pruned = r.pruned || !strings.HasPrefix(kind, "clear_thinking")
	return true
}

func (messages) keepTool(r *request, tool *node) bool {
	switch kind := tool.get("type").text(); {
	case kind == "" || kind == "custom":
		return true
	case hasAnyPrefix(kind, "bash_", "text_editor_", "computer_", "memory_"):
		r.surplus[tool] = builtInTool
		return true
	case strings.HasPrefix(kind, "advisor"): // It is another model, at other rates.
		r.warn(removed, kind)
		return false
	default:
		return r.allows(kind)
	}
}

func asksHourCache(n *node) bool {
	ttl := n.get("cache_control", "ttl")
	return ttl != nil && ttl.text() != "5m"
}

func (messages) confinePart(r *request, part *node) {
	r.hourCache = r.hourCache || asksHourCache(part)
	kind := part.get("type").text()
	source := part.get("source", "type").text()
	switch {
	case kind == "image" && source == "base64":
		r.image(part, part.get("source", "data"), anthropicImage)
	case kind == "image", kind == "container_upload", kind == "document" && source != "text" && source != "content":
		r.attachment(part, "text")
	case kind == "tool_reference": // The provider puts the tool's definition in its place.
		for _, tool := range r.body.get("tools").items() {
			if tool.get("name").text() == part.get("tool_name").text() {
				r.surplus[part] = int64(len(tool.appendTo(nil)))
			}
		}
	}
}

func (messages) limit(r *request, tokens int64) {
	r.body.set("max_tokens", number(tokens))
	r.fitThinking(r.body.get("thinking"), "budget_tokens", tokens)
}

func (m messages) read(t *tally, event *node) {
	usage := cmp.Or(event.get("usage"), event.get("message", "usage"))
	m.readUsage(t, usage)
	if reason := cmp.Or(event.get("stop_reason"), event.get("delta", "stop_reason")); reason != nil {
		t.final = usage.get("output_tokens") != nil
		t.truncated = reason.text() == "max_tokens"
	}
	kind := event.get("type").text()
	t.begun = t.begun || strings.HasPrefix(kind, "content_block") || len(event.get("content").items()) > 0
	t.last = kind == "message_stop"
}

// readUsage overwrites the figures that are present, since each is a running total.
func (messages) readUsage(t *tally, usage *node) {
	update := func(count *int64, path ...string) {
		if value := usage.get(path...); value != nil {
			*count = value.count()
		}
	}
	update(&t.Input, "input_tokens")
	update(&t.Output, "output_tokens")
	update(&t.CacheRead, "cache_read_input_tokens")
	update(&t.CacheWrite, "cache_creation_input_tokens")
	update(&t.hourWrites, "cache_creation", "ephemeral_1h_input_tokens")
	t.lifetimes = t.lifetimes || usage.get("cache_creation") != nil
	t.region = cmp.Or(usage.get("inference_geo").text(), t.region)
	t.regional = t.region == "us"
	t.fees = max(t.fees, searchFee*budget.MicroUSD(usage.get("server_tool_use", "web_search_requests").count()))
}
