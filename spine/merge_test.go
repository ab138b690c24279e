package spine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/loopbeat/loopbeat/budget"
)

// lined turns | into line ends, so that a version fits on one line of a table.
func lined(text string) []byte {
	return []byte(strings.NewReplacer("|", "\n", "¦", "|").Replace(text) + "\n")
}

func TestMergeState(t *testing.T) {
	for name, c := range map[string]struct {
		ancestor, ours, theirs, want string
		conflicts                    int
	}{
		"both add":            {"## Queue||- [ ] a", "## Queue||- [ ] a|- [ ] b", "## Queue||- [ ] a|- [ ] c", "## Queue||- [ ] a|- [ ] b|- [ ] c", 0},
		"both add the first":  {"## Queue||## Lessons", "## Queue||- [ ] b||## Lessons", "## Queue||- [ ] c||## Lessons", "## Queue||- [ ] b|- [ ] c||## Lessons", 0},
		"both add the same":   {"## Queue", "## Queue|- [ ] b <!-- id: x -->", "## Queue|- [x] b", "## Queue|- [x] b <!-- id: x -->", 0},
		"tick and reword":     {"- [ ] T1: a", "- [x] T1: a", "- [ ] T1: b", "- [x] T1: b", 0},
		"untick and reword":   {"- [x] T1: a", "- [x] T1: b", "- [ ] T1: a", "- [ ] T1: b", 0},
		"id and reword":       {"- [ ] fix the login", "- [ ] fix the login <!-- id: x -->", "- [ ] fix the login page", "- [ ] fix the login page <!-- id: x -->", 0},
		"id and replace":      {"- [ ] fix the login", "- [x] fix the login <!-- id: x -->", "- [ ] write docs", "- [ ] write docs", 0},
		"tick and remove":     {"- [ ] a|- [ ] b", "- [x] a|- [ ] b", "- [ ] b", "- [ ] b", 0},
		"reorder and add":     {"- [ ] a|- [ ] b|- [ ] c", "- [x] a|- [ ] b|- [ ] c|- [ ] d", "- [ ] c|- [ ] a|- [ ] b", "- [ ] c|- [x] a|- [ ] b|- [ ] d", 0},
		"title and details":   {"- [ ] T1: a|  one", "- [ ] T1: b|  one", "- [ ] T1: a|  one||  two", "- [ ] T1: b|  one||  two", 0},
		"moved and ticked":    {"## Queue|- [ ] a|- [ ] b|## Watch", "## Queue|- [x] a|- [ ] b|## Watch", "## Queue|- [ ] b|## Watch|- [ ] a", "## Queue|- [ ] b|## Watch|- [x] a", 0},
		"section removed":     {"## Queue|- [ ] a|## Lessons|- x", "## Queue|- [ ] a|## Lessons|- x|- y", "## Queue|- [ ] a", "## Queue|- [ ] a|## Lessons|- y", 0},
		"subheading":          {"## Queue|- [ ] a", "## Queue|- [ ] a||## Lessons", "## Queue|- [ ] a||### Later|- [ ] b", "## Queue|- [ ] a||### Later|- [ ] b||## Lessons", 0},
		"prose":               {"# S||Old note||## Queue|- [ ] a", "# S||Old note||## Queue|- [x] a", "# S||New|```|a||b|```||## Queue|- [ ] a", "# S||New|```|a||b|```||## Queue|- [x] a", 0},
		"the header is ours":  {"Last status: none|- [ ] a", "Last status: completed|- [ ] a", "Last status: partial|- [x] a", "Last status: completed|- [x] a", 0},
		"table":               {"¦ ¦ task ¦|¦-¦-¦|¦ [ ] ¦ a ¦", "¦ ¦ task ¦|¦-¦-¦|¦ [x] ¦ a ¦||- [ ] c", "¦ ¦ task ¦|¦-¦-¦|¦ [ ] ¦ a ¦|¦ [ ] ¦ b ¦", "¦ ¦ task ¦|¦-¦-¦|¦ [x] ¦ a ¦|¦ [ ] ¦ b ¦||- [ ] c", 0},
		"both reword":         {"- [ ] T1: a", "- [ ] T1: b", "- [ ] T1: c", "- [ ] T1: b|- [ ] T1: c", 1},
		"both reword prose":   {"ship in May", "ship in June", "ship in July", "ship in June|ship in July", 1},
		"remove and reword":   {"- [ ] T1: a|- [ ] z", "- [ ] z", "- [ ] T1: c|- [ ] z", "- [ ] T1: c|- [ ] z", 1},
		"one id, added twice": {"## Queue", "## Queue|- [ ] T1: b", "## Queue|- [ ] T1: c", "## Queue|- [ ] T1: b|- [ ] T1: c", 1},
	} {
		merged, conflicts := MergeState(lined(c.ancestor), lined(c.ours), lined(c.theirs))
		same(t, name, string(merged), string(lined(c.want)))
		same(t, name+": conflicts", len(conflicts), c.conflicts)
	}
}

