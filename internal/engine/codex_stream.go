package engine

import (
	"cmp"
	"io"

	"github.com/loopbeat/loopbeat/internal/meter"
)

type codexEvent struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Error         struct{ Message string }
	Usage         *codexUsage
	Item          struct {
		Type, Text, Command, Tool, Query string
		Changes                          [20]struct{ Path string } // an array bounds the memory
	}
}

// codexRecord is a line of the session file.
type codexRecord struct {
	Type    string
	Payload struct{ Usage codexUsage }
}

type codexUsage struct {
	Input      int64 `json:"input_tokens"` // with both cache counts
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
}

func (u codexUsage) counts() meter.Counts {
	u.Input -= u.CacheRead + u.CacheWrite
	return meter.Counts(u)
}

type codexReader struct {
	*transcript
	journal journal
	retries int
}

func readCodex(t *transcript) func([]byte) {
	r := &codexReader{transcript: t}
	r.journal.lines.handle = events(io.Discard, func(record codexRecord) {
		if record.Type == "token_usage_record" {
			r.count(record.Payload.Usage.counts())
		}
	})
	return events(&t.stray, r.read)
}

func (r *codexReader) read(e codexEvent) {
	r.journal.catchUp()
	switch e.Type {
	case "thread.started":
		if r.login != nil && e.Thread != "" {
			r.journal.folder = r.environ.inHome(r.login.home)
			r.journal.pattern = "sessions/*/*/*/rollout-*" + e.Thread + ".jsonl"
		}
	case "item.started", "item.completed":
		r.item(e)
	case "error":
		r.retries++
		r.retrying(r.retries, 0, e.Message)
	case "turn.failed":
		r.fail(0, e.Error.Message)
	case "turn.completed":
		r.finished = true
		if e.Usage != nil {
			r.settle(e.Usage.counts())
		}
	}
}

func (r *codexReader) item(e codexEvent) {
	switch item := e.Item; {
	case item.Type == "error":
		return
	case e.Type == "item.started" && cmp.Or(item.Command, item.Tool, item.Query) != "":
		r.use(cmp.Or(item.Tool, item.Type), toolInput{Command: item.Command, Query: item.Query})
	case e.Type == "item.started":
	case item.Type == "agent_message":
		r.say(item.Text)
	default:
		for _, change := range item.Changes {
			if change.Path != "" {
				r.use("edit", toolInput{Path: change.Path})
			}
		}
	}
	r.worked = true
	r.retries = 0
}
