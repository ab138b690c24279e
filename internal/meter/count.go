package meter

import (
	"context"
	"net/http"
	"slices"
	"time"
)

// counter is a wire whose provider counts a request's tokens free of charge.
type counter interface {
	// counting gives the endpoint's path after the API's version, and what to send there.
	counting(r *request) (path string, body *node)
}

func (messages) counting(r *request) (string, *node) {
	// The endpoint refuses a field that it does not know, and no other field is part of the prompt.
	fields := []string{
		"model", "system", "messages", "tools", "tool_choice", "thinking", "output_config", "output_format",
		"context_management",
	}
	body := r.body.copied()
	body.removeIf(func(field *node) bool { return !slices.Contains(fields, field.key) })
	return "/messages/count_tokens", body
}

func (gemini) counting(r *request) (string, *node) {
	call := r.body.copied()
	call.set("model", &node{raw: appendQuoted(nil, "models/"+r.model)})
	body := &node{kind: '{'}
	body.set("generateContentRequest", call)
	return "/models/" + r.model + ":countTokens", body
}

// countTimeout bounds how long a call is kept waiting for its count.
const countTimeout = 20 * time.Second

// count asks the provider how many tokens a request is. It gives 0 if there is no answer.
func (x *exchange) count(r *request) int64 {
	ctx, cancel := context.WithTimeout(x.r.Context(), countTimeout)
	defer cancel()
	path, body := r.wire.(counter).counting(r)
	address := route{version: x.route.version, rest: path}.under(x.endpoint.baseURL)
	response, err := x.send(ctx, address, body.appendTo(nil))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		x.session.locked(func() { x.endpoint.cannotCount = true })
	}
	text, err := readAll(response.Body, response.ContentLength)
	if err != nil || response.StatusCode != http.StatusOK {
		return 0
	}
	answer, _ := parseObject(text) // Anything else has no count in it.
	return max(answer.get("input_tokens").count(), answer.get("totalTokens").count())
}

// mayCount reports whether the request's count is still to be had.
func (r *request) mayCount() bool {
	_, isFree := r.wire.(counter)
	return isFree && !r.countAsked && !r.endpoint.cannotCount
}

// inputBound is the most input tokens that a request can be billed for.
func (m *Meter) inputBound(r *request) int64 {
	byBytes := m.history.bound(r.outline)
	// The providers call their counts estimates, so a twentieth is added.
	byCount := r.counted + r.counted/20 + addedPrompt
	// A gateway may count with another model's tokenizer. That shows where an earlier bill was higher.
	if r.counted == 0 || r.endpoint.cannotCount || byCount < m.history.billedBefore(r.outline) {
		return byBytes
	}
	return min(byBytes, byCount)
}
