package spine

import "testing"

func TestMinutesAreMinutes(t *testing.T) {
	for text, want := range map[string]string{
		"per_run: {max_duration_seconds: 30m}":                               "1800",
		"per_run:\n  max_duration_seconds: 1h 30m":                           "5400",
		"loops: {default: {per_run: {max_duration_seconds: 2m}}}\ndaily: {}": "120",
		"A run is limited to 20m.":                                           "1200",
		"- Max runtime per run: 30m":                                         "1800",
		"- Max duration seconds per run: 20M":                                "1200",
		"Max runtime per run: 24h":                                           "86400",
		"- Max runtime: 24 hours":                                            "86400",
		"A run is limited to 24 hours.":                                      "86400",
		"| Limit | Value |\n|--|--|\n| Max runtime | 24h |":                  "86400",
		"| Loop | Max runtime |\n|--|--|\n| default | 24h |":                 "86400",
		"- Max runtime per run: 1h30m":                                       "5400",
		"- Max runtime per run: 1 hour 15 minutes":                           "4500",
		"| Limit | Value |\n|--|--|\n| Max runtime | 2m 30s |":               "150",
		"| Limit | Value |\n|--|--|\n| Max runtime (min) | 45 |":             "2700",
	} {
		s := texts{dotBudget: text}.read()
		same(t, text, []string{statedCaps(s, unnamedLoop), s.Problems.Error()}, []string{"per_run duration_seconds " + want, ""})
	}
}

func TestAFigureInPassingIsNoCap(t *testing.T) {
	for _, text := range []string{
		"1. **Stop:** When spend reaches 100% of the limits, the script ends with exit code 1.",
		"- **Stop:** over the cost limit, the script returns 2.",
		"- Daily cost limit reached: exit 1",
		"- Token budget exceeded: exit 3",
		"- Window: 24h",
		"- Max runtime per 24h: unlimited",
		"- Daily cost limit: step 2 checks it",
		"- Exit code at the daily cost limit: 1",
		"- Empty list: ends in under 5k tokens if idle",
		"- **Budget:** ends in under 5k tokens if idle",
		"Each run ends in under 5k tokens if idle.",
		"A run takes up to 5k tokens if there is nothing to do.",
		"Each idle run stays under 5k tokens.",
		"- Early exit: finish in <5k tokens to respect the budget",
		"The daily token limit came in with version 2.",
		"The daily cost cap is described in section 4.",
		"On day 1 the token limit is not enforced.",
		"To save tokens, retry at most 3 times per run.",
		"Start at most 2 helpers per run to save tokens.",
		"- Note: the budget script needs Python 3 to count tokens",
	} {
		for _, heading := range []string{"", "## Limits\n\n", "## Daily budget\n\n"} {
			s := texts{rootBudget: heading + text}.read()
			same(t, heading+text, []any{statedCaps(s, unnamedLoop), s.Problems.Err()}, []any{"", nil})
		}
	}
}

func TestASentenceThatStatesACap(t *testing.T) {
	const day = "daily tokens 100,000"
	for text, want := range map[string]string{
		"- Idle: 5k tokens, far from the limit":                   "",
		"Hard cap of $4/day, even if the queue is long.":          "daily cost_usd $4.00",
		"Use at most 100k tokens a day when nobody watches.":      day,
		"## Caps\n- under 100k tokens per day":                    day,
		"- Max runs per day: currently 5":                         "daily runs 5",
		"Stay under 100k tokens a day.":                           day,
		"Keep the daily spend below $4.":                          "daily cost_usd $4.00",
		"The daily cap for all loops is 100k tokens.":             day,
		"We have a 100k daily token cap.":                         day,
		"Use 100k tokens a day at most.":                          day,
		"Limit the loop to 100k tokens per day.":                  day,
		"Never use more than 100k tokens in a day.":               day,
		"Do not exceed 100k tokens per day.":                      day,
		"Max tokens per day 100k":                                 day,
		"- Daily token cap: currently 100k":                       day,
		"- Daily token cap: hard stop at 100k":                    day,
		"- Max tokens per day: 100k if nobody watches":            day,
		"- Max tokens per day: 100k, and a run ends in 5k tokens": day,
		"每日最多 10万 token":                                          day,
		"## Limits\nEach run may use 20k tokens.":                 "per_run tokens 20,000",
	} {
		same(t, text, statedCaps(texts{rootBudget: text}.read(), unnamedLoop), want)
	}
	s := texts{rootBudget: "## Limits\n- Runs per day: 3\n- We settled on 90k tokens per day."}.read()
	wantProblem(t, s, Warning, rootBudget+":3:", "not read as a cap")
}

func TestASentenceGivesWayToATable(t *testing.T) {
	for _, table := range []string{
		"| Limit | Value |\n|--|--|\n| Max tokens/day | 100k |\n",
		"| Loop | Max tokens/day |\n|--|--|\n| night-watch | 100k |\n",
		"| Loop | Max tokens/day |\n|--|--|\n| night-watch | 100k |\n| other | 200k |\n",
		"```yaml\ndaily: {max_tokens: 100k}\n```\n",
	} {
		for _, sentence := range []string{"Use at most 5k tokens per day.\n", "Use at most 900k tokens per day.\n", "- Idle limit: 5k tokens\n", "## Daily budget\n- Idle: 5k tokens\n"} {
			for _, text := range []string{table + "\n" + sentence, sentence + "\n" + table} {
				s := texts{rootBudget: text}.read()
				same(t, text, statedCaps(s, "night-watch"), "daily tokens 100,000")
				wantProblem(t, s, Warning, rootBudget, "the 100,000 at loop-budget.md:")
			}
		}
		s := texts{rootBudget: table + "\nUse at most 5k tokens per run.\n\n- Max tokens per day: 70k"}.read()
		same(t, "another cap, and a field", statedCaps(s, "night-watch"), "daily tokens 70,000; per_run tokens 5,000")
	}
}

func TestALoggedDurationHasUnits(t *testing.T) {
	for text, want := range map[string]float64{"30m": 1800, "30 min": 1800, "1 hour 5 minutes": 3900, "4m 12s": 252, "90": 90} {
		log := texts{dotLog: "## 2031-03-11T09:00:00Z — T1\n\n- **Status:** completed\n- **Duration:** " + text}.read().Log()
		same(t, text, log[0].Duration.Seconds(), want)
	}
}
