package meter

import (
	"cmp"
	"slices"
	"strings"
)

// openAI is what OpenAI's two APIs share.
type openAI struct{}

func (openAI) provider() Provider { return OpenAI }

// pinTier asks for the standard rate. Without the field, a project's own setting would apply.
func (openAI) pinTier(r *request) {
	switch r.body.get("service_tier").text() {
	case "flex":
		return
	case "", "auto", "default":
	default:
		r.strip(r.body, "service_tier")
	}
	r.body.set("service_tier", literal(`"default"`))
}

func (openAI) confineImage(r *request, part, url *node, textType string) {
	if url.isText() && strings.HasPrefix(url.text(), "data:image/") {
		r.image(part, url, otherImage)
	} else {
		r.attachment(part, textType)
	}
}

// readUsage reads figures whose input includes both cache counts.
func (openAI) readUsage(t *tally, usage *node, input, output string) {
	if usage.get(output) == nil {
		return
	}
	details := usage.get(input + "_details")
	t.CacheRead = details.get("cached_tokens").count()
	t.CacheWrite = details.get("cache_write_tokens").count()
	t.Input = max(0, usage.get(input).count()-t.CacheRead-t.CacheWrite)
	t.Output = usage.get(output).count()
	t.final = t.finished
}

// responses is OpenAI's Responses API.
type responses struct{ openAI }

func (o responses) confine(r *request) error {
	o.pinTier(r)
	r.strip(r.body, "background", "context_management")
	if r.body.get("reasoning", "mode").text() == "pro" {
		r.strip(r.body.get("reasoning"), "mode")
	}
	r.pruned = r.body.get("truncation").text() == "auto"
	err := r.keepTools(func(tool *node) bool { return o.keepTool(r, tool) })
	for _, item := range r.body.get("input").items() {
		if o.isStored(r, item) && !r.serverTools {
			return storedError("a reference to a stored item")
		}
		o.confineTools(r, item)
		walkParts(item, func(part *node) { o.confinePart(r, part) })
	}
	storedErr := r.refuseStored("previous_response_id", "conversation", "prompt")
	return cmp.Or(err, storedErr, r.takeLimit(r.body, "max_output_tokens"))
}

func (responses) isStored(r *request, item *node) bool {
	switch item.get("type").text() {
	case "item_reference":
		return true
	case "reasoning":
		store := r.body.get("store")
		return item.get("encrypted_content") == nil && (store == nil || store.isTrue())
	case "":
		return item.get("id") != nil && item.get("role") == nil
	}
	return false
}

// confineTools deals with the tools that a namespace or an input item lists.
func (o responses) confineTools(r *request, holder *node) {
	holder.get("tools").removeIf(func(tool *node) bool { return !o.keepTool(r, tool) })
}

func (o responses) keepTool(r *request, tool *node) bool {
	switch kind := tool.get("type").text(); {
	case kind == "function" || kind == "custom" || kind == "namespace":
		o.confineTools(r, tool)
	case kind == "local_shell" || kind == "apply_patch" || strings.HasPrefix(kind, "computer"),
		kind == "shell" && tool.get("environment", "type").text() == "local",
		kind == "tool_search" && tool.get("execution").text() == "client":
		r.surplus[tool] = builtInTool
	default:
		return r.allows(kind)
	}
	return true
}

func (o responses) confinePart(r *request, part *node) {
	switch part.get("type").text() {
	case "input_image", "computer_screenshot":
		o.confineImage(r, part, part.get("image_url"), "input_text")
	case "input_file", "input_audio":
		r.attachment(part, "input_text")
	}
}

func (responses) limit(r *request, tokens int64) { r.body.set("max_output_tokens", number(tokens)) }

func (o responses) read(t *tally, event *node) {
	response := cmp.Or(event.get("response"), event)
	hasOutput := event.get("item") != nil || event.get("delta") != nil || len(response.get("output").items()) > 0
	t.begun = t.begun || hasOutput
	hasFinalStatus := slices.Contains([]string{"completed", "incomplete", "failed"}, response.get("status").text())
	isFinalEvent := slices.Contains([]string{"response.completed", "response.incomplete"}, event.get("type").text())
	if !hasFinalStatus && !isFinalEvent {
		return
	}
	t.finished = true
	t.last = event.get("response") != nil
	t.truncated = response.get("incomplete_details", "reason").text() == "max_output_tokens"
	o.readUsage(t, response.get("usage"), "input_tokens", "output_tokens")
	for _, item := range response.get("output").items() {
		if item.get("type").text() == "web_search_call" {
			t.fees += searchFee
		}
	}
}

// chat is OpenAI's Chat Completions API.
type chat struct{ openAI }

func (c chat) confine(r *request) error {
	c.pinTier(r)
	r.strip(r.body, "n", "prediction", "audio", "modalities")
	if r.body.get("web_search_options") != nil && !r.allows("web_search_options") {
		r.body.remove("web_search_options")
	}
	if r.body.get("stream").isTrue() {
		r.body.object("stream_options").set("include_usage", literal("true"))
	}
	for _, message := range r.body.get("messages").items() {
		r.strip(message, "audio")
		walkParts(message, func(part *node) { c.confinePart(r, part) })
	}
	err := r.keepTools(func(tool *node) bool {
		kind := cmp.Or(tool.get("type").text(), "function")
		return kind == "function" || kind == "custom" || r.allows(kind)
	})
	r.oldLimit = r.body.get("max_tokens") != nil && r.body.get("max_completion_tokens") == nil
	return cmp.Or(err, r.takeLimit(r.body, "max_tokens"), r.takeLimit(r.body, "max_completion_tokens"))
}

func (c chat) confinePart(r *request, part *node) {
	switch part.get("type").text() {
	case "image_url":
		c.confineImage(r, part, part.get("image_url", "url"), "text")
	case "file", "input_audio":
		r.attachment(part, "text")
	}
}

// limit keeps to the client's name for the limit: some compatible servers know only the old one.
func (chat) limit(r *request, tokens int64) {
	key := "max_completion_tokens"
	if r.oldLimit {
		key = "max_tokens"
	}
	r.body.set(key, number(tokens))
}

func (c chat) read(t *tally, event *node) {
	for _, choice := range event.get("choices").items() {
		t.begun = t.begun || holdsOutput(choice.get("delta")) || holdsOutput(choice.get("message"))
		if reason := choice.get("finish_reason").text(); reason != "" {
			t.finished = true
			t.truncated = reason == "length"
		}
	}
	c.readUsage(t, event.get("usage"), "prompt_tokens", "completion_tokens")
}

// holdsOutput is false of the piece that opens a Chat stream, which has only a role and empty fields.
func holdsOutput(message *node) bool {
	return message != nil && slices.ContainsFunc(message.kids, func(field *node) bool {
		return field.key != "role" && (field.text() != "" || len(field.kids) > 0)
	})
}
