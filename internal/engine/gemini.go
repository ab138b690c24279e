package engine

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/meter"
)

const geminiLogin = ".gemini/oauth_creds.json"

func init() {
	const cloud = "GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION"
	adapters["gemini"] = adapter{
		logins: []login{
			{
				name: "your Vertex credentials", toggle: "GOOGLE_GENAI_USE_VERTEXAI", home: ".config/gcloud",
				pass:    cloud + " GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_VERTEX_BASE_URL",
				service: catalog.Vertex,
			},
			{
				name: "your Gemini login", file: geminiLogin, pass: cloud, subscription: true,
				service: catalog.GeminiSignIn,
			},
		},
		howToLogIn: "sign in by running `gemini`",
		configure:  configureGemini,
		// It obeys these in a trusted folder, and in any other it may not run git or edit a build file.
		setAside: []string{".gemini/settings.json", ".gemini/.env", ".gemini/policies", ".gemini/agents"},
		reader:   readGemini,
	}
}

func configureGemini(_ context.Context, inv *invocation) error {
	auth := "gemini-api-key"
	switch {
	case inv.login == nil:
		inv.env = append(inv.env, meterVariables(inv.session, meter.Google)...)
	case inv.login.file == "":
		auth = "vertex-ai"
	default:
		auth = "oauth-personal"
		if err := inv.copy(inv.environ.inHome(geminiLogin), geminiLogin); err != nil {
			return err
		}
	}
	inv.args = append(inv.args, "--output-format=stream-json", "--model="+inv.model,
		"--approval-mode=yolo", "--skip-trust", "--extensions=none")
	inv.env = append(inv.env, "GEMINI_CLI_HOME="+inv.folder, "GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true")
	general := object{
		"enableAutoUpdate":             false,
		"enableAutoUpdateNotification": false,
		"plan":                         object{"enabled": false},
	}
	return inv.write(".gemini/settings.json", object{
		"security":     object{"auth": object{"selectedType": auth}},
		"privacy":      object{"usageStatisticsEnabled": false},
		"telemetry":    object{"enabled": false},
		"general":      general,
		"advanced":     object{"ignoreLocalEnv": true},
		"hooksConfig":  object{"enabled": false},
		"modelConfigs": geminiEffort(inv),
		"mcpServers":   inv.mcpServers(),
		"tools":        object{"exclude": geminiExcluded(inv)},
	}.String())
}

// geminiEffort sets the model's thinking level, for which the CLI has no flag.
func geminiEffort(inv *invocation) object {
	if inv.effort == "" {
		return object{}
	}
	thinking := object{"thinkingConfig": object{"thinkingLevel": strings.ToUpper(inv.effort)}}
	return object{"customOverrides": []object{{
		"match":       object{"model": inv.model},
		"modelConfig": object{"generateContentConfig": thinking},
	}}}
}

// geminiExcluded makes a call read-only by offering no tool that writes: the CLI's
// own plan mode has a tool that leaves it.
func geminiExcluded(inv *invocation) []string {
	tools := []string{"ask_user"}
	if !inv.ServerTools {
		tools = append(tools, "google_web_search", "web_fetch")
	}
	if inv.Role.ReadOnly() {
		tools = append(tools, "write_file", "replace", "run_shell_command", "invoke_agent")
	}
	return tools
}

type geminiEvent struct {
	Type, Role, Content, Status, Output string
	Tool                                string `json:"tool_name"`
	Parameters                          toolInput
	Error                               struct{ Message string }
	Stats                               *struct {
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
	*tracker
	sessionFile sessionFile
	lastCall    string
}

func readGemini(t *tracker) func([]byte) {
	r := &geminiReader{tracker: t}
	if t.login != nil {
		r.sessionFile = sessionFile{folder: t.folder, pattern: ".gemini/tmp/*/chats/*.jsonl"}
		r.sessionFile.lines.handle = events(io.Discard, r.record)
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
	r.sessionFile.catchUp()
	switch {
	case e.Type == "message" && e.Role == "assistant":
		r.extendMessage(e.Content)
	case e.Type == "tool_use":
		r.endMessage()
		r.addToolCall(e.Tool, e.Parameters)
	case e.Type == "tool_result":
		r.addToolResult(cmp.Or(e.Error.Message, e.Output), e.Status != "success")
	case e.Type == "result":
		r.endMessage()
		r.finished = true
		if e.Stats != nil {
			r.settle(geminiUsage(*e.Stats).counts())
		}
		if e.Status != "success" {
			r.fail(0, e.Error.Message)
		}
	}
}
