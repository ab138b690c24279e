package spine

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// summary shows items as "x ID=title #issue", where x is for done.
func summary(items []Item) string {
	var parts []string
	for _, item := range items {
		text := item.Title
		if item.ID != "" {
			text = item.ID + "=" + text
		}
		if item.Done {
			text = "x " + text
		}
		if item.Issue != 0 {
			text += fmt.Sprint(" #", item.Issue)
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "; ")
}

func stateOf(text string) *State { return texts{rootState: text, rootLog: ""}.read().State }

func TestHeadings(t *testing.T) {
	for want, headings := range map[Section][]string{
		Inbox: {
			"## High Priority", "### 🔥 high-priority (wartet)", "## 1. HIGH PRIORITY ITEMS", "## **High Priority** ##", "##High Priority", "**High Priority:**",
			"High Priority\n---", "## 高优先级（等待人工）", "## Human Inbox", "## Waiting on Human", "## Escalations (open)", "## High Priority\n### Payments",
		},
		Watch:   {"## Watch List", "### 🟡 Watchlist", "## 观察列表", "## High Priority\n### Watch list"},
		Lessons: {"## Lessons learned"},
		Queue:   {"## Queue", "## Work queue (top first)", "## Chores", "# History service", "## Lessons\n## Chores"},
		"": {
			"### Historical High Priority", "## High Priority (archived)", "## High Priority\n### Resolved", "## Archive\n### High Priority",
			"## Watch List\n## Chores", "## Recent Noise", "## High Priority\n## Human Inbox", "## Watch List\n\n---",
		},
	} {
		for _, heading := range headings {
			var got Section
			for _, section := range []Section{Queue, Inbox, Watch, Lessons} {
				if stateOf(heading+"\n\n- [ ] Paint\n").Items(section) != nil {
					got += section
				}
			}
			same(t, heading, got, want)
		}
	}
}

func TestItems(t *testing.T) {
	for text, want := range map[string]string{
		"- a\n* b\n+\tc\n1. d\n2) e\n• f":                                                       "a; b; c; d; e; f",
		"- [x] a\n- [X] b\n- [ ] c\n- [] d\n-[ ] e\n- [-] f":                                    "x a; x b; c; d; e; x f",
		"- wrapped\n  over lines\n  - nested\n\n  more\n- next":                                 "wrapped over lines; next",
		"- a\nLoop action: wait\n- Evidence: lost indent\n- b":                                  "a; b",
		"- **T1** — a\n- **PROJ-127**: b\n- HP-001 c\n- PM-2 - d":                               "T1=a; PROJ-127=b; HP-001=c; PM-2=d",
		"- **Login** — a\n- **OAuth2** — b\n- UTF-8 c\n- S3 d":                                  "**Login** — a; **OAuth2** — b; UTF-8 c; S3 d",
		"- #6 — a\n- [#7](https://x.test/issues/7) b":                                           "#6 — a #6; [#7](https://x.test/issues/7) b #7",
		"- [#8](https://x.test/pull/8) a\n- see #9":                                             "[#8](https://x.test/pull/8) a; see #9",
		"- ~~a~~\n- **CLOSED** b\n- RESOLVED: c\n- ✅ d\n- e — ✅":                                "x ~~a~~; x **CLOSED** b; x RESOLVED: c; x ✅ d; x e — ✅",
		"- [ ] ✅ a\n- ✅ b, still to ship\n- Closed loops leak":                                  "✅ a; ✅ b, still to ship; Closed loops leak",
		"- None of the tests pass\n- No network in CI":                                          "None of the tests pass; No network in CI",
		"<!--\n- [ ] hint <!-- id: x -->\n## Queue\n-->\n- a":                                   "a",
		"```\n- [ ] shown\n```\n> - quoted\n- a\n\n---\n- footer":                               "a",
		"- a\nRun log: elsewhere\n- b":                                                          "a",
		"- stray <!-- opener\n- b <!-- id: k%20l -->\n\n```\n- c":                               "stray <!-- opener; k l=b; c",
		"- keep `<!-- id: x -->` as code":                                                       "keep `<!-- id: x -->` as code",
		"| ID | What | State |\n|--|--|--|\n| OI-1 | Oil it | open |\n| OI-2 | Sand | closed |": "OI-1=Oil it; x OI-2=Sand",
		"- caf\xe9 \x97 ouvert\n- 修复登录":                                                         "caf\ufffd \ufffd ouvert; 修复登录",
	} {
		same(t, text, summary(stateOf("## High Priority\n"+text).Items(Inbox)), want)
	}
	item := stateOf("## Queue\n\n- [ ] **T1** — Paint <!-- ask Jo -->\n  - [ ] primer\n").Items(Queue)
	same(t, "whole item", item, []Item{{ID: "T1", Title: "Paint", Text: "**T1** — Paint\n  - [ ] primer", Section: Queue, Line: 3}})
}

func TestPlaceholders(t *testing.T) {
	for none, kept := range map[string]bool{
		"—": false, "_none_": false, "_None._": false, "- None": false, "- [ ] None this run.": false, "- No open high-priority items.": false,
		"- 无。": false, "- **なし。**": false, "- _(none yet)_": false, "- N/A": false, "- Nothing to report": false,
		"- (none) — the shed is painted": true, "- [ ] _(filled in at setup)_": true,
	} {
		files := texts{rootState: "## High Priority\n\n" + none + "\n\n## Watch List\n"}
		s := files.read()
		same(t, none, s.State.Items(Inbox), nil)
		s.State.Add(Inbox, Item{Text: "Paint"})
		none += "\n\n"
		if !kept {
			none = ""
		}
		same(t, "added", files.after(s)[rootState], "## High Priority\n\n"+none+"- [ ] Paint\n\n## Watch List\n")
	}
}

func TestWorkThatNoBeatWouldTakeIsPointedOut(t *testing.T) {
	wantProblem(t, texts{rootState: "## Queue\n- Paint\n"}.read(), Warning, "STATE.md:2", "no box")
	wantProblem(t, texts{rootState: "- [ ] Paint\n## Watch List\n"}.read(), Warning, "STATE.md:1", "## Queue")
}

func TestLastRun(t *testing.T) {
	for text, want := range map[string]string{
		"Last run: 2031-03-04":                                    "2031-03-04T00:00:00Z",
		"**Last beat:** 2031-03-04 05:06:07Z":                     "2031-03-04T05:06:07Z",
		"- **Last iteration**: 2031-03-04T05:06Z (by hand)":       "2031-03-04T05:06:00Z",
		"Last triage run: 2031-03-04T05:06:07.5+01:00":            "2031-03-04T04:06:07Z",
		"Last run: 2031-03-04T05:06:07-0930":                      "2031-03-04T14:36:07Z",
		"Last run: `2031/3/4 1:06 PM JST`":                        "2031-03-04T04:06:00Z",
		"Last run: 2031-03-04 05:06 UTC+8":                        "2031-03-03T21:06:00Z",
		"---\nlast_run: \"2031-03-04T05:06:07Z\"\nlevel: 1\n---":  "2031-03-04T05:06:07Z",
		"last_run_id: 2031-03-04-050607":                          "2031-03-04T05:06:07Z",
		"| Field | Value |\n|---|---|\n| Last run | 2031-03-04 |": "2031-03-04T00:00:00Z",
		"上次运行：2031年3月4日":                                          "2031-03-04T00:00:00Z",
		"Last run: 2031-03-01\nLast run: 2031-03-04":              "2031-03-04T00:00:00Z",
		"Last run: never (set up 2031-03-04)":                     "",
		"Last run: YYYY-MM-DD":                                    "",
		"Last run: 2031-02-30":                                    "",
		"Last run: 03/04/2031":                                    "",
		"<!-- Last run: 2031-03-04 -->":                           "",
	} {
		at, _ := time.Parse(time.RFC3339, want)
		same(t, text, stateOf(text).LastRun(), at)
	}
}

func TestEditsChangeOnlyWhatTheyMean(t *testing.T) {
	run := func(s *State) { s.SetLastRun(today(), "partial", "L2") }
	for name, c := range map[string]struct {
		path, before, after string
		edit                func(*State)
	}{
		"root header":  {rootState, "**Last beat:** 2031-01-01 09:00 UTC (by hand)  \n", "**Last beat:** 2031-03-12T12:00:00Z (by hand)  \n", run},
		"empty value":  {rootState, "Last run:\nLast status: ok | bad\n", "Last run: 2031-03-12T12:00:00Z\nLast status: partial\n", run},
		"no header":    {rootState, "- [ ] a\n", "- [ ] a\n", run},
		"added header": {dotState, "# Shed\n- [ ] a\n", "# Shed\n\nLast run: 2031-03-12T12:00:00Z\nLast status: partial\nLast readiness level: L2\n\n- [ ] a\n", run},
		"id": {
			rootState, "* [ ] caf\xe9  <!-- Jo -->\r\n\tmore\r\n", "* [ ] caf\xe9 <!-- id: k -->  <!-- Jo -->\r\n\tmore\r\n",
			func(s *State) { s.SetIDs(map[int]string{1: "k", 2: "l"}) },
		},
		"own id":     {rootState, "1. [ ] a", "1. [ ] a\n2. [ ] **T2** — b", func(s *State) { s.Add(Queue, Item{ID: "T2", Text: "**T2** —\nb"}) }},
		"tick plain": {rootState, "## High Priority\n- HP-1 a\n", "## High Priority\n- [x] HP-1 a\n", func(s *State) { s.Tick("HP-1") }},
		"tick row": {
			rootState, "| Step | Done |\n|---|---|\n| Sand | ☐ |\n", "| Step | Done |\n|---|---|\n| Sand | ✅ <!-- id: k --> |\n",
			func(s *State) { s.SetIDs(map[int]string{3: "k"}); s.Tick("k") },
		},
		"reword": {
			rootState, "- [x] **T1** — a <!-- Jo -->\n  b\n", "- [x] **T1** — c <!-- Jo -->\n", func(s *State) { s.Reword("T1", "c") },
		},
		"above the footer": {
			rootState, "## High Priority\n\n---\nRun log: x\n", "## High Priority\n\n## Watch List\n\n- a <!-- id: k by: loop -->\n\n---\nRun log: x\n",
			func(s *State) { s.Add(Watch, Item{ID: "k", Text: "a", ByLoop: true}) },
		},
		"add and remove": {
			rootState, "## Queue\n\n## Lessons\n", "## Queue\n\n## Lessons\n", func(s *State) { s.Add(Queue, Item{ID: "k", Text: "a"}); s.Remove("k") },
		},
	} {
		files := texts{c.path: c.before}
		s := files.read()
		c.edit(s.State)
		same(t, name, files.after(s)[c.path], c.after)
	}
	s := stateOf(ownState)
	same(t, "unknown id", []bool{s.Tick(""), s.Remove("k"), s.Reword("k", "a")}, []bool{false, false, false})
}

func TestAChecklistStaysTheQueue(t *testing.T) {
	files := texts{rootState: "# Shed\n\n- [ ] Sand\n"}
	for _, section := range []Section{Inbox, Watch, Lessons, Queue} {
		s := files.read()
		s.State.Add(section, Item{Text: "New"})
		files = files.after(s)
	}
	state := files.read().State
	same(t, "queue", summary(state.Items(Queue)), "Sand; New")
	same(t, "inbox", summary(state.Items(Inbox)), "New")
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"Run `go vet`\r\n first":     "Run `go vet` first",
		"a\n## Queue\n- [ ] b":       "a ## Queue - [ ] b",
		"## Queue":                   "“## Queue”",
		"**T1** — mine":              "“**T1** — mine”",
		"#6 is mine":                 "“#6 is mine”",
		"a — ✅":                      "“a — ✅”",
		"a <!-- id: k -->":           `a <\!-- id: k --\>`,
		"loop-pause-all: true":       "“loop pause all: true”",
		"Status: paused":             "“Status: paused”",
		"none":                       "“none”",
		"a\x00\x1b[2J\u202eb\u2028c": "a[2Jb c",
	} {
		same(t, text, Plain(text), want)
	}
}
