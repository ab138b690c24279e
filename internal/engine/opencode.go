package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func init() {
	const state = ".local/share/opencode"
	adapters["opencode"] = adapter{
		// The file may hold API keys, so dollars stay capped.
		logins:     []login{{name: "your OpenCode login", file: state + "/auth.json", home: state}},
		howToLogIn: "run `opencode auth login`",
		configure:  configureOpencode,
		// It runs the plugins that these hold or name, even with --pure and no project configuration.
		setAside: strings.Fields(`opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc
			.opencode/plugin .opencode/plugins`),
		reader: readOpencode,
	}
}

// configureOpencode turns the project's configuration off, which also keeps the CLI from rewriting it.
func configureOpencode(_ context.Context, inv *invocation) error {
	provider, model, _ := strings.Cut(inv.model, "/")
	config := object{
		"autoupdate":        false,
		"share":             "disabled",
		"snapshot":          false,
		"formatter":         false,
		"lsp":               false,
		"enabled_providers": []string{provider},
		"small_model":       inv.model,
		"mcp":               opencodeServers(inv),
	}
	// A model that the meter has a key for goes through it, whatever other roles run on.
	url := inv.session.URL(meter.Provider(provider))
	metered := url != ""
	// The CLI refuses a model that is newer than itself, unless it is listed here.
	settings := object{"models": object{model: object{}}}
	if metered {
		version := map[string]string{catalog.Anthropic: "/v1", catalog.Google: "/v1beta"}[provider]
		settings["options"] = object{"baseURL": url + version, "apiKey": inv.session.Key()}
		inv.login = nil
		inv.env = append(inv.env, "OPENCODE_AUTH_CONTENT={}")
	}
	if inv.effort != "" { // It drops the effort of such a model, unless told that it reasons.
		settings["models"] = object{model: object{"reasoning": true}}
	}
	config["provider"] = object{provider: settings}
	config["permission"] = opencodePermissions(inv, metered)

	inv.args = append(inv.args, "run", "--format=json", "--auto", "--pure", "--model="+inv.model, "--title=loopbeat")
	if inv.effort != "" {
		inv.args = append(inv.args, "--variant="+inv.effort)
	}
	inv.env = append(inv.env, opencodeFolders(inv)...)
	inv.env = append(inv.env, "OPENCODE_CONFIG_CONTENT="+config.String())
	const disabled = "PROJECT_CONFIG AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS"
	for feature := range strings.FieldsSeq(disabled) {
		inv.env = append(inv.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	inv.model = model
	if inv.Proxy != nil {
		return skipOpencodeInstall(inv)
	}
	return nil
}

// skipOpencodeInstall has the CLI's library for plugins count as installed. No plugin runs,
// yet the CLI would ask a registry for it, and every pull request would name that as a refused host.
func skipOpencodeInstall(inv *invocation) error {
	const lock = `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`
	folder := inv.Sandbox.Home() + "/.config/opencode"
	if err := inv.Sandbox.WriteFile(folder+"/node_modules/.keep", nil); err != nil {
		return err
	}
	return inv.Sandbox.WriteFile(folder+"/package-lock.json", []byte(lock))
}

func opencodePermissions(inv *invocation, metered bool) object {
	denied := []string{"question"}
	if inv.Role.ReadOnly() {
		denied = append(denied, "edit", "bash", "task")
	}
	if !inv.ServerTools {
		denied = append(denied, "websearch", "webfetch")
	}
	if !metered {
		denied = append(denied, "task") // The stream leaves out what nested agents use.
	}
	permissions := object{}
	for _, tool := range denied {
		permissions[tool] = "deny"
	}
	return permissions
}

func opencodeServers(inv *invocation) object {
	const timeout = serverStartSeconds * 1000
	servers := object{}
	for _, c := range inv.connectors {
		if c.url != "" {
			servers[c.name] = object{"type": "remote", "url": c.url, "oauth": false, "timeout": timeout}
		} else {
			servers[c.name] = object{"type": "local", "command": c.command, "timeout": timeout}
		}
	}
	return servers
}

// opencodeFolders keeps all but the login in the scratch home.
func opencodeFolders(inv *invocation) []string {
	scratch := inv.Sandbox.Home()
	data := scratch
	if inv.login.needsHome(inv.environ) {
		data = inv.environ.get("HOME")
	}
	return []string{
		"XDG_CONFIG_HOME=" + scratch + "/.config",
		"XDG_STATE_HOME=" + scratch + "/.local/state",
		"XDG_DATA_HOME=" + data + "/.local/share",
	}
}

type opencodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string
		State              struct {
			Input                 toolInput
			Status, Output, Error string
		}
		Tokens *struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

// readOpencode has no closing event to wait for: the run is done when a step ends in "stop".
func readOpencode(t *tracker) func([]byte) {
	return events(&t.stray, func(e opencodeEvent) {
		switch part := e.Part; e.Type {
		case "step_start":
			t.worked = true
			t.finished = false
			t.accounted = false
		case "text":
			t.addMessage(part.Text)
		case "tool_use":
			t.addToolCall(part.Tool, part.State.Input)
			t.addToolResult(cmp.Or(part.State.Error, part.State.Output), part.State.Status == "error")
		case "step_finish":
			t.finished = part.Reason == "stop"
			t.accounted = part.Tokens != nil
			if n := part.Tokens; n != nil {
				t.count(meter.Counts{
					Input:      n.Input,
					Output:     n.Output + n.Reasoning,
					CacheRead:  n.Cache.Read,
					CacheWrite: n.Cache.Write,
				})
			}
		case "error":
			t.fail(e.Error.Data.StatusCode, cmp.Or(e.Error.Data.Message, e.Error.Name))
		}
	})
}
