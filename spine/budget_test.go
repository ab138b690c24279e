package spine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// statedCaps shows the caps of a loop that are not defaults.
func statedCaps(s *Spine, loop string) string {
	var parts []string
	caps := s.Budget.For(loop)
	for _, key := range budget.Keys() {
		if limit, set := caps[key]; set && limit.Source != "default" {
			parts = append(parts, fmt.Sprint(strings.Replace(string(key), "_max_", " ", 1), " ", key.Format(limit.Value)))
		}
	}
	return strings.Join(parts, "; ")
}

func TestYAMLBudgets(t *testing.T) {
	const body = "daily:\n  max_tokens: 90k\nper_run: {max_cost_usd: $1.50}\ndenylist_paths:\n- keys/\n"
	for _, text := range []string{
		body,
		"# Budget\n\nAsk Jo before you raise these.\n\n" + body,
		"---\n" + body + "---\n# Budget\n",
		"Caps:\n\n```yaml\n" + body + "```\n\n```sh\nloopbeat status\n```\n",
		"```\ndaily:\n\tmax_tokens:\u00a090_000\n```\nper_run:\n  max_cost_usd: 1.5\ndenylist_paths:\n  * keys/\n",
	} {
		for _, name := range []string{dotBudget, rootBudget} {
			s := texts{name: text}.read()
			same(t, text, []any{statedCaps(s, unnamedLoop), s.Problems.Error(), ruleTexts(s.Constraints.Deny)},
				[]any{"daily tokens 90,000; per_run cost_usd $1.50", "", "keys/"})
		}
	}
}

func TestBrokenBudgets(t *testing.T) {
	for text, want := range map[string][2]string{
		"daily:\n  max_rusn: 3\n":                                  {"2", `did you mean "max_runs"`},
		"```yaml\ndayly:\n  max_runs: 3\n```\n":                    {"2", `did you mean "daily"`},
		"weekly:\n  max_runs: 3\n":                                 {"2", "max_tokens"},
		"daily:\n  max_tokens: lots\n":                             {"2", `cannot read "lots"`},
		"daily:\n  max_tokens: -5\n":                               {"2", `cannot read "-5"`},
		"daily:\n  max_tokens:\n":                                  {"2", "cannot read"},
		"daily:\n  max_runs: 1\n  max_runs: 9\n":                   {"3", "also on line 2"},
		"daily:\n  max_runs: 1\n max_tokens: 9\n":                  {"2", "not valid YAML"},
		"daily:\n  max_runs: 1\nweekly: 7\n":                       {"3", "must hold keys"},
		"kill_switch:\n  paused_until: soon\n":                     {"2", "as a time"},
		"denylist_paths:\n  - *.pem\n":                             {"2", "in quotes"},
		"daily:\n  max_runs: 1\ndenylist_paths: .env\n":            {"3", "must be a list"},
		"| Loop | Runs/day | Tokens/day |\n|--|--|--|\n| a | 9k |": {"3", "2 cells"},
		"daily:\n\tmax_runs: 1\n  max_tokens: 9\n":                 {"2", "tab"},
		"| Loop | Runs/day |\n|--|--|\n| a | 9k | 2 |":             {"3", "3 cells"},
		"hello\n":                       {"1", "no cap"},
		"":                              {"1", "no cap"},
		"Max tokens per day: 100.000\n": {"1", `cannot read "100.000"`},
		"Max tokens per day: 1,5M\n":    {"1", "cannot read"},
		"Max tokens per day: 10Ok\n":    {"1", "cannot read"},
		"Max tokens per day: -5\n":      {"1", "cannot read"},
		"Max tokens per day: plenty\n":  {"1", "cannot read"},
		"Max cost per day: €5\n":        {"1", "cannot read"},
		"Max runtime per run: 30\n":     {"1", "length of time"},
	} {
		wantProblem(t, texts{dotBudget: text}.read(), Error, dotBudget+":"+want[0]+":", want[1])
	}
}

