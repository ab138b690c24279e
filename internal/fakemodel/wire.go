package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
)

// object is a JSON object on its way out.
type object = map[string]any

// wire puts an answer in one provider's shape.
type wire interface {
	whole(answer) object
	events(answer) []event // the first carries no final usage
	failure(status int, message string) object
	lateFailure(answer) []event // a stream that has an error in place of any output
}

var geminiPath = regexp.MustCompile(`^/v1(beta)?/models/[^/:]+:(generateContent|streamGenerateContent|countTokens)$`)

func wireOf(path string) wire {
	switch {
	case path == "/v1/messages" || path == "/v1/messages/count_tokens":
		return messages{}
	case path == "/v1/responses":
		return responses{}
	case path == "/v1/chat/completions":
		return chat{}
	case geminiPath.MatchString(path):
		return gemini{}
	}
	return nil
}

// answer is a step as it applies to one request.
type answer struct {
	Step
	serial    int
	request   Request
	calls     []call
	truncated bool
}

func newAnswer(serial int, r Request, step Step) answer {
	a := answer{Step: step, serial: serial, request: r, calls: r.calls(step)}
	a.Usage = cmp.Or(a.Usage, Counts{Input: 100, Output: 20})
	if geminiPath.MatchString(r.Path) { // Gemini knows no cache writes.
		a.Usage.Input += a.Usage.CacheWrite
		a.Usage.CacheWrite = 0
	}
	if r.Limit > 0 && a.Usage.Output > r.Limit {
		a.Usage.Output = r.Limit
		a.calls = nil
		a.truncated = true
	}
	if len(a.calls) == 0 && a.Status == 0 {
		a.Text = cmp.Or(a.Text, "Done.")
	}
	return a
}

func (a answer) failsInStream() bool { return a.Status != 0 && a.Late && a.request.Stream }

func (a answer) errorMessage() string {
	if a.Status == http.StatusNotFound {
		return cmp.Or(a.Text, "model: "+a.request.Model)
	}
	return cmp.Or(a.Text, "scripted error: "+http.StatusText(a.Status))
}

// billed is what the call costs. Of the providers, only Anthropic has reported usage when a stream fails at its start.
func (a answer) billed() Counts {
	switch {
	case a.Status == 0:
		return a.Usage
	case a.failsInStream() && a.request.Path == "/v1/messages":
		early := a.Usage
		early.Output = 1
		return early
	}
	return Counts{}
}

func (a answer) id(kind string, index int) string {
	return fmt.Sprintf("%s_%d_%d", kind, a.serial, index)
}

// reason picks a wire's word for why the answer ended.
func (a answer) reason(ended, calling, truncated string) string {
	switch {
	case a.truncated:
		return truncated
	case len(a.calls) > 0:
		return calling
	}
	return ended
}

// thinking is the part of the output that is reported as reasoning.
func (a answer) thinking() int64 { return a.Usage.Output / 5 }

type event struct{ name, data string }

// typed makes an event whose data repeats its name.
func typed(name string, data object) event {
	data["type"] = name
	return event{name, encode(data)}
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("fakemodel: a step's Args are not JSON: %v", err))
	}
	return string(text)
}

func stream(w http.ResponseWriter, events []event) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e.name != "" {
			fmt.Fprintf(w, "event: %s\n", e.name)
		}
		fmt.Fprintf(w, "data: %s\n\n", e.data)
		_ = http.NewResponseController(w).Flush()
	}
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintln(w, encode(body))
}

func fail(w http.ResponseWriter, wire wire, status int, message string) {
	send(w, status, wire.failure(status, message))
}
