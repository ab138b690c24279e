package fakemodel

import "maps"

// created is the time on every answer.
const created = 1_800_000_000

type openAI struct{}

func (openAI) usage(a answer, input, output string) object {
	return object{
		input + "_tokens":  a.Usage.prompt(),
		output + "_tokens": a.Usage.Output,
		"total_tokens":     a.Usage.prompt() + a.Usage.Output,
		input + "_tokens_details": object{
			"cached_tokens":      a.Usage.CacheRead,
			"cache_write_tokens": a.Usage.CacheWrite,
		},
		output + "_tokens_details": object{"reasoning_tokens": a.thinking()},
	}
}

func (openAI) failure(status int, message string) object {
	problem := object{"message": message, "type": "invalid_request_error", "code": nil}
	switch {
	case status == 401:
		problem["code"] = "invalid_api_key"
	case status == 429:
		problem["type"] = "requests"
		problem["code"] = "rate_limit_exceeded"
	case status >= 500:
		problem["type"] = "server_error"
	}
	return object{"error": problem}
}

type responses struct{ openAI }

func (responses) head(a answer, status string) object {
	return object{
		"id":         a.id("resp", 0),
		"object":     "response",
		"created_at": created,
		"model":      a.request.Model,
		"status":     status,
	}
}

func (responses) items(a answer) []object {
	var items []object
	if a.Text != "" {
		text := object{"type": "output_text", "text": a.Text, "annotations": []object{}}
		items = append(items, object{
			"type":    "message",
			"id":      a.id("msg", 0),
			"role":    "assistant",
			"status":  "completed",
			"content": []object{text},
		})
	}
	for i, c := range a.calls {
		item := object{"id": a.id("fc", i), "call_id": a.id("call", i), "name": c.name, "status": "completed"}
		tool := a.request.offered[c.name]
		if tool.Type == "custom" {
			item["type"] = "custom_tool_call"
			item["input"] = c.input
		} else {
			item["type"] = "function_call"
			item["arguments"] = c.input
		}
		if tool.namespace != "" {
			item["namespace"] = tool.namespace
		}
		items = append(items, item)
	}
	return items
}

func (r responses) whole(a answer) object {
	response := r.head(a, a.reason("completed", "completed", "incomplete"))
	response["output"] = r.items(a)
	response["usage"] = r.usage(a, "input", "output")
	if a.truncated {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return response
}

func (r responses) events(a answer) []event {
	events := []event{typed("response.created", object{"response": r.head(a, "in_progress")})}
	for i, item := range r.items(a) {
		added := maps.Clone(item)
		var deltas []event
		if item["type"] == "message" {
			added["content"] = []object{}
			deltas = append(deltas, typed("response.output_text.delta", object{
				"item_id":       item["id"],
				"output_index":  i,
				"content_index": 0,
				"delta":         a.Text,
			}))
		}
		events = append(events, typed("response.output_item.added", object{"output_index": i, "item": added}))
		events = append(events, deltas...)
		events = append(events, typed("response.output_item.done", object{"output_index": i, "item": item}))
	}
	status := a.reason("completed", "completed", "incomplete")
	return append(events, typed("response."+status, object{"response": r.whole(a)}))
}

type chat struct{ openAI }

func (chat) head(a answer, kind string, choices ...object) object {
	return object{
		"id":      a.id("chatcmpl", 0),
		"object":  kind,
		"created": created,
		"model":   a.request.Model,
		"choices": append([]object{}, choices...),
	}
}

func (chat) toolCalls(a answer) []object {
	var calls []object
	for i, c := range a.calls {
		calls = append(calls, object{
			"index":    i,
			"id":       a.id("call", i),
			"type":     "function",
			"function": object{"name": c.name, "arguments": c.input},
		})
	}
	return calls
}

func (c chat) whole(a answer) object {
	message := object{"role": "assistant", "content": a.Text, "tool_calls": c.toolCalls(a)}
	choice := object{"index": 0, "message": message, "finish_reason": a.reason("stop", "tool_calls", "length")}
	completion := c.head(a, "chat.completion", choice)
	completion["usage"] = c.usage(a, "prompt", "completion")
	return completion
}

func (c chat) events(a answer) []event {
	chunk := func(delta object, reason any) event {
		choice := object{"index": 0, "delta": delta, "finish_reason": reason}
		return event{data: encode(c.head(a, "chat.completion.chunk", choice))}
	}
	events := []event{chunk(object{"role": "assistant", "content": a.Text}, nil)}
	for _, call := range c.toolCalls(a) {
		events = append(events, chunk(object{"tool_calls": []object{call}}, nil))
	}
	events = append(events, chunk(object{}, a.reason("stop", "tool_calls", "length")))
	if a.request.wantsUsage {
		last := c.head(a, "chat.completion.chunk")
		last["usage"] = c.usage(a, "prompt", "completion")
		events = append(events, event{data: encode(last)})
	}
	return append(events, event{data: "[DONE]"})
}

func (r responses) lateFailure(a answer) []event {
	response := r.head(a, "failed")
	response["usage"] = nil
	response["error"] = r.failure(a.Status, a.errorMessage())["error"]
	return []event{r.events(a)[0], typed("response.failed", object{"response": response})}
}

func (c chat) lateFailure(a answer) []event {
	opening := object{"index": 0, "delta": object{"role": "assistant", "content": ""}, "finish_reason": nil}
	return []event{
		{data: encode(c.head(a, "chat.completion.chunk", opening))},
		{data: encode(c.failure(a.Status, a.errorMessage()))},
	}
}
