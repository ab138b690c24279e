package engine

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/egress"
)

func TestEachLoginIsLentItsProvider(t *testing.T) {
	want := map[string]string{
		"your Bedrock credentials": "bedrock-runtime.", "your Vertex credentials": "aiplatform.googleapis.com",
		"CLAUDE_CODE_OAUTH_TOKEN": "api.anthropic.com", "your Claude login": "api.anthropic.com",
		"your Codex login": "chatgpt.com", "your OpenCode login": "api.anthropic.com", "your Gemini login": "cloudcode-pa.",
	}
	for _, entry := range catalog.Engines() {
		provider, _ := entry.ProviderOf(entry.DefaultModel(environ(nil).hasKey))
		for _, login := range findCLI(entry.Name).logins {
			inv := invocation{login: &login, provider: provider}
			if got := egress.Join(inv.loan().Known); want[login.name] == "" || !strings.Contains(got, want[login.name]) {
				t.Errorf("%s on %s is lent %q", entry.Name, login.name, got)
			}
		}
	}
}

func TestAMeteredAgentIsLentOnlyTheAddressesThatItIsGiven(t *testing.T) {
	inv := invocation{provider: catalog.Anthropic, env: []string{
		"ANTHROPIC_BASE_URL=https://gateway.test", "LOCAL_API_BASE=http://model.test:8000/v1", "NOTE=https://note.test",
		"ANTHROPIC_BASE_URL=http://127.0.0.1:9",
	}}
	if loan := inv.loan(); egress.Join(loan.Named) != "127.0.0.1:9, model.test:8000" || len(loan.Known) > 0 {
		t.Errorf("it is lent %v", loan)
	}
}
