package spine

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func checkProblems(t reporter, s *Spine) {
	for _, p := range s.Problems {
		if p.File == "" || p.Line < 1 || p.Code == "" || !strings.Contains(p.Message, ";") && !strings.Contains(p.Message, "?") {
			t.Errorf("a problem lacks its place or its fix: %#v", p)
		}
	}
	same(t, "changes without an edit", s.Changes(), Files{})
}

func checkPlain(t reporter, text string) {
	plain := Plain(text)
	same(t, "a second Plain", Plain(plain), plain)
	if plain == "" {
		return
	}
	s := texts{rootState: "## High Priority\n- a\n- " + plain + "\n- b\n"}.read()
	same(t, "as an item", s.State.Items(Inbox)[1], Item{Title: plain, Text: plain, Section: Inbox, Line: 3})
	same(t, "switches", s.Budget.Switches, nil)
}

func FuzzState(f *testing.F) {
	f.Add(stateTemplate("shed", Conventions{}), "Paint")
	f.Add("---\npaused: no\n---\n* [X] **T1** — a <!-- id: b -->\r\n\t- c\n## High Priority\n- none\n| a | b |\n|--|--|\n| ☐ | c |\n\n---\nRun log: x", "~~a~~")
	f.Add("\xff\xfe-\x00 \x00[\x00 \x00]\x00 \x00a\x00", "loop-pause-all")
	f.Fuzz(func(t *testing.T, text, note string) {
		checkPlain(t, note)
		files := texts{rootState: text, rootLog: ""}
		s := files.read()
		checkProblems(t, s)
		for _, item := range itemsOf(s.State) {
			same(t, "a title is one line of UTF-8", utf8.ValidString(item.Text) && !strings.Contains(item.Title, "\n"), true)
			s.State.SetIDs(map[int]string{item.Line: fmt.Sprint("id", item.Line)})
		}
		for i, item := range itemsOf(s.State) {
			[]func(string) bool{s.State.Tick, s.State.Remove, func(id string) bool { return s.State.Reword(id, note) }}[(i+len(note))%3](item.ID)
		}
		s.State.SetLastRun(today(), "completed", "L1")
		s.State.Add(Inbox, Item{ID: "fresh note", Text: note, ByLoop: true})
		found := slices.ContainsFunc(files.after(s).read().State.Items(Inbox), func(item Item) bool { return item.ID == "fresh note" && item.ByLoop && !item.Done })
		same(t, "the added item is read back", found, s.Problems.Err() == nil)
	})
}

func FuzzBudget(f *testing.F) {
	f.Add(budgetTemplate)
	f.Add("| Loop | Max runs/day | Max tokens/day |\n|--|--|--|\n| a | 0 (L1) / 2 | 1.1M |\n| Total | n/a | 20万 |\n- Max runtime: 30 minutes, $5 per run\n## Kill switch\n`loop-pause-all: off`")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{dotBudget, rootBudget} {
			s := texts{name: text}.read()
			checkProblems(t, s)
			for key, limit := range s.Budget.For(unnamedLoop) {
				same(t, string(key)+" is a figure with a source", limit.Value >= 0 && limit.Source != "", true)
			}
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add("## Format\n```json\n{\n\"run_id\": \"2031-03-12T01:00Z\", \"usage\": {\"input_tokens\": 5}\n}\n```\n| a | Tokens |\n|--|--|\n| 2031-03-11 | ~5k |\n1. 2031-03-10 cost $1")
	f.Add(Entry{At: today(), Item: "T1", Artifacts: []string{"a"}}.markdown() + Entry{At: today(), Beat: "k"}.json())
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{dotLog, rootLog} {
			files := texts{name: text}
			s := files.read()
			checkProblems(t, s)
			for _, charge := range s.Charges(today()) {
				same(t, "spend is not negative", charge.Spend.Tokens >= 0 && charge.Spend.Cost >= 0, true)
			}
			s.Append(Entry{At: today(), Beat: "fresh claim", Status: "completed"})
			found := slices.ContainsFunc(files.after(s).read().Log(), func(e Entry) bool { return e.Beat == "fresh claim" })
			same(t, "the appended entry is read back", found || s.Problems.Err() != nil, true)
		}
	})
}

func FuzzConstraints(f *testing.F) {
	f.Add("- Never edit .env, `a/**`\n## Forbidden patterns\n- `/a+/`\n## Required checks\n```\nmake\n```\nAt most 3 files per PR")
	f.Add("denylist:\n  - \"a/\"\nmaxFiles: 3\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := texts{rootConstraints: text, gatePath: text}.read()
		checkProblems(t, s)
		c := s.Constraints
		for _, rule := range slices.Concat(c.Deny, c.Forbidden, c.Checks, c.Asked) {
			same(t, "a rule has text and a source", strings.TrimSpace(rule.Text) != "" && rule.Source != "", true)
		}
	})
}

// BenchmarkTenTimesTheSize reports how many times longer a file ten times the size takes, just under the limits.
func BenchmarkTenTimesTheSize(b *testing.B) {
	entry := Entry{At: today(), Beat: "k", Loop: "night", Item: "T1", Status: "completed", Artifacts: []string{"a.go"}}
	editAll := func(s *Spine) {
		for _, item := range s.State.Items(Queue) {
			id := fmt.Sprint(item.Line)
			s.State.SetIDs(map[int]string{item.Line: id})
			s.State.Tick(id)
			s.State.Add(Watch, Item{ID: "w" + id, Text: "Check the paint", ByLoop: true})
			s.State.Remove("w" + id)
		}
	}
	appendOne := func(s *Spine) { s.Append(entry) }
	const item = "- [ ] Paint the shed before the rain comes back\n  and clean the brushes afterwards\n"
	for _, c := range []struct {
		name, path, unit string
		megabytes        int
		edit             func(*Spine)
	}{
		{"state", rootState, item, stateLimit, func(s *Spine) { s.State.Add(Inbox, Item{Text: "Look"}) }},
		{"state-every-item-edited", rootState, item, stateLimit, editAll},
		{"log-headings", dotLog, entry.markdown() + "\n", logLimit, appendOne},
		{"log-json", rootLog, `{"run_id":"2031-01-02T03:04:05Z","pattern":"night","duration_s":9,"tokens_estimate":52000,"outcome":"report-only"}` + "\n", logLimit, appendOne},
	} {
		b.Run(c.name, func(b *testing.B) {
			timed := func(size, times int) (total time.Duration) {
				tree := texts{c.path: strings.Repeat(c.unit, size/len(c.unit))}.tree()
				for range times {
					debug.FreeOSMemory() // every run pays for fresh pages, as a new process does
					start := time.Now()
					s := Read(tree, tree, Paths{}, today())
					c.edit(s)
					same(b, "changed files", len(s.Changes()), 1)
					total += time.Since(start)
				}
				return total / time.Duration(times)
			}
			small := time.Hour
			large := time.Hour // the best of each, since other load only adds
			for b.Loop() {
				small = min(small, timed(c.megabytes<<20/10, 10))
				large = min(large, timed(c.megabytes<<20, 1))
			}
			b.ReportMetric(float64(large)/float64(small), "times")
			b.ReportMetric(large.Seconds(), "s/largest")
		})
	}
}
