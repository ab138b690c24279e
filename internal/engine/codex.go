package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
)

func init() {
	adapters["codex"] = adapter{
		logins: []login{{
			name: "your Codex login", file: ".codex/auth.json", home: ".codex", subscription: true,
			address: "OPENAI_BASE_URL",
		}},
		howToLogIn: "run `codex login`",
		configure:  configureCodex,
		reader:     readCodex,
	}
}

// configureCodex loads no settings file: the user's is ignored, and a repository's counts only once trusted.
func configureCodex(ctx context.Context, inv *invocation) error {
	inv.args = append(inv.args, "exec", "--json", "--model="+inv.model,
		"--ignore-user-config", "--ignore-rules", "--skip-git-repo-check")
	settings := []string{"check_for_update_on_startup=false", "analytics.enabled=false", `approval_policy="never"`,
		fmt.Sprintf(`projects={%s={trust_level="untrusted"}}`, strconv.Quote(inv.Sandbox.Work()))}
	const disabled = "unbounded_connection_retries hooks apps plugins image_generation fast_mode daemon_auto_start"
	for feature := range strings.FieldsSeq(disabled) {
		settings = append(settings, "features."+feature+"=false")
	}
	if inv.effort != "" {
		settings = append(settings, "model_reasoning_effort="+strconv.Quote(inv.effort))
	}
	if !inv.ServerTools {
		settings = append(settings, `web_search="disabled"`)
	}
	if inv.login == nil {
		inv.env = append(inv.env, "CODEX_HOME="+inv.folder, "LOOPBEAT_METER_KEY="+inv.session.Key())
		const provider = `{name="meter",base_url=%q,env_key="LOOPBEAT_METER_KEY",wire_api="responses"}`
		settings = append(settings, `model_provider="meter"`,
			"model_providers.meter="+fmt.Sprintf(provider, inv.session.URL(meter.OpenAI)))
	} else {
		settings = append(settings, "agents.enabled=false") // The stream leaves out what nested agents use.
		if url := inv.environ.get("OPENAI_BASE_URL"); url != "" {
			settings = append(settings, "openai_base_url="+strconv.Quote(url))
		}
	}
	for _, c := range inv.connectors {
		settings = append(settings, codexServer(c))
	}
	for _, setting := range settings {
		inv.args = append(inv.args, "--config", setting)
	}
	inv.args = append(inv.args, codexAccess(ctx, inv), "-")
	return nil
}

// codexServer marks a server as required, without which Codex would begin before it has the tools.
func codexServer(c connector) string {
	where := "url=" + strconv.Quote(c.url)
	if c.url == "" {
		args, _ := json.Marshal(c.command[1:]) // A list of strings in JSON is one in TOML too.
		where = fmt.Sprintf("command=%q,args=%s", c.command[0], args)
	}
	return fmt.Sprintf(`mcp_servers.%s={%s,required=true,startup_timeout_sec=%d,default_tools_approval_mode="approve"}`,
		c.name, where, serverStartSeconds)
}

// codexAccess uses Codex's own sandbox for a read-only role where that can start. It cannot inside
// Landlock or a container, and the agent, which reads through its shell, would then see nothing.
func codexAccess(ctx context.Context, inv *invocation) string {
	probe := proc.Command{
		Args: []string{inv.args[0], "sandbox", "--", "true"},
		Env:  []string{"CODEX_HOME=" + inv.folder},
	}
	if inv.Role.ReadOnly() && inv.Sandbox.Run(ctx, probe) == nil {
		return "--sandbox=read-only"
	}
	inv.protect = inv.Role.ReadOnly()
	return "--dangerously-bypass-approvals-and-sandbox"
}

type codexEvent struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Error         struct{ Message string }
	Usage         *codexUsage
	Item          codexItem
}

type codexItem struct {
	Type, Text, Message, Status  string
	Command, Tool, Query, Prompt string
	Arguments                    toolInput
	Changes                      [20]struct{ Path, Kind string } // an array bounds the memory

	Output string `json:"aggregated_output"`
	Result struct{ Content json.RawMessage }
	Error  struct{ Message string }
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
	*tracker
	sessionFile sessionFile
	retries     int
}

func readCodex(t *tracker) func([]byte) {
	r := &codexReader{tracker: t}
	r.sessionFile.lines.handle = events(io.Discard, func(record codexRecord) {
		if record.Type == "token_usage_record" {
			r.count(record.Payload.Usage.counts())
		}
	})
	return events(&t.stray, r.read)
}

func (r *codexReader) read(e codexEvent) {
	r.sessionFile.catchUp()
	switch e.Type {
	case "thread.started":
		if r.login != nil && e.Thread != "" {
			r.sessionFile.folder = r.environ.inHome(r.login.home)
			r.sessionFile.pattern = "sessions/*/*/*/rollout-*" + e.Thread + ".jsonl"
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
	item := e.Item
	switch {
	case item.Type == "error":
		r.Transcript.Step("warning", item.Message)
		return
	case e.Type == "item.started":
		r.beginTool(item)
	case item.Type == "agent_message":
		r.addMessage(item.Text)
	case item.Type == "reasoning":
		r.Transcript.Step("thinks", item.Text)
	default:
		r.endTool(item)
	}
	r.worked = true
	r.retries = 0
}

func (r *codexReader) beginTool(item codexItem) {
	switch {
	case item.Command != "":
		r.addToolCall(item.Type, inputOf("command", item.Command))
	case item.Query != "":
		r.addToolCall(item.Type, inputOf("query", item.Query))
	case item.Prompt != "":
		r.addToolCall(item.Tool, inputOf("prompt", item.Prompt))
	case item.Tool != "":
		r.addToolCall(item.Tool, item.Arguments)
	}
}

func (r *codexReader) endTool(item codexItem) {
	for _, change := range item.Changes {
		if change.Path != "" {
			r.addToolCall(cmp.Or(change.Kind, "edit"), inputOf("path", change.Path))
		}
	}
	if item.Status != "" {
		said := cmp.Or(item.Output, item.Error.Message, textOfBlocks(item.Result.Content))
		r.addToolResult(said, item.Status != "completed")
	}
}
