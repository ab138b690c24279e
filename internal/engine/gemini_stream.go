package engine

import (
	"io"

	"github.com/loopbeat/loopbeat/internal/meter"
)

type geminiEvent struct {
	Type, Role, Content, Status string
	Tool                        string `json:"tool_name"`
	Parameters                  toolInput
	Error                       struct{ Message string }
	Stats                       *struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached"`
	}
}

// geminiRecord is a line of the session file, which repeats a call as it learns more of it.
type geminiRecord struct {
	ID     string
	Tokens *geminiUsage
}

// geminiUsage has thinking only in Total, and the cached tokens in Input too.
type geminiUsage struct{ Total, Input, Cached int64 }

func (u geminiUsage) counts() meter.Counts {
	return meter.Counts{Input: u.Input - u.Cached, CacheRead: u.Cached, Output: u.Total - u.Input}
}

type geminiReader struct {
	*transcript
	journal  journal
	lastCall string
}

func readGemini(t *transcript) func([]byte) {
	r := &geminiReader{transcript: t}
	if t.login != nil {
		r.journal = journal{folder: t.folder, pattern: ".gemini/tmp/*/chats/*.jsonl"}
		r.journal.lines.handle = events(io.Discard, r.record)
	}
	return events(&t.stray, r.read)
}

func (r *geminiReader) record(record geminiRecord) {
	if record.Tokens != nil && record.ID != r.lastCall {
		r.lastCall = record.ID
		r.count(record.Tokens.counts())
	}
}

func (r *geminiReader) read(e geminiEvent) {
	r.journal.catchUp()
	switch {
	case e.Type == "message" && e.Role == "assistant":
		r.extend(e.Content)
	case e.Type == "tool_use":
		r.output.line(string(r.final))
		r.use(e.Tool, e.Parameters)
	case e.Type == "result":
		r.output.line(string(r.final))
		r.finished = true
		if e.Stats != nil {
			r.settle(geminiUsage(*e.Stats).counts())
		}
		if e.Status != "success" {
			r.fail(0, e.Error.Message)
		}
	}
}
