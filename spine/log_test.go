package spine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

func TestLogShapes(t *testing.T) {
	const (
		first  = `{"run_id":"2031-03-10T08:00:00Z","pattern":"Night Watch","tokens_estimate":100}`
		second = `{"run_id":"2031-03-11-090000","loop_id":"links","tokens_estimate":null}`
		spread = "{\n  \"run_id\": \"2031-03-10T08:00:00Z-a\",\n  \"loop\": \"night-watch\",\n  \"notes\": \"a } b\",\n  \"tokens_estimate\": 100\n}"
		shown  = `{"run_id":"2031-03-12T01:00:00Z","tokens_estimate":999,"outcome":"no-op | escalated"}`
		both   = "10 08:00 night-watch 100; 11 09:00 links 0"
	)
	fence := func(text string) string { return "```json\n" + text + "\n```\n" }
	for text, want := range map[string]string{
		first + "\n" + second:                                                       both,
		second + "\n" + first:                                                       both,
		fence(first + "\n" + second):                                                both,
		fence(spread) + fence(second):                                               both,
		"```json\n" + spread + "\n```json\n" + second:                               both,
		strings.TrimSuffix(spread, "}") + "\xff $ ls\n" + second:                    both,
		"[\n  " + first + ",\n  " + second + "\n]":                                  both,
		"## Format\n" + fence(shown) + fence(first) + "## Runs\n" + second:          both,
		"## Schema\n" + fence(first) + first + "\n" + second:                        both,
		"## Format\n" + fence(second) + "## Runs\n" + first:                         "10 08:00 night-watch 100",
		"For example:\n" + fence(second) + first:                                    "10 08:00 night-watch 100",
		"## Format\n" + fence(first):                                                "10 08:00 night-watch 100",
		"## 2031-03-10\n" + fence(first):                                            "10 08:00 night-watch 100",
		fence(`{"run_id":"<time>","tokens_estimate":5}`) + "<!-- " + first + " -->": "",
		`{"ts":"2031-03-10","usage":{"input_tokens":60,"output_tokens":40}}`:        "10 00:00  100",
		"| When | Loop | Tokens |\n|--|--|--|\n| 2031-03-10 08:00 | Night Watch | ~0.1k |\n\n| 2031-03-11 09:00 | links | — |\n| Total | | 100 |": both,
		"| When | Notes |\n|--|--|\n| 2031-03-10 | fine. tokens_estimate=100 |":                                                                   "10 00:00  100",
		"## Setup — 2031-03-10\n- Tokens: 60-100\n### Notes\n- about 23k tokens/day":                                                              "10 00:00  100",
		"## Run 4\n- Date: 2031-03-10\n- Tokens: 60 in / 40 out":                                                                                  "10 00:00  100",
		"## 2031-03-10\n- 2031-03-10T08:00Z | ok\n  - tokens: 100\n- 2031-03-10 09:00 local":                                                      "10 08:00  100; 10 09:00  0",
		"[2031-03-10T08:00:00Z] TRIAGE ok, 100 tokens\nFormat: `YYYY-MM-DD what`":                                                                 "10 08:00  100",
		"1. Triage on 2031-03-10, rotated the token: done\n2. Undated":                                                                            "10 00:00  0",
	} {
		s := texts{rootLog: text}.read()
		var got []string
		for _, e := range s.Log() {
			got = append(got, fmt.Sprint(e.At.Format("02 15:04 "), e.Loop, " ", e.Spend.Tokens))
		}
		same(t, text, []any{strings.Join(got, "; "), s.Problems.Err()}, []any{want, nil})
	}
}

