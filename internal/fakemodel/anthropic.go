package fakemodel

import (
	"cmp"
	"encoding/json"
)

type messages struct{}

func (messages) usage(c Counts) object {
	return object{
		"input_tokens": c.Input, "output_tokens": c.Output,
		"cache_read_input_tokens": c.CacheRead, "cache_creation_input_tokens": c.CacheWrite,
		"inference_geo": "global",
	}
}

func (m messages) whole(a answer) object {
	content := []object{}
	if a.Text != "" {
		content = append(content, object{"type": "text", "text": a.Text})
	}
	for i, c := range a.calls {
		content = append(content, object{
			"type":  "tool_use",
			"id":    a.id("toolu", i),
			"name":  c.name,
			"input": json.RawMessage(c.input),
		})
	}
	return object{
		"id": a.id("msg", 0), "type": "message", "role": "assistant", "model": a.request.Model, "content": content,
		"stop_reason": a.reason("end_turn", "tool_use", "max_tokens"), "stop_sequence": nil, "usage": m.usage(a.Usage),
	}
}

func (m messages) events(a answer) []event {
	message := m.whole(a)
	early := a.Usage
	blocks := message["content"].([]object)
	reason := message["stop_reason"]
	early.Output = 1
	message["content"] = []object{}
	message["stop_reason"] = nil
	message["usage"] = m.usage(early)
	events := []event{typed("message_start", object{"message": message})}
	for i, block := range blocks {
		events = append(events, m.block(i, block)...)
	}
	delta := object{"stop_reason": reason, "stop_sequence": nil}
	return append(events,
		typed("message_delta", object{"delta": delta, "usage": m.usage(a.Usage)}),
		typed("message_stop", object{}))
}

func (messages) block(index int, block object) []event {
	var delta object
	if block["type"] == "text" {
		delta = object{"type": "text_delta", "text": block["text"]}
		block["text"] = ""
	} else {
		delta = object{"type": "input_json_delta", "partial_json": encode(block["input"])}
		block["input"] = object{}
	}
	return []event{
		typed("content_block_start", object{"index": index, "content_block": block}),
		typed("content_block_delta", object{"index": index, "delta": delta}),
		typed("content_block_stop", object{"index": index}),
	}
}

func (messages) failure(status int, message string) object {
	kinds := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error",
		403: "permission_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}

func (m messages) lateFailure(a answer) []event {
	return []event{m.events(a)[0], typed("error", m.failure(a.Status, a.errorMessage()))}
}