func TestAConflictIsEscalatedOnceAndHoldsBothTexts(t *testing.T) {
	merged, conflicts := MergeState(lined("## Queue|- [ ] ship in May"), lined("## Queue|- [ ] ship in June"), lined("## Queue|- [ ] ship in July"))
	state := texts{dotState: string(Escalate(Escalate(merged, conflicts), conflicts))}.read().State
	queue := state.Items(Queue)
	inbox := state.Items(Inbox)
	if len(queue) != 2 || queue[0].ID == "" || queue[0].ID != queue[1].ID || len(inbox) != 1 || !strings.Contains(inbox[0].Text, "ship in June") {
		t.Errorf("queue %+v, inbox %+v", queue, inbox)
	}
}

func TestAMergeKeepsStrayBytes(t *testing.T) {
	merged, _ := MergeState(lined("caf\xe9||- [ ] a"), []byte("caf\xe9\r\n\r\n- [x] a\n"), lined("caf\xe9||- [ ] a||Note"))
	same(t, "merged", string(merged), "caf\xe9\r\n\r\n- [x] a\n\r\nNote\r\n")
}

// task is an item as the model of the merge sees it. Its number is its identity.
type task struct {
	section        Section
	wording        string
	done, id, gone bool
}

type board struct {
	order []int
	tasks map[int]task
}

func (b board) text() string {
	text := "# State\n\nLast run: never\n"
	for _, section := range []Section{Queue, Inbox} {
		items := ""
		for _, n := range b.order {
			if t := b.tasks[n]; t.section == section && !t.gone {
				items += t.text(n)
			}
		}
		text += "\n" + section.heading() + "\n" + strings.TrimSuffix("\n"+items, "\n"[:1-min(1, len(items))])
	}
	return text + "\n## Notes\n\nAs   they were.\n"
}

// text makes every third item lead with an id, and every second have two lines.
func (t task) text(n int) string {
	text := fmt.Sprintf("- [%s] ", map[bool]string{true: "x", false: " "}[t.done])
	if n%3 == 0 {
		text += fmt.Sprintf("**T%d** — ", n)
	}
	text += fmt.Sprintf("a%d b%[1]d c%[1]d %s", n, t.wording)
	if t.id && n%3 != 0 {
		text += markFor(fmt.Sprint("i", n), false)
	}
	return text + strings.Repeat("\n  more", n%2) + "\n"
}

func (b board) edited(t *rapid.T, side string, firstNew int) board {
	b = board{slices.Clone(b.order), maps.Clone(b.tasks)}
	for i := range rapid.IntRange(0, 5).Draw(t, "edits") {
		at := rapid.IntRange(0, len(b.order)-1).Draw(t, "at")
		n := b.order[at]
		task := b.tasks[b.order[at]]
		switch rapid.SampledFrom([]string{"add", "tick", "remove", "reword", "id", "first"}).Draw(t, side) {
		case "add":
			n = firstNew + i
			task.wording = "new"
			task.gone = false
			b.order = slices.Insert(b.order, at, n)
		case "tick":
			task.done = !task.done
		case "remove":
			task.gone = true
		case "reword":
			task.wording = side
		case "id":
			task.id = task.id || side == "ours"
		case "first":
			b.order = slices.Insert(slices.Delete(b.order, at, at+1), 0, n)
		}
		b.tasks[n] = task
	}
	return b
}

// expected gives what the merge must hold of one item, and whether that is a conflict.
func expected(was, ours, theirs task) (kept []task, conflict bool) {
	oursReworded := !ours.gone && ours.wording != was.wording
	theirsReworded := !theirs.gone && theirs.wording != was.wording
	switch {
	case was == task{}:
		return slices.DeleteFunc([]task{ours, theirs}, func(t task) bool { return t.gone || t == task{} }), false
	case oursReworded && theirsReworded:
		return []task{ours, theirs}, true
	case oursReworded && theirs.gone:
		return []task{ours}, true
	case theirsReworded && ours.gone:
		return []task{theirs}, true
	case ours.gone || theirs.gone:
		return nil, false
	case theirsReworded:
		ours.wording = theirs.wording
	}
	if theirs.done != was.done {
		ours.done = theirs.done
	}
	return []task{ours}, false
}

