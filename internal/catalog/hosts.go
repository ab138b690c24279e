package catalog

import "strings"

// The services that a CLI can pay for without the meter, beside the providers.
// Where OpenCode knows one, this is its name there.
const (
	Bedrock      = "amazon-bedrock"
	Vertex       = "google-vertex"
	GeminiSignIn = "gemini-sign-in"
)

// region matches a region of AWS, and not the S3 endpoint under which anyone can have a bucket of any name.
const region = "[a-z][a-z]-*-[0-9]"

// googleTokens renew a login with Google.
const googleTokens = " oauth2.googleapis.com www.googleapis.com"

// ServiceHosts gives the hosts of a service's models, and those that renew a login with it.
// A pattern stays within its label. It gives none for a service that it does not know.
func ServiceHosts(service string) []string {
	hosts := map[string]string{
		Anthropic:    "api.anthropic.com platform.claude.com console.anthropic.com claude.ai",
		OpenAI:       "api.openai.com auth.openai.com chatgpt.com",
		Google:       "generativelanguage.googleapis.com",
		GeminiSignIn: "cloudcode-pa.googleapis.com" + googleTokens,
		Vertex: `aiplatform.googleapis.com *-aiplatform.googleapis.com aiplatform.*.rep.googleapis.com
			sts.googleapis.com iamcredentials.googleapis.com` + googleTokens,
		Bedrock: `bedrock-runtime.REGION.amazonaws.com bedrock.REGION.amazonaws.com
			sts.amazonaws.com sts.REGION.amazonaws.com oidc.REGION.amazonaws.com portal.sso.REGION.amazonaws.com`,

		"opencode":   "opencode.ai",
		"openrouter": "openrouter.ai",
		"deepseek":   "api.deepseek.com",
		"groq":       "api.groq.com",
		"mistral":    "api.mistral.ai",
		"xai":        "api.x.ai",
	}[service]
	return strings.Fields(strings.ReplaceAll(hosts, "REGION", region))
}