func TestProseBudgets(t *testing.T) {
	for text, want := range map[string]string{
		"- **Daily token cap:** 1.1M":                                                                                 "daily tokens 1,100,000",
		"Max tokens/day: 150 000 (warn at 80%, 120k)":                                                                 "daily tokens 150,000",
		"## Daily limits\n- Tokens: 200 k\n- Runs: 3\n- Cost: $5":                                                     "daily tokens 200,000; daily cost_usd $5.00; daily runs 3",
		"Keep it to at most 2 runs and 80,000 tokens a day.":                                                          "daily tokens 80,000; daily runs 2",
		"- Token cap: 100k/day, 20k/run":                                                                              "daily tokens 100,000; per_run tokens 20,000",
		"- Budget: $2.50 per pass\n- Weekly token limit: 2M":                                                          "weekly tokens 2,000,000; per_run cost_usd $2.50",
		"- Max runtime per run: 1.5 hours\n- Max API calls per run: 40":                                               "per_run duration_seconds 5400; per_run calls 40",
		"```\nmax_tokens_per_day: 150_000\nmax_runs_per_day: 4\n```":                                                  "daily tokens 150,000; daily runs 4",
		"## Daily cap\n\n100,000 tokens\n## Per run\n- 30k tokens\n- 3 attempts":                                      "daily tokens 100,000; per_run tokens 30,000",
		"- Daily budget: 300k tokens; at 80% (240k) report only.\n- The daily token cap resets at 00:00":              "daily tokens 300,000",
		"| Model | Cost per 1M tokens |\n|--|--|\n| a | $3 |\n\n- Max output tokens: 4096\n- Max L2 runs per day: 0":  "",
		"| Loop | Runs/day | Notes |\n|--|--|--|\n| a | 3 |":                                                          "daily runs 3",
		"- 每日 token 上限：20万":                                                                                           "daily tokens 200,000",
		"- Max tokens per day: 100k, alert at 80k":                                                                    "daily tokens 100,000",
		"- Max tokens per day: unlimited\n- Max files opened per run: 8":                                              "",
		"## Estimate\nAbout 23k tokens/day.\n## Caps\nIf it passes 5k tokens a day, tell Jo.":                         "",
		"~~Max tokens per day: 5k~~\n<!-- Max tokens per day: 6k -->\n- Tokens used today: 7k":                        "",
		"| Limit | Value |\n|---|---|\n| Max tokens/day | 70k |\n| Max runs/day | 6 (hourly) |\n| Max attempts | 3 |": "daily tokens 70,000; daily runs 6",
		"| Period | Tokens | Cost |\n|---|---|---|\n| Daily | 70k | $2 |\n| Per run | 9k | — |":                       "daily tokens 70,000; daily cost_usd $2.00; per_run tokens 9,000",
		"Loop | Max Läufe/Tag | Max Tokens/Tag | Tokens used\n---|---|---|---\nNacht | 96 (alle 10–15 m) | 2M | 5":    "daily tokens 2,000,000; daily runs 96",
	} {
		s := texts{rootBudget: text}.read()
		same(t, text, []any{statedCaps(s, "any"), s.Problems.Err()}, []any{want, nil})
	}
}

func TestCapsAsPeopleLayThemOut(t *testing.T) {
	const day, both = "daily tokens 100,000", "daily tokens 100,000; per_run tokens 20,000"
	for _, c := range [][2]string{
		{"| Metric | Per run | Per day | Used today |\n|--|--|--|--|\n| Tokens | 20k | 100k | 5k |\n| Runtime | — | — | 1 |", both},
		{"| Limit | Value | Period |\n|--|--|--|\n| Tokens | 100k | day |\n| Tokens | 20k | run |", both},
		{"| Limit | Soft | Hard |\n|--|--|--|\n| Tokens per day | 80k | 100k |", day},
		{"## Token usage\n| Loop | Max tokens/day | Runs/day |\n|--|--|--|\n| a | 100k | 1 |", day},
		{"| Loop | Max tokens/day (estimated) |\n|--|--|\n| a | ~~200k~~ 100k |", day},
		{"| Loop | Max tokens/day |\n|--|--|\n| a | 100k/week |", day + "; weekly tokens 100,000"},
		{"- Max tokens/day: ~100k", day},
		{"Max tokens/day: ~~200k~~ 100k", day},
		{"- Max tokens/day:\n  100k\n- Max tokens/run:\n  - 20k", both},
		{"Use at most 100k tokens\nper day.\n\nEach run is limited to\n20k tokens.", both},
		{"- Daily\n  - max tokens: 100k\n- Per run:\n  - max tokens: 20k", both},
		{"## Limits\n### Per run\n- Tokens: 20k\n### Per day\n- Tokens: 100k\n## Usage\n### Daily\n- Tokens: 5k", both},
		{"```json\n{\"maxTokensPerDay\": 100000, \"maxTokensPerRun\": 20000}\n```", both},
		{"- Daily cap for the example app: 100k tokens", day},
		{"- Once per day, max 100k tokens", day},
		{"- Plafond : 100 000 jetons par jour\n\nHöchstens 20k Tokens pro Lauf.", both},
		{"- Max tokens/day: 100k\n- Max attempts: 3\n## Notes\nWe use ~9k tokens/day. The cap is still 100k.", day},
	} {
		s := texts{rootBudget: c[0]}.read()
		same(t, c[0], []any{statedCaps(s, unnamedLoop), s.Problems.Error()}, []any{c[1], ""})
	}
}

