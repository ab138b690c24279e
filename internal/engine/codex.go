package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
)

func codex() *cli {
	return &cli{
		name:         "codex",
		pin:          "@openai/codex@0.177.3",
		defaultModel: always("gpt-6.1-sol"),
		providerOf:   only(meter.OpenAI),
		logins:       []login{{name: "your Codex login", file: ".codex/auth.json", home: ".codex", subscription: true}},
		howToLogIn:   "run `codex login`",
		configure:    configureCodex,
		reader:       readCodex,
	}
}

// configureCodex loads no settings file: the user's is ignored, and a repository's counts only once trusted.
func configureCodex(ctx context.Context, s *start) error {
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
		if url := s.environ.get("OPENAI_BASE_URL"); url != "" {
			settings = append(settings, "openai_base_url="+strconv.Quote(url))
		}
	}
	for _, c := range s.connectors {
		settings = append(settings, codexServer(c))
	}
	for _, setting := range settings {
		s.args = append(s.args, "--config", setting)
	}
	s.args = append(s.args, codexAccess(ctx, s), "-")
	return nil
}

// codexServer marks a server as required, without which Codex would begin before it has the tools.
func codexServer(c connector) string {
	where := "url=" + strconv.Quote(c.url)
	if c.url == "" {
		args, _ := json.Marshal(c.command[1:]) // A list of strings in JSON is one in TOML too.
		where = fmt.Sprintf("command=%q,args=%s", c.command[0], args)
	}
	return fmt.Sprintf(`mcp_servers.%s={%s,required=true,startup_timeout_sec=%d,default_tools_approval_mode="approve"}`, c.name, where, serverStartSeconds)
}

// codexAccess uses Codex's own sandbox for a read-only role where that can start. It cannot inside
// Landlock or a container, and the agent, which reads through its shell, would then see nothing.
func codexAccess(ctx context.Context, s *start) string {
	probe := proc.Command{Args: []string{s.args[0], "sandbox", "--", "true"}, Env: []string{"CODEX_HOME=" + s.folder}}
	if s.Role.ReadOnly() && s.Sandbox.Run(ctx, probe) == nil {
		return "--sandbox=read-only"
	}
	s.protect = s.Role.ReadOnly()
	return "--dangerously-bypass-approvals-and-sandbox"
}
