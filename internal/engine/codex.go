package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

func codex() *cli {
	return &cli{
		name:         "codex",
		pin:          "@openai/codex@0.177.3",
		defaultModel: always("gpt-6.1-sol"),
		providerOf:   only(meter.OpenAI),
		logins:       []login{{name: "your Codex login", file: ".codex/auth.json", home: ".codex", subscription: true}},
		howToLogIn:   "run `codex login`",
		counting:     "usage is known only when the agent ends, so only the time cap can stop it before that",
		configure:    configureCodex,
		reader:       func(t *transcript) func([]byte) { return events(t, (&codexReader{transcript: t}).read) },
	}
}

// configureCodex loads no settings file: the user's is ignored, and a repository's counts only once trusted.
func configureCodex(s *start) error {
	s.args = append(s.args, "exec", "--json", "--model="+s.model, "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check")
	settings := []string{"check_for_update_on_startup=false", "analytics.enabled=false", `approval_policy="never"`,
		fmt.Sprintf(`projects={%s={trust_level="untrusted"}}`, strconv.Quote(s.Sandbox.Work()))}
	for feature := range strings.FieldsSeq("unbounded_connection_retries hooks apps plugins image_generation fast_mode daemon_auto_start") {
		settings = append(settings, "features."+feature+"=false")
	}
	if !s.ServerTools {
		settings = append(settings, `web_search="disabled"`)
	}
	if s.login == nil {
		s.env = append(s.env, "CODEX_HOME="+s.folder, "LOOPBEAT_METER_KEY="+s.session.Key())
		settings = append(settings, `model_provider="meter"`, fmt.Sprintf(
			`model_providers.meter={name="meter",base_url=%q,env_key="LOOPBEAT_METER_KEY",wire_api="responses"}`, s.session.URL(meter.OpenAI)))
	} else {
		settings = append(settings, "agents.enabled=false") // The stream leaves out what nested agents use.
	}
	for _, setting := range settings {
		s.args = append(s.args, "--config", setting)
	}
	access := "--dangerously-bypass-approvals-and-sandbox"
	if s.Role.ReadOnly() {
		access = "--sandbox=read-only"
	}
	s.args = append(s.args, access, "--ephemeral", "-")
	return nil
}

type codexEvent struct {
	Type, Message string
	Error         struct{ Message string }
	Item          struct {
		Type, Text, Command, Tool, Query string
		Changes                          []struct{ Path string }
	}
	Usage *struct {
		Input      int64 `json:"input_tokens"` // with both cache counts
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
	}
}

type codexReader struct {
	*transcript
	retries int
}

func (r *codexReader) read(e codexEvent) {
	switch item := e.Item; {
	case e.Type == "item.completed" && item.Type == "agent_message":
		r.say(item.Text)
	case e.Type == "item.completed" && item.Type == "file_change":
		for _, change := range item.Changes {
			r.use("edit", toolInput{Path: change.Path})
		}
	case e.Type == "item.started" && cmp.Or(item.Command, item.Tool, item.Query) != "":
		r.use(cmp.Or(item.Tool, item.Type), toolInput{Command: item.Command, Query: item.Query})
	case e.Type == "error":
		r.retries++
		r.retrying(r.retries, 0, e.Message)
	case e.Type == "turn.failed":
		r.fail(0, e.Error.Message)
	case e.Type == "turn.completed":
		r.finished, r.accounted = true, e.Usage != nil
		if u := e.Usage; u != nil {
			u.Input -= u.CacheRead + u.CacheWrite
			r.count(meter.Counts(*u))
		}
	}
	if e.Item.Type != "" {
		r.retries = 0
	}
}