func TestACapForOneLoop(t *testing.T) {
	for _, text := range []string{
		"- Max runs per day: 5\n- Max runs per day for changelog-drafter: 1",
		"```yaml\ndaily: {max_runs: 5}\nloops: {changelog-drafter: {daily: {max_runs: 1}}}\n```",
		"---\nloops:\n  changelog-drafter:\n    daily: {max_runs: 1}\ndaily: {max_runs: 5}\n---",
	} {
		for _, name := range []string{dotBudget, rootBudget} {
			s := texts{name: text}.read()
			same(t, name+": "+text, []string{statedCaps(s, "changelog-drafter"), statedCaps(s, "other"), s.Problems.Error()}, []string{"daily runs 1", "daily runs 5", ""})
		}
	}
}

func TestNoCapIsDroppedInSilence(t *testing.T) {
	for text, want := range map[string][2]string{
		"- Max runs per week: 3":                                     {"2", "not enforced"},
		"- Max runtime per day: 2 hours":                             {"2", "not enforced"},
		"- Max runs/hour: 2":                                         {"2", "not read as a cap"},
		"- If daily tokens exceed 70k, stop":                         {"2", "not read as a cap"},
		"## Notes\nNever spend more than $2 a day.":                  {"3", "not read as a cap"},
		"## Example\n| Loop | Max tokens/day |\n|--|--|\n| a | 7k |": {"5", "not read as a cap"},
	} {
		s := texts{rootBudget: "- Max tokens per run: 9k\n" + text}.read()
		same(t, text, statedCaps(s, unnamedLoop), "per_run tokens 9,000")
		wantProblem(t, s, Warning, rootBudget+":"+want[0]+":", want[1])
	}
	wantProblem(t, texts{dotBudget: "Max runs per week: 3"}.read(), Error, dotBudget+":1:", "no cap")
}

func TestAmbiguousCapsAreNeverGuessedUpward(t *testing.T) {
	for text, want := range map[string][2]string{
		"- Daily token cap: 90k\n- Max tokens per day: 50k":                       {"daily tokens 50,000", "at loop-budget.md:1"},
		"- Max tokens/day: 50k (L1) / 500k (L2)":                                  {"daily tokens 50,000", "lower holds"},
		"- Max tokens: 50k":                                                       {"daily tokens 50,000", "names no period"},
		"- Monthly cost cap: $9":                                                  {"weekly cost_usd $9.00", "no monthly caps"},
		"| Loop | Max tokens/day |\n|--|--|\n| a | 50k–90k |":                     {"daily tokens 50,000", "several values"},
		"| Level | Max tokens/day |\n|--|--|\n| L1 | 50k |\n| L2 | 90k |":         {"daily tokens 50,000", "lines 3 to 4"},
		"| Loop | Max tokens/day |\n|--|--|\n| a | 90k |\n| b | 50k |\n| c | 0 |": {"daily tokens 50,000", "one of: a, b, c"},
	} {
		s := texts{rootBudget: text}.read()
		same(t, text, statedCaps(s, unnamedLoop), want[0])
		wantProblem(t, s, Warning, rootBudget, want[1])
	}
}

func TestARowForEachLoop(t *testing.T) {
	const table = `| Loop | Max runs/day | Max tokens/day |
|---|--:|--:|
| **Night Watch** (cron) | 2 | 60k |
| Link/Check | Unlimited | 300k |
| Deploys | 0 until there is CI | n/a |
| Market | in opening hours | 80k |
`
	for _, total := range []string{"| **Total** | — | **250k** |\n", "\nAll loops together are capped at 250k tokens per day.\n", "- **Total daily token cap:** `250000`\n"} {
		s := texts{rootBudget: table + total}.read()
		same(t, "a loop that has no row", len(s.capLoop("new")), 1)
		same(t, "a loop that has one", s.capLoop("link-check"), nil)
		for loop, want := range map[string]string{
			"night-watch": "daily tokens 60,000; daily runs 2", "link-check": "daily tokens 250,000", "deploys": "daily tokens 250,000; daily runs 0",
			"market": "daily tokens 80,000; daily runs 2", "new": "daily tokens 250,000; daily runs 2",
		} {
			same(t, loop, statedCaps(s, loop), want)
		}
	}
}

func TestYAMLSwitchKeepsItsReasonAndEnd(t *testing.T) {
	s := texts{dotBudget: "kill_switch:\n  enabled: false\n  paused_until: 2031-03-13\n  reason: audit\n"}.read()
	same(t, "switches", s.Budget.Switches, []budget.Switch{{Until: today().Add(12 * time.Hour), Reason: "audit", Source: ".loop/budget.md:3"}})
}
