package engine

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

type claudeEvent struct {
	Type, Subtype string
	Parent        string `json:"parent_tool_use_id"` // set for a nested agent
	Message       claudeMessage
	Event         struct {
		Type    string
		Message claudeMessage
		Usage   claudeUsage
	}

	Attempt     int
	Error       string
	RetryStatus int `json:"error_status"`

	Result     string
	Errors     [1]string
	IsError    bool `json:"is_error"`
	Status     int  `json:"api_error_status"`
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
}

type claudeMessage struct {
	ID, Model string
	Usage     claudeUsage
	Content   [8]struct { // one in practice; an array bounds the memory
		Type, Text, Name string
		Input            toolInput
	}
}

type claudeUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// claudeReader counts each call as it ends. A nested agent shows only its input until the result.
type claudeReader struct {
	*transcript
	open   claudeUsage
	helped map[string]bool // the latest messages of nested agents, which come once a block
}

func readClaude(t *transcript) func([]byte) {
	return events(&t.stray, (&claudeReader{transcript: t, helped: map[string]bool{}}).read)
}

func (r *claudeReader) read(e claudeEvent) {
	switch {
	case e.Type == "stream_event" && e.Event.Type == "message_start":
		r.begin(e.Event.Message)
	case e.Type == "stream_event" && e.Event.Type == "message_delta":
		r.end(e.Event.Usage)
	case e.Type == "assistant" && e.Parent != "":
		r.nested(e.Message)
	case e.Type == "assistant" && e.Message.Model != "<synthetic>":
		r.message(e.Message)
	case e.Subtype == "api_retry":
		r.retrying(e.Attempt, e.RetryStatus, e.Error)
	case e.Type == "result":
		r.result(e)
	}
}

func (r *claudeReader) begin(m claudeMessage) {
	r.worked = true
	r.accounted = false
	r.open = m.Usage
	if r.counted == (meter.Counts{}) {
		r.model = cmp.Or(clip(m.Model, 200), r.model) // An alias, such as sonnet, has no price.
	}
}

// end takes the call's final figures, which may leave out those that it began with.
func (r *claudeReader) end(last claudeUsage) {
	r.count(plus(meter.Counts(r.open), beyond(meter.Counts(last), meter.Counts(r.open))))
}

func (r *claudeReader) message(m claudeMessage) {
	for _, block := range m.Content {
		switch block.Type {
		case "text":
			r.say(block.Text)
		case "tool_use":
			r.use(block.Name, block.Input)
		}
	}
}

func (r *claudeReader) nested(m claudeMessage) {
	if len(r.helped) > 1000 {
		clear(r.helped)
	}
	if id := m.ID[:min(len(m.ID), 200)]; !r.helped[id] {
		r.helped[strings.Clone(id)] = true
		r.accounted = false
		r.count(meter.Counts(m.Usage))
	}
}

// result can come more than once, each time with the usage of the whole run.
func (r *claudeReader) result(e claudeEvent) {
	var total meter.Counts
	for _, u := range e.ModelUsage {
		total = plus(total, meter.Counts(claudeUsage{u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens}))
	}
	if e.ModelUsage != nil {
		r.settle(total)
	}
	r.finished = true
	r.problem = ""
	if e.IsError {
		r.fail(e.Status, cmp.Or(e.Result, e.Errors[0], e.Subtype))
	} else if e.Result != "" {
		r.final = []byte(e.Result)
	}
}
