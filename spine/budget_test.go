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

func TestKillSwitch(t *testing.T) {
	for _, c := range []struct {
		file   string
		paused bool
		texts  []string
	}{
		{rootState, true, []string{
			"loop-pause-all: true", "```yaml\nloop_pause_all: true # stops everything\n```", "- pause_all: yes", "**KILL SWITCH:** ON (outage)", "kill_switch: active",
			"Pause flag: loop-pause-all", "- 暂停：`true`", "---\npaused: true\n---", "loop-pause-all\n# State", "## High Priority\n- `loop-pause-all` — Jo, Monday",
			"## High Priority\n- [ ] loop-pause-all", "Status: paused", "## Facts\nloop_status: paused", "## Kill switch\n\n**ON**", "## Kill switch\n- enabled: true",
			"| Field | Value |\n|--|--|\n| Kill switch | on |", "Paused until: 2031-04-01", "loop-pause-all is set", "- [x] loop-pause-all",
			"## Recent Noise\n- a\n\nloop-pause-all: true", "## Lessons\nloop-pause-all=1", "To stop, flip this:\n```\nloop-pause-all: true\n```",
		}},
		{rootState, false, []string{
			"loop-pause-all: false", "KILL SWITCH: off", "kill_switch: inactive", "Pause flag: none.", "- 暂停：`false`", "Status: active", "Paused until: 2031-01-01",
			"<!-- loop-pause-all: true -->", "Add loop-pause-all here to stop.", "## High Priority\n- [x] loop-pause-all", "- ~~loop-pause-all~~", "- [ ] loop-pause-all",
			"`loop-pause-all: true` stops every loop.", "## Watch List\n- Migration\n  - Status: paused", "## Archive\n- loop-pause-all: true", "- `loop-pause-all` is not set",
			"- `loop-pause-all` — stops all loops", "deploys_pause: true", "## Watch List\n- Pause: button misaligned",
		}},
		{rootBudget, true, []string{"`loop-pause-all: on`", "Kill switch: inactive.\n```\npause flag: set\n```", "kill_switch:\n  enabled: yes"}},
		{rootBudget, false, []string{
			"`loop-pause-all: off`", "## Kill switch\n- Label: `loop-pause-all`\n- `loop-pause-all`\n- Set `LOOP_PAUSE=1` in CI", "Kill switch: `loop-pause-all`",
			"Kill switch: stop the job once the cap is passed", "- `STATE.md` `loop_pause_all: true`: everything halts", "Write `KILL SWITCH: on` in the state file.",
			"To stop, add to STATE.md:\n\n```\nloop-pause-all: true\n```", "loop-pause-all: on|off", "- Pause: add label\n- Emergency stop: Ctrl+C\n- Kill switch: GitHub label", "- Kill switch: `.loop-paused`", "Status: paused",
		}},
	} {
		for _, text := range c.texts {
			s := texts{c.file: text}.read()
			same(t, c.file+": "+text, s.Budget.Pauses(unnamedLoop, today()) != nil, c.paused)
			same(t, "doubt about "+text, strings.Contains(s.Problems.Error(), "cannot tell"), false)
		}
	}
	same(t, "one loop's flag", len(texts{rootState: "night_watch_pause: true", rootLog: ""}.read().Budget.Pauses("night-watch", today())), 1)
}

func TestASwitchThatCannotBeReadPauses(t *testing.T) {
	for _, files := range []texts{
		{rootState: "\nloop-pause-all: ture"}, {rootState: "\nKill switch: 🔴"}, {rootState: "\nKill switch: ON leave it so"},
		{rootState: "\nPaused until: Monday"}, {dotBudget: "kill_switch:\n  enabled: maybe"},
	} {
		pauses := files.read().Budget.Pauses(unnamedLoop, today())
		if len(pauses) != 1 || !strings.Contains(pauses[0].String(), ".md:2: cannot tell") {
			t.Errorf("%q: got %v", files, pauses)
		}
	}
}

func TestYAMLSwitchKeepsItsReasonAndEnd(t *testing.T) {
	s := texts{dotBudget: "kill_switch:\n  enabled: false\n  paused_until: 2031-03-13\n  reason: audit\n"}.read()
	same(t, "switches", s.Budget.Switches, []budget.Switch{{Until: today().Add(12 * time.Hour), Reason: "audit", Source: ".loop/budget.md:3"}})
}
