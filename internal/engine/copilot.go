package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

// Copilot CLI has no login here: on GitHub's own, the agent would hold a GitHub token.
func init() {
	adapters["copilot"] = adapter{configure: configureCopilot, reader: readCopilot}
}

// configureCopilot runs the CLI offline, which means that it speaks only to the provider that it is given.
// It loads no settings: its home is new, and a repository's count only in a folder that is trusted.
func configureCopilot(_ context.Context, inv *invocation) error {
	provider, _ := findCLI("copilot").ProviderOf(inv.model)
	inv.model = strings.TrimPrefix(inv.model, provider+"/")
	inv.env = append(inv.env,
		"COPILOT_HOME="+inv.folder,
		"COPILOT_OFFLINE=true",
		"COPILOT_PROVIDER_TYPE="+provider,
		"COPILOT_PROVIDER_BASE_URL="+inv.session.URL(meter.Provider(provider)),
		"COPILOT_PROVIDER_API_KEY="+inv.session.Key(),
	)
	if meter.Provider(provider) == meter.OpenAI {
		inv.env = append(inv.env, "COPILOT_PROVIDER_WIRE_API=responses")
	}
	inv.args = append(inv.args, "--model="+inv.model, "--output-format=json", "--allow-all", "--no-ask-user",
		"--no-auto-update", "--no-custom-instructions", "--disable-builtin-mcps", "--log-level=none")
	if inv.effort != "" {
		inv.args = append(inv.args, "--reasoning-effort="+inv.effort)
	}
	if len(inv.connectors) > 0 {
		inv.args = append(inv.args, "--additional-mcp-config="+object{"mcpServers": copilotServers(inv)}.String())
	}
	excluded := "fetch_copilot_cli_documentation,skill,sql,session_store_sql"
	if inv.Role.ReadOnly() {
		excluded += ",bash,read_bash,stop_bash,list_bash,create,edit,apply_patch"
		excluded += ",task,read_agent,list_agents,write_agent"
		inv.args = append(inv.args, "--deny-tool=write", "--deny-tool=shell")
	}
	inv.args = append(inv.args, "--excluded-tools="+excluded)
	return nil
}

func copilotServers(inv *invocation) object {
	servers := inv.mcpServers()
	for _, server := range servers {
		server.(object)["tools"] = []string{"*"}
		server.(object)["timeout"] = serverStartSeconds * 1000
	}
	return servers
}

type copilotEvent struct {
	Type    string
	AgentID string // set for a nested agent
	Data    struct {
		Content, ToolName, Message string
		Arguments                  toolInput
		StatusCode                 int
		Success                    bool
		Result                     struct{ Content string }
		Error                      struct{ Message, Code string }
	}
}

func readCopilot(t *tracker) func([]byte) {
	return events(&t.stray, func(e copilotEvent) {
		data := e.Data
		nested := e.AgentID != ""
		switch {
		case e.Type == "assistant.message" && nested:
			t.addNestedMessage(data.Content)
		case e.Type == "assistant.message":
			t.problem = ""
			t.addMessage(data.Content)
		case e.Type == "tool.execution_start" && nested:
			t.addNestedToolCall(data.ToolName, data.Arguments)
		case e.Type == "tool.execution_start":
			t.addToolCall(data.ToolName, data.Arguments)
		case e.Type == "tool.execution_complete":
			t.addToolResult(cmp.Or(data.Result.Content, data.Error.Message), !data.Success)
		case e.Type == "session.error" && !nested:
			t.fail(data.StatusCode, data.Message)
		case e.Type == "result":
			t.finished = true
		}
	})
}
