// Package catalog is the one list of engines and model providers. It is plain data, and every
// other list of them is derived from it. How a CLI is started and read is in package engine.
package catalog

//go:generate go test ../config -run TestTheSchemaListsTheCatalog -update

const (
	// Default is the engine of a loop that names none.
	Default = "claude"
	// Command is the engine that runs a shell command. It has no entry, as it has no CLI.
	Command = "command"
)

// Engine describes an agent CLI.
type Engine struct {
	Name    string // in the config, and of its program
	Package string // on npm
	Version string // the one that is installed and tested

	// Provider serves the engine's models. It is empty where each model names its
	// own, as in anthropic/claude-sonnet-5-6.
	Provider string
	// OnlyProviders limits those that its models may name. A model of theirs need not name one.
	OnlyProviders []string

	Efforts []string // the values of engine.effort that it has

	Tokens       []string // variables that pay for its models, other than a provider's key
	CloudSecrets []string // variables of a cloud's general credentials, which an MCP server may be given
	LoginPlaces  []string // paths under HOME where it, or a cloud that it uses, keeps a login
	RulesFile    string   // the name of the file that it reads a folder's instructions from
	Guarded      []string // its other settings and rules in a repository, as gitignore patterns
}

// Engines lists the agent CLIs, in the order in which they are shown.
func Engines() []Engine {
	return []Engine{
		{
			Name:     "claude",
			Package:  "@anthropic-ai/claude-code",
			Version:  "2.1.358",
			Provider: Anthropic,
			Tokens:   []string{"CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
			CloudSecrets: []string{
				"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
			},
			LoginPlaces: []string{".claude", ".claude.json", ".config/claude", ".aws", ".config/gcloud"},
			Efforts:     []string{"low", "medium", "high", "xhigh", "max"},
			RulesFile:   "CLAUDE.md",
			Guarded:     []string{"CLAUDE.local.md", ".claude/", ".claude.json", ".claude-plugin/", ".mcp.json"},
		},
		{
			Name:        "codex",
			Package:     "@openai/codex",
			Version:     "0.177.3",
			Provider:    OpenAI,
			Efforts:     []string{"low", "medium", "high", "xhigh", "max"},
			LoginPlaces: []string{".codex"},
			RulesFile:   "AGENTS.md",
			Guarded:     []string{"AGENTS.override.md", ".codex/", ".agents/"},
		},
		{
			Name:        "opencode",
			Package:     "opencode-ai",
			Version:     "1.19.5",
			Efforts:     []string{"low", "medium", "high", "xhigh", "max"},
			LoginPlaces: []string{".config/opencode", ".local/share/opencode", ".local/state/opencode"},
			RulesFile:   "AGENTS.md",
			Guarded:     []string{".opencode/", "opencode.json", "opencode.jsonc"},
		},
		{
			Name:        "gemini",
			Package:     "@google/gemini-cli",
			Version:     "0.72.0",
			Provider:    Google,
			Efforts:     []string{"low", "medium", "high"},
			LoginPlaces: []string{".gemini", ".config/gcloud"},
			RulesFile:   "GEMINI.md",
			Guarded:     []string{".gemini/", ".geminiignore"},
		},
		{
			Name:          "copilot",
			Package:       "@github/copilot",
			Version:       "1.0.102",
			OnlyProviders: []string{Anthropic, OpenAI},
			Efforts:       []string{"low", "medium", "high", "xhigh", "max"},
			LoginPlaces:   []string{".copilot", ".config/github-copilot"},
			RulesFile:     "AGENTS.md",
			Guarded:       []string{".copilot/"}, // The rest are under .github, which is guarded whole.
		},
	}
}

// The names of the providers.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Google    = "google"
)

// Provider describes a maker of models that the meter speaks to.
type Provider struct {
	Name         string
	URL          string   // its own address
	URLVariable  string   // the variable that replaces URL
	KeyVariables []string // the first is the usual one
	DefaultModel string   // for an engine that is given none: the newest mid-priced one whose price is known

	// What a gateway may need besides, under the names that the provider's own clients read. Either may be empty.
	TokenVariable   string // holds a bearer token, which serves as a key
	HeadersVariable string // holds further headers, one a line
}

// Providers lists the providers. An engine that can use any of them prefers the first that has a key.
func Providers() []Provider {
	return []Provider{
		{
			Name:         Anthropic,
			URL:          "https://api.anthropic.com",
			URLVariable:  "ANTHROPIC_BASE_URL",
			KeyVariables: []string{"ANTHROPIC_API_KEY"},
			DefaultModel: "claude-sonnet-5-6",

			TokenVariable:   "ANTHROPIC_AUTH_TOKEN",
			HeadersVariable: "ANTHROPIC_CUSTOM_HEADERS",
		},
		{
			Name:         OpenAI,
			URL:          "https://api.openai.com",
			URLVariable:  "OPENAI_BASE_URL",
			KeyVariables: []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
			DefaultModel: "gpt-6.1-sol",

			HeadersVariable: "OPENAI_CUSTOM_HEADERS",
		},
		{
			Name:         Google,
			URL:          "https://generativelanguage.googleapis.com",
			URLVariable:  "GOOGLE_GEMINI_BASE_URL",
			KeyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			DefaultModel: "gemini-3.8-flash",
		},
	}
}
