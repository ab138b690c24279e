package engine

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/meter"
)

const geminiLogin = ".gemini/oauth_creds.json"

func gemini() *cli {
	const cloud = "GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION"
	return &cli{
		name:         "gemini",
		pin:          "@google/gemini-cli@0.72.0",
		defaultModel: always("gemini-3.8-flash"),
		providerOf:   only(meter.Google),
		logins: []login{
			{
				name: "your Vertex credentials", toggle: "GOOGLE_GENAI_USE_VERTEXAI", home: ".config/gcloud",
				pass: cloud + " GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_VERTEX_BASE_URL",
			},
			{name: "your Gemini login", file: geminiLogin, pass: cloud, subscription: true},
		},
		howToLogIn: "sign in by running `gemini`",
		configure:  configureGemini,
		// It obeys these in a trusted folder, and in any other it may not run git or edit a build file.
		setAside: []string{".gemini/settings.json", ".gemini/.env", ".gemini/policies", ".gemini/agents"},
		reader:   readGemini,
	}
}

func configureGemini(_ context.Context, s *start) error {
	auth := "gemini-api-key"
	switch {
	case s.login == nil:
		s.env = append(s.env, "GOOGLE_GEMINI_BASE_URL="+s.session.URL(meter.Google), "GEMINI_API_KEY="+s.session.Key())
	case s.login.file == "":
		auth = "vertex-ai"
	default:
		auth = "oauth-personal"
		if err := s.copy(s.environ.inHome(geminiLogin), geminiLogin); err != nil {
			return err
		}
	}
	s.args = append(s.args, "--output-format=stream-json", "--model="+s.model, "--approval-mode=yolo", "--skip-trust", "--extensions=none")
	s.env = append(s.env, "GEMINI_CLI_HOME="+s.folder, "GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true")
	return s.write(".gemini/settings.json", object{
		"security":    object{"auth": object{"selectedType": auth}},
		"privacy":     object{"usageStatisticsEnabled": false},
		"telemetry":   object{"enabled": false},
		"general":     object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "plan": object{"enabled": false}},
		"advanced":    object{"ignoreLocalEnv": true},
		"hooksConfig": object{"enabled": false},
		"mcpServers":  s.mcpServers(),
		"tools":       object{"exclude": geminiExcluded(s)},
	}.String())
}

// geminiExcluded makes a call read-only by offering no tool that writes: the CLI's
// own plan mode has a tool that leaves it.
func geminiExcluded(s *start) []string {
	tools := []string{"ask_user"}
	if !s.ServerTools {
		tools = append(tools, "google_web_search", "web_fetch")
	}
	if s.Role.ReadOnly() {
		tools = append(tools, "write_file", "replace", "run_shell_command", "invoke_agent")
	}
	return tools
}
