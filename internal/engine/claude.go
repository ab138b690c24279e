package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/meter"
)

func claude() *cli {
	const (
		models = " ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_DEFAULT_HAIKU_MODEL"
		aws    = `AWS_REGION AWS_DEFAULT_REGION AWS_PROFILE AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
			AWS_BEARER_TOKEN_BEDROCK AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_CREDENTIALS_RELATIVE_URI
			AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_AUTHORIZATION_TOKEN ANTHROPIC_BEDROCK_BASE_URL CLAUDE_CODE_SKIP_BEDROCK_AUTH`
		vertex = `CLOUD_ML_REGION ANTHROPIC_VERTEX_PROJECT_ID GOOGLE_CLOUD_PROJECT GOOGLE_APPLICATION_CREDENTIALS
			ANTHROPIC_VERTEX_BASE_URL CLAUDE_CODE_SKIP_VERTEX_AUTH`
	)
	return &cli{
		name:         "claude",
		pin:          "@anthropic-ai/claude-code@2.1.358",
		defaultModel: always("claude-sonnet-4-6"),
		providerOf:   only(meter.Anthropic),
		logins: []login{
			{name: "your Bedrock credentials", toggle: "CLAUDE_CODE_USE_BEDROCK", pass: aws + models, home: ".aws", model: "sonnet"},
			{name: "your Vertex credentials", toggle: "CLAUDE_CODE_USE_VERTEX", pass: vertex + models, home: ".config/gcloud", model: "sonnet"},
			{name: "ANTHROPIC_AUTH_TOKEN", variable: "ANTHROPIC_AUTH_TOKEN", pass: "ANTHROPIC_BASE_URL"},
			{name: "CLAUDE_CODE_OAUTH_TOKEN", variable: "CLAUDE_CODE_OAUTH_TOKEN", pass: "ANTHROPIC_BASE_URL", subscription: true},
			{name: "your Claude login", file: ".claude/.credentials.json", home: ".claude", pass: "ANTHROPIC_BASE_URL", subscription: true},
		},
		howToLogIn: "set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
		configure:  configureClaude,
		reader:     readClaude,
	}
}

// configureClaude lists the tools it allows, because Claude Code does not let root skip
// its permission checks. It loads no settings: a repository's can replace the base URL.
func configureClaude(_ context.Context, s *start) error {
	tools := []string{"Read", "Glob", "Grep"}
	if !s.Role.ReadOnly() {
		tools = append(tools, "Bash", "Edit", "Write", "NotebookEdit", "Agent")
	}
	if s.ServerTools {
		tools = append(tools, "WebSearch", "WebFetch")
	}
	allowed := slices.Clone(tools)
	for _, c := range s.connectors {
		allowed = append(allowed, "mcp__"+c.name)
	}
	if len(s.connectors) > 0 {
		s.args = append(s.args, "--mcp-config="+object{"mcpServers": s.mcpServers()}.String())
		s.env = append(s.env, fmt.Sprint("MCP_TIMEOUT=", serverStartSeconds*1000))
	}
	s.args = append(s.args, "--print", "--output-format", "stream-json", "--verbose", "--model="+s.model,
		"--permission-mode", "dontAsk", "--tools", strings.Join(tools, ","), "--allowedTools", strings.Join(allowed, ","),
		"--setting-sources", "", "--strict-mcp-config", "--no-session-persistence")
	s.env = append(s.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	if s.login == nil {
		s.env = append(s.env, "ANTHROPIC_BASE_URL="+s.session.URL(meter.Anthropic), "ANTHROPIC_API_KEY="+s.session.Key())
	} else {
		s.args = append(s.args, "--include-partial-messages", "--forward-subagent-text")
	}
	if s.login == nil || s.login.file == "" {
		s.env = append(s.env, "CLAUDE_CONFIG_DIR="+s.folder)
	}
	return nil
}