func TestEveryRunOfADayCounts(t *testing.T) {
	const day, one, two = "## 2031-03-12\n", "40000", "40000 40000"
	for _, c := range [][2]string{
		{day + "### Run 1\n- Tokens: 40k\n### Run 2\n- Tokens: 40k\n### Summary\n- Total tokens: 80k", two},
		{day + "### Run 1\nfine\n### Run 2\nfine", "0 0"},
		{day + "### 09:00 triage\n- Tokens: 40k\n### 2031-03-12 10:00\n- Tokens: 40k", two},
		{day + "### triage\n- Tokens: 40k\n### sweep\n- Tokens: 40k", two},
		{day + "- 09:00 triage 40k tokens\n- 10:00 triage 40k tokens", two},
		{day + "- triage: 40k tokens\n- sweep: 40k tokens\n- Total tokens: 80k", two},
		{day + "**Run 1** — 40k tokens\n\n**Run 2** — 40k tokens", two},
		{day + "| Loop | Tokens |\n|--|--|\n| a | 40k |\n| b | 40k |\n| Total | 80k |", two},
		{"## 2031-03-12 09:00 — T1\n- Tokens: 40k\n- 09:01 fetched\n### Pass 1\nfine", one},
		{"## 2031-03-12 09:00 — T1\n- planned with 10k tokens\n- built with 30k tokens", one},
		{"```yaml\n- run_id: 2031-03-12T01:00:00Z\n  tokens_estimate: 40000\n- run_id: \"2031-03-12T02:00:00Z\"\n  usage:\n    input_tokens: 30000\n    output_tokens: 10000\n```", two},
		{"## Format\n```yaml\nrun_id: <time>\ntokens: 5\n```\n## Runs\n```yaml\ndate: 2031-03-12\ntokens: 40k # about\n```", one},
		{"Date: 2031-03-12\nTokens: 40k\n\nDate: 2031-03-12\nTokens: 40k", two},
		{`[{"runId":"2031-03-12T01:00Z","totalTokens":40000},{"runId":"2031-03-12T02:00Z","totalTokens":40000}]`, two},
		{"Started: 2031-03-12\nTotal tokens: 40k", one},
		{"# Log\nTotal tokens: 9k", ""},
	} {
		s := texts{rootLog: c[0]}.read()
		var got []string
		for _, charge := range s.Charges(today()) {
			got = append(got, fmt.Sprint(int64(charge.Spend.Tokens)))
		}
		same(t, c[0], []any{strings.Join(got, " "), s.Problems.Err()}, []any{c[1], nil})
	}
	wantProblem(t, texts{rootLog: "- Mar 12: triage, 40k tokens"}.read(), Warning, rootLog+":1", "no date")
	wantProblem(t, texts{rootLog: "## 12 March\n- Tokens: 40k"}.read(), Warning, rootLog+":2", "no date")
}

func TestSpendThatCannotBeCounted(t *testing.T) {
	wantProblem(t, texts{rootLog: "\n" + `{"run_id":"2031-03-12","tokens_estimate":"lots"}`}.read(), Error, rootLog+":2", `"lots"`)
	wantProblem(t, texts{rootLog: `{"run_id":"2031-03-12","tokens_estimate":-4}`}.read(), Error, rootLog+":1", `"-4"`)
	wantProblem(t, texts{rootLog: `{"run_id":"2031-03-12"}`}.read(), Warning, rootLog+":1", "runs only")
	wantProblem(t, texts{rootLog: `{"run_id":"first","tokens_estimate":4}`}.read(), Warning, rootLog+":1", "no date")
	same(t, "before this week", texts{rootLog: `{"run_id":"2031-03-05","tokens_estimate":"lots"}`}.read().Problems, nil)
}

func TestOnlyOtherToolsEntriesAreCharged(t *testing.T) {
	files := texts{dotLog: "## 2031-03-12T07:00:00Z — P-1\n\n- **Status:** completed\n- **Tokens:** 84,300 total\n- **Cost estimate:** $0.42\n"}
	s := files.read()
	s.Append(Entry{At: today(), Beat: "k", Spend: budget.Spend{Tokens: 5}})
	want := []budget.Charge{{At: today().Add(-5 * time.Hour), Item: "P-1", Spend: budget.Spend{Tokens: 84_300, Cost: 420_000}, Runs: 1}}
	same(t, "as appended", s.Charges(today()), want)
	same(t, "as read back", files.after(s).read().Charges(today()), want)
}

func TestWrittenEntries(t *testing.T) {
	entry := Entry{
		At: today(), Beat: "k", Loop: "night", Item: "T1", Status: "completed", Level: "L2", Outcome: Proposed,
		Duration: 252 * time.Second, Spend: budget.Spend{Tokens: 1200, Cost: 30_000}, Artifacts: []string{"a.go"},
	}
	for name, want := range map[string]string{
		dotLog: dotLogTemplate + "\n## 2031-03-12T12:00:00Z — T1\n\n- **Status:** completed\n- **Outcome:** proposed\n- **Readiness level:** L2\n" +
			"- **Duration:** 4m 12s\n- **Tokens:** 1,200 total\n- **Cost estimate:** $0.03\n- **Artifacts produced:**\n  - a.go\n" +
			"- **Self-healing retries:** 0\n- **Loop:** night\n- **Loopbeat claim:** k\n",
		rootLog: rootLogTemplate + "\n" + `{"run_id":"2031-03-12T12:00:00Z","pattern":"night","duration_s":252,"items_found":1,"actions_taken":1,"escalations":0,` +
			`"tokens_estimate":1200,"cost_usd":0.03,"outcome":"fix-proposed",` +
			`"loopbeat":{"beat":"k","item":"T1","status":"completed","outcome":"proposed","level":"L2","artifacts":["a.go"]}}` + "\n",
	} {
		s := texts{name: ""}.read()
		s.Append(entry)
		same(t, name, string(s.Changes()[name]), want)
	}
}
