package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

func opencode() *cli {
	const state = ".local/share/opencode"
	return &cli{
		name:         "opencode",
		pin:          "opencode-ai@1.19.5",
		defaultModel: opencodeModel,
		providerOf:   opencodeProvider,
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

// opencodeModel goes by the key that the program has.
func opencodeModel(env environ) string {
	switch {
	case !env.hasKey(meter.Anthropic) && env.hasKey(meter.OpenAI):
		return "openai/" + codex().defaultModel(env)
	case !env.hasKey(meter.Anthropic) && env.hasKey(meter.Google):
		return "google/" + gemini().defaultModel(env)
	}
	return "anthropic/" + claude().defaultModel(env)
}

func opencodeProvider(model string) (meter.Provider, error) {
	id, _, ok := strings.Cut(model, "/")
	if !ok {
		return "", fmt.Errorf("the model %q names no provider, which opencode needs; write it like %s", model, opencodeModel(nil))
	}
	return meter.Provider(id), nil
}

// configureOpencode turns the project's configuration off, which also keeps the CLI from rewriting it.
func configureOpencode(_ context.Context, s *start) error {
	id, name, _ := strings.Cut(s.model, "/")
	config := object{"autoupdate": false, "share": "disabled", "snapshot": false, "formatter": false, "lsp": false,
		"enabled_providers": []string{id}, "small_model": s.model}
	permission := object{"question": "deny"}
	if s.Role.ReadOnly() {
		permission["edit"], permission["bash"], permission["task"] = "deny", "deny", "deny"
	}
	if !s.ServerTools {
		permission["websearch"], permission["webfetch"] = "deny", "deny"
	}
	// A model that the meter has a key for goes through it, whatever other roles run on.
	if url := s.session.URL(meter.Provider(id)); url != "" {
		version := map[meter.Provider]string{meter.Anthropic: "/v1", meter.Google: "/v1beta"}[meter.Provider(id)]
		config["provider"] = object{id: object{"options": object{"baseURL": url + version, "apiKey": s.session.Key()}, "models": object{name: object{}}}}
		s.login = nil
		s.env = append(s.env, "OPENCODE_AUTH_CONTENT={}")
	} else {
		permission["task"] = "deny" // The stream leaves out what nested agents use.
	}
	config["permission"], config["mcp"] = permission, opencodeServers(s)
	s.env = append(s.env, opencodeFolders(s)...)
	s.args = append(s.args, "run", "--format=json", "--auto", "--pure", "--model="+s.model, "--title=loopbeat")
	s.env = append(s.env, "OPENCODE_CONFIG_CONTENT="+config.String())
	for feature := range strings.FieldsSeq("PROJECT_CONFIG AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS") {
		s.env = append(s.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	s.model = name
	return nil
}

func opencodeServers(s *start) object {
	servers := object{}
	for _, c := range s.connectors {
		if c.url != "" {
			servers[c.name] = object{"type": "remote", "url": c.url, "oauth": false, "timeout": serverStartSeconds * 1000}
		} else {
			servers[c.name] = object{"type": "local", "command": c.command, "timeout": serverStartSeconds * 1000}
		}
	}
	return servers
}

// opencodeFolders keeps all but the login in the scratch home.
func opencodeFolders(s *start) []string {
	scratch := s.Sandbox.Home()
	data := scratch
	if s.login.needsHome(s.environ) {
		data = s.environ.get("HOME")
	}
	return []string{"XDG_CONFIG_HOME=" + scratch + "/.config", "XDG_STATE_HOME=" + scratch + "/.local/state", "XDG_DATA_HOME=" + data + "/.local/share"}
}
