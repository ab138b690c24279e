package engine

import (
	"cmp"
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
		counting:   "each model call is counted when its tools end, so the last one can pass it",
		configure:  configureOpencode,
		reader:     func(t *transcript) func([]byte) { return events(t, opencodeReader{t}.read) },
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
func configureOpencode(s *start) error {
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
		s.login, s.env = nil, append(s.env, "OPENCODE_AUTH_CONTENT={}")
	} else {
		permission["task"] = "deny" // The stream leaves out what nested agents use.
	}
	config["permission"] = permission
	s.args = append(s.args, "run", "--format=json", "--auto", "--pure", "--model="+s.model, "--title=loopbeat")
	s.env = append(s.env, "OPENCODE_CONFIG_CONTENT="+config.String())
	for feature := range strings.FieldsSeq("PROJECT_CONFIG AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS") {
		s.env = append(s.env, "OPENCODE_DISABLE_"+feature+"=1")
	}
	s.model = name
	return nil
}

type opencodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string
		State              struct{ Input toolInput }
		Tokens             *struct {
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

type opencodeReader struct{ *transcript }

func (r opencodeReader) read(e opencodeEvent) {
	switch e.Type {
	case "step_start":
		r.worked, r.finished, r.accounted = true, false, false
	case "text":
		r.say(e.Part.Text)
	case "tool_use":
		r.use(e.Part.Tool, e.Part.State.Input)
	case "step_finish":
		r.finished, r.accounted = e.Part.Reason == "stop", e.Part.Tokens != nil
		if n := e.Part.Tokens; n != nil {
			r.count(meter.Counts{Input: n.Input, Output: n.Output + n.Reasoning, CacheRead: n.Cache.Read, CacheWrite: n.Cache.Write})
		}
	case "error":
		r.fail(e.Error.Data.StatusCode, cmp.Or(e.Error.Data.Message, e.Error.Name))
	}
}
