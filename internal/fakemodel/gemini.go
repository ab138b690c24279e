package fakemodel

import (
	"cmp"
	"encoding/json"
)

type gemini struct{}

func (gemini) chunk(a answer, parts []object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	chunk := object{"modelVersion": a.request.Model, "responseId": a.id("resp", 0), "candidates": []object{candidate}}
	if last {
		candidate["finishReason"] = a.reason("STOP", "STOP", "MAX_TOKENS")
		chunk["usageMetadata"] = object{
			"promptTokenCount": a.Usage.prompt(), "cachedContentTokenCount": a.Usage.CacheRead,
			"candidatesTokenCount": a.Usage.Output - a.thinking(), "thoughtsTokenCount": a.thinking(),
			"totalTokenCount": a.Usage.prompt() + a.Usage.Output,
		}
	}
	return chunk
}

func (gemini) functionCalls(a answer) []object {
	var parts []object
	for _, c := range a.calls {
		parts = append(parts, object{
			"functionCall":     object{"name": c.name, "args": json.RawMessage(c.input)},
			"thoughtSignature": "c2lnbmVk",
		})
	}
	return parts
}

func (g gemini) whole(a answer) object {
	return g.chunk(a, append([]object{{"text": a.Text}}, g.functionCalls(a)...), true)
}

func (g gemini) events(a answer) []event {
	rest := g.functionCalls(a)
	if rest == nil {
		rest = []object{{"text": ""}}
	}
	return []event{
		{data: encode(g.chunk(a, []object{{"text": a.Text}}, false))},
		{data: encode(g.chunk(a, rest, true))},
	}
}

func (gemini) failure(status int, message string) object {
	names := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 402: "FAILED_PRECONDITION",
		403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE",
	}
	return object{"error": object{"code": status, "message": message, "status": cmp.Or(names[status], "INTERNAL")}}
}

func (g gemini) lateFailure(a answer) []event {
	return []event{{data: encode(g.failure(a.Status, a.errorMessage()))}}
}
