package spine

import (
	"strings"
	"testing"
)

func ruleTexts(rules []Rule) string {
	var parts []string
	for _, rule := range rules {
		parts = append(parts, rule.Text)
	}
	return strings.Join(parts, " ¦ ")
}

func TestDenylists(t *testing.T) {
	for text, want := range map[string]string{
		"- Never edit .env, .env.\\*, vault/, or CI/CD settings.":                                 ".env ¦ .env.* ¦ vault/",
		"1. **Do not** modify `keys/**` or\n   `Dockerfile` without asking `jo.b`":                "keys/** ¦ Dockerfile",
		"## Path denylist\nSee `docs/why.md` for more.\n```\n**/*.pem # keys\nvault\n```":         "**/*.pem ¦ vault",
		"## Denylist\n- `vault/` — see `docs/why.md`\n- passwords\n- `build`\n## Other\n- `src/`": "vault/ ¦ build",
		"## Protected paths\n### Data\n| Path | Why |\n|--|--|\n| `db/**` | live |":               "db/**",
		"- Never touch:\n  - `a/`\n  - **b/**\n- Prefer `c/`":                                     "a/ ¦ b/",
		"Denylist: `a/`, *.key":               "a/ ¦ *.key",
		"- 禁止修改 `.env`、vault/。":               ".env ¦ vault/",
		"## Forbidden patterns\n- `**/*.pem`": "**/*.pem",
		"- Never edit files outside `src/`\n- Never push to `main`\n- You may edit `docs/`": "",
		"## Denylist\n### Exceptions\n- `a/`\n<!-- - Never edit b/ -->":                     "",
	} {
		same(t, text, ruleTexts(texts{rootConstraints: text}.read().Constraints.Deny), want)
	}
	same(t, "in a budget", texts{rootBudget: someCap + "## Denylist\n- `a/`\n"}.read().Constraints.Deny, []Rule{{"a/", "loop-budget.md:3"}})
}

func TestWhatARuleRecommendsIsNotDenied(t *testing.T) {
	for _, c := range [][2]string{
		{"Never edit generated files (run `make gen` in `api/`)", ""},
		{"Never read or write `.env` (use `.env.example`)", ".env"},
		{"Never read, print or edit `.env` (`.env.example` is fine)", ".env"},
		{"Do not touch secrets (e.g. `.env`, `keys/`) or `infra/` (see `docs/why.md`)", ".env ¦ keys/ ¦ infra/"},
		{"Never edit `gen/` (generated from `proto/`) or `docs/see/`", "gen/ ¦ docs/see/"},
		{"Never modify `dist/`, run `make` in `web/`", "dist/"},
		{"Never write `console.log`", ""},
		{"`db/` must never be edited", "db/"},
		{"Niemals `.env` oder `infra/` ändern.", ".env ¦ infra/"},
		{"Ne jamais modifier `.env` (utiliser `.env.example`)", ".env"},
		{"Nunca modifiques `.env`", ".env"},
		{"`.env` を編集しない", ".env"},
		{"禁止修改 `.env`（请使用 `.env.example`）", ".env"},
	} {
		same(t, c[0], ruleTexts(texts{rootConstraints: "- " + c[0]}.read().Constraints.Deny), c[1])
	}
}

func TestWhatIsEnforcedAndWhatIsAsked(t *testing.T) {
	const text = "# Rules\n\n- Never edit `vault/`\n- Never edit `db/` or anything fragile\n- Be brief\n- Always run `make lint` and `make test` before opening a PR\n" +
		"- Run `make bench` if it matters\n- At most 12 files per change\n\n## Forbidden patterns\n\n- `debugger;` (use `log`)\n- `/sleep\\(\\d+/`\n\n" +
		"## Required checks\n\n```sh\n# quick\ngo vet ./...\n```\n"
	s := texts{rootConstraints: text, gatePath: "version: 1\ndenylist:\n  - \"**/*_key*\"\nmaxFiles: 20\n"}.read()
	c := s.Constraints
	same(t, "deny", c.Deny, []Rule{{"vault/", "loop-constraints.md:3"}, {"db/", "loop-constraints.md:4"}, {"**/*_key*", "gate.yaml:3"}})
	same(t, "forbidden", ruleTexts(c.Forbidden), `debugger; ¦ /sleep\(\d+/`)
	same(t, "checks", ruleTexts(c.Checks), "make lint ¦ make test ¦ go vet ./...")
	same(t, "asked", ruleTexts(c.Asked), "Never edit `db/` or anything fragile ¦ Be brief ¦ Run `make bench` if it matters")
	same(t, "the rest", []any{c.MaxFiles, c.Text, s.Problems.Error()}, []any{12, text, ""})
}

func TestBrokenConstraints(t *testing.T) {
	wantProblem(t, texts{rootConstraints: "## Forbidden patterns\n- `/a(/`"}.read(), Error, "loop-constraints.md:2", "drop the slashes")
	wantProblem(t, texts{gatePath: "denylist: [a"}.read(), Error, "gate.yaml:1", "not valid YAML")
	wantProblem(t, texts{gatePath: "denylist:\n  - {a: b}"}.read(), Error, "gate.yaml:2", "not a pattern")
	wantProblem(t, texts{gatePath: "maxFiles: few"}.read(), Error, "gate.yaml:1", "whole number")
	same(t, "another tool's gate.yaml", texts{gatePath: "{{ helm }}: ["}.read().Problems, nil)
}