func TestMergeHonoursBothSidesEdits(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		ancestor := board{tasks: map[int]task{}}
		form := drawForm(t)
		for n := range rapid.IntRange(1, 8).Draw(t, "items") {
			ancestor.order = append(ancestor.order, n)
			ancestor.tasks[n] = task{section: rapid.SampledFrom([]Section{Queue, Inbox}).Draw(t, "section"), wording: "old", done: rapid.Bool().Draw(t, "done")}
		}
		ours := ancestor.edited(t, "ours", 10)
		theirs := ancestor.edited(t, "theirs", 20)
		save := func(b board) []byte { return []byte(form.save(b.text())) }
		merged, conflicts := MergeState(save(ancestor), save(ours), save(theirs))

		var got, want []string
		wantConflicts := 0
		state := newState(newSource("", merged, ""), DotLoop)
		for _, item := range slices.Concat(state.Items(Queue), state.Items(Inbox)) {
			got = append(got, fmt.Sprint(item.Section, item.Done, item.Title, item.ID != "" && !strings.HasPrefix(item.ID, "both-")))
		}
		for n := range 30 {
			kept, conflict := expected(ancestor.tasks[n], ours.tasks[n], theirs.tasks[n])
			for _, task := range kept {
				title := fmt.Sprintf("a%d b%[1]d c%[1]d %s%s", n, task.wording, strings.Repeat(" more", n%2))
				want = append(want, fmt.Sprint(task.section, task.done, title, n%3 == 0 || kept[0].id))
			}
			if conflict {
				wantConflicts++
			}
		}
		same(t, "items", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		same(t, "conflicts", len(conflicts), wantConflicts)
		text := newSource("", merged, "").text
		same(t, "form", string(merged), form.save(strings.TrimSuffix(text, "\n")+"\n"))
		same(t, "spacing", strings.Contains(text, "\n\n\n") || !strings.Contains(text, "\n\n## Notes\n\nAs   they were."), false)
		again, _ := MergeState(save(theirs), merged, save(theirs))
		same(t, "merged again", string(again), string(merged))
	})
}

func TestMergeOfAnyTextLosesNoAddedLine(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		lines := rapid.Map(rapid.SliceOfN(hostile(), 0, 6), func(lines []string) string { return strings.Join(lines, "\n") + "\n" })
		ancestor := lines.Draw(t, "ancestor")
		ours := lines.Draw(t, "ours")
		theirs := lines.Draw(t, "theirs")
		merged, _ := MergeState([]byte(ancestor), []byte("only-ours\n"+ours), []byte(theirs+"\nonly-theirs\n"))
		if text := string(merged); !strings.Contains(text, "only-ours") || !strings.Contains(text, "only-theirs") {
			t.Errorf("merged to %q", text)
		}
	})
}

func TestOtherToolsEntriesCountOnceAndTheBasesLogOnlyGrows(t *testing.T) {
	const shared, added = `{"run_id":"2031-03-12T01:00:00Z","tokens_estimate":1}` + "\n", `{"run_id":"2031-03-12T02:00:00Z","tokens_estimate":20}` + "\n"
	base := texts{rootLog: shared + added + added}
	branch := texts{rootLog: shared}
	s := branch.read()
	s.Append(Entry{At: today(), Beat: "b1", Outcome: Reported})
	for range 2 {
		s := Read(base.tree(), branch.after(s).tree(), Paths{}, today())
		side := ReadSide(base.tree(), base.tree(), Paths{})
		s.CountLogOf(side, today())
		var tokens budget.Tokens
		for _, charge := range s.Charges(today()) {
			tokens += charge.Spend.Tokens
		}
		same(t, "tokens", tokens, 41)
		if log := s.CatchUp(side, today())[rootLog]; log != nil {
			base[rootLog] = string(log)
		}
		rest, grew := strings.CutPrefix(base[rootLog], shared+added+added)
		same(t, "appended", []any{grew, strings.Count(rest, `"beat":"b1"`), strings.Count(rest, "\n")}, []any{true, 1, 1})
	}
}
