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
	Errors     []string
	IsError    bool `json:"is_error"`
	Status     int  `json:"api_error_status"`
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
}

type claudeMessage struct {
	ID, Model string
	Usage     claudeUsage
	Content   []struct {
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
	open, counted claudeUsage
	helped        map[string]bool // the latest messages of nested agents, which come once a block
}

func (r *claudeReader) read(e claudeEvent) {
	switch {
	case e.Type == "stream_event" && e.Event.Type == "message_start":
		r.worked, r.accounted = true, false
		r.open, r.model = e.Event.Message.Usage, cmp.Or(r.served(e.Event.Message.Model), r.model)
	case e.Type == "stream_event" && e.Event.Type == "message_delta":
		last := e.Event.Usage
		r.add(claudeUsage{max(r.open.Input, last.Input), last.Output, max(r.open.CacheRead, last.CacheRead), max(r.open.CacheWrite, last.CacheWrite)})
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

// served resolves an alias, such as sonnet, to the first model that answers to it.
func (r *claudeReader) served(model string) string {
	if r.counted != (claudeUsage{}) {
		return ""
	}
	return clip(model, 200)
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
		r.helped[strings.Clone(id)], r.accounted = true, false
		r.add(m.Usage)
	}
}

// result can come more than once, each time with the usage of the whole run.
func (r *claudeReader) result(e claudeEvent) {
	missed := claudeUsage{-r.counted.Input, -r.counted.Output, -r.counted.CacheRead, -r.counted.CacheWrite}
	for _, u := range e.ModelUsage {
		missed = missed.plus(claudeUsage{u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens})
	}
	r.add(missed)
	r.finished, r.accounted, r.problem = true, e.ModelUsage != nil, ""
	if e.IsError {
		r.fail(e.Status, cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype))
	} else if e.Result != "" {
		r.final = []byte(e.Result)
	}
}

func (r *claudeReader) add(u claudeUsage) {
	r.counted = r.counted.plus(claudeUsage(positive(meter.Counts(u))))
	r.count(meter.Counts(u))
}

func (u claudeUsage) plus(v claudeUsage) claudeUsage {
	return claudeUsage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}
