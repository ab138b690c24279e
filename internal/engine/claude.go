package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func init() {
	adapters["claude"] = adapter{
		logins:     claudeLogins(),
		howToLogIn: "set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
		configure:  configureClaude,
		reader:     readClaude,
	}
}

func claudeLogins() []login {
	const (
		models = " ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL"
		aws    = `AWS_REGION AWS_DEFAULT_REGION AWS_PROFILE AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
			AWS_BEARER_TOKEN_BEDROCK AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_RELATIVE_URI
			AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_AUTHORIZATION_TOKEN
			ANTHROPIC_BEDROCK_BASE_URL CLAUDE_CODE_SKIP_BEDROCK_AUTH`
		vertex = `CLOUD_ML_REGION ANTHROPIC_VERTEX_PROJECT_ID GOOGLE_CLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS
			ANTHROPIC_VERTEX_BASE_URL CLAUDE_CODE_SKIP_VERTEX_AUTH`
		baseURL = "ANTHROPIC_BASE_URL"
	)
	return []login{
		{
			name:    "your Bedrock credentials",
			toggle:  "CLAUDE_CODE_USE_BEDROCK",
			service: catalog.Bedrock,
			pass:    aws + models,
			home:    ".aws",
			model:   "sonnet",
		},
		{
			name:    "your Vertex credentials",
			toggle:  "CLAUDE_CODE_USE_VERTEX",
			service: catalog.Vertex,
			pass:    vertex + models,
			home:    ".config/gcloud",
			model:   "sonnet",
		},
		{name: "CLAUDE_CODE_OAUTH_TOKEN", variable: "CLAUDE_CODE_OAUTH_TOKEN", pass: baseURL, subscription: true},
		{
			name:         "your Claude login",
			file:         ".claude/.credentials.json",
			home:         ".claude",
			pass:         baseURL,
			subscription: true,
		},
	}
}

// configureClaude loads no settings: a repository's can replace the base URL.
func configureClaude(_ context.Context, inv *invocation) error {
	tools := []string{"Read", "Glob", "Grep"}
	if !inv.Role.ReadOnly() {
		tools = append(tools, "Bash", "Edit", "Write", "NotebookEdit", "Agent")
	}
	if inv.ServerTools {
		tools = append(tools, "WebSearch", "WebFetch")
	}
	allowed := slices.Clone(tools)
	for _, c := range inv.connectors {
		allowed = append(allowed, "mcp__"+c.name)
	}
	if len(inv.connectors) > 0 {
		inv.args = append(inv.args, "--mcp-config="+object{"mcpServers": inv.mcpServers()}.String())
		inv.env = append(inv.env, fmt.Sprint("MCP_TIMEOUT=", serverStartSeconds*1000))
	}
	inv.args = append(inv.args, "--print", "--output-format", "stream-json", "--verbose", "--model="+inv.model,
		"--permission-mode", claudePermissionMode(inv),
		"--tools", strings.Join(tools, ","),
		"--allowedTools", strings.Join(allowed, ","),
		"--setting-sources", "", "--strict-mcp-config", "--no-session-persistence")
	if inv.login != nil || inv.Transcript != nil { // Only these need it, and older versions do not have it.
		inv.args = append(inv.args, "--forward-subagent-text")
	}
	if inv.effort != "" {
		inv.args = append(inv.args, "--effort="+inv.effort)
	}
	inv.env = append(inv.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"DISABLE_TELEMETRY=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	remindClaudeOfBudget(inv)
	if inv.login == nil {
		inv.env = append(inv.env, meterVariables(inv.session, meter.Anthropic)...)
	} else {
		inv.args = append(inv.args, "--include-partial-messages")
	}
	if inv.login == nil || inv.login.file == "" {
		inv.env = append(inv.env, "CLAUDE_CONFIG_DIR="+inv.folder)
	}
	return nil
}

// claudePermissionMode leaves permissions to the sandbox and the diff rules where it can. With only a
// list of allowed tools, Claude Code refuses to write files such as .npmrc. It gives root no other choice,
// and without a sandbox that refusal is all that guards the user's own shell profile and git hooks.
func claudePermissionMode(inv *invocation) string {
	if inv.Role.ReadOnly() || inv.Sandbox.RunsAsRoot() || !inv.Sandbox.LimitsWrites() {
		return "dontAsk"
	}
	return "bypassPermissions"
}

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

	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	Result   string
	Errors   [1]string
	Refusals [mostRefusals]struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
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
		Content          json.RawMessage // of a tool's result: a text, or blocks
		IsError          bool            `json:"is_error"`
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
	*tracker
	open       claudeUsage
	nestedSeen map[string]bool // the latest messages of nested agents, which come once a block
}

func readClaude(t *tracker) func([]byte) {
	r := &claudeReader{tracker: t, nestedSeen: map[string]bool{}}
	return events(&t.stray, r.read)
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
	case e.Type == "user":
		r.toolResults(e.Message)
	case e.Subtype == "api_retry":
		r.retrying(e.Attempt, e.RetryStatus, e.Error)
	case e.Type == "rate_limit_event":
		r.limitResets = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.limitResets = time.Unix(e.RateLimit.ResetsAt, 0)
		}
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
			r.addMessage(block.Text)
		case "tool_use":
			r.addToolCall(block.Name, block.Input)
		}
	}
}

func (r *claudeReader) toolResults(m claudeMessage) {
	for _, block := range m.Content {
		if block.Type == "tool_result" {
			r.addToolResult(textOfBlocks(block.Content), block.IsError)
		}
	}
}

func (r *claudeReader) nested(m claudeMessage) {
	for _, block := range m.Content {
		switch block.Type {
		case "text":
			r.addNestedMessage(block.Text)
		case "tool_use":
			r.addNestedToolCall(block.Name, block.Input)
		}
	}
	if len(r.nestedSeen) > 1000 {
		clear(r.nestedSeen)
	}
	if id := m.ID[:min(len(m.ID), 200)]; !r.nestedSeen[id] {
		r.nestedSeen[strings.Clone(id)] = true
		r.accounted = false
		r.count(meter.Counts(m.Usage))
	}
}

// result can come more than once, each time with the usage of the whole run.
func (r *claudeReader) result(e claudeEvent) {
	var total meter.Counts
	for _, u := range e.ModelUsage {
		total = plus(total, meter.Counts{
			Input:      u.InputTokens,
			Output:     u.OutputTokens,
			CacheRead:  u.CacheReadInputTokens,
			CacheWrite: u.CacheCreationInputTokens,
		})
	}
	if e.ModelUsage != nil {
		r.settle(total)
	}
	for _, refusal := range e.Refusals {
		if refusal.Tool != "" {
			r.addRefusal(refusal.Tool, refusal.Input)
		}
	}
	r.finished = true
	r.problem = ""
	if e.Subtype == "error_max_budget_usd" {
		r.session.StopAtCostCap()
	}
	if e.IsError {
		r.fail(e.Status, cmp.Or(e.Result, e.Errors[0], e.Subtype))
	} else if e.Result != "" {
		r.final = []byte(e.Result)
	}
}
