package spine

import (
	"cmp"
	"encoding/binary"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// seeded runs a property from a fixed seed, unless -rapid.seed gives another.
func seeded(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		same(t, "setting the seed", seed.Set("1"), nil)
	}
	rapid.Check(t, property)
}

// form is a way of saving a file.
type form struct {
	newline, encoding string
	unended           bool
}

func drawForm(t *rapid.T) form {
	return form{
		rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "newline"),
		rapid.SampledFrom([]string{"utf-8", "bom", "utf-16le", "utf-16be"}).Draw(t, "encoding"), rapid.Bool().Draw(t, "unended"),
	}
}

func (f form) save(text string) string {
	if f.unended {
		text = strings.TrimSuffix(text, "\n")
	}
	text = strings.ReplaceAll(text, "\n", f.newline)
	order := map[string]binary.AppendByteOrder{"utf-16le": binary.LittleEndian, "utf-16be": binary.BigEndian}[f.encoding]
	if f.encoding != "utf-8" {
		text = "\ufeff" + text
	}
	if order == nil {
		return text
	}
	var raw []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		raw = order.AppendUint16(raw, unit)
	}
	return string(raw)
}

// hostile draws text that tries to be something else.
func hostile() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"\n", "\r", " ", "word ", "## Queue", "- ", "[x] ", "**T9** — ", "HP-1 ", "#4 ", "~~", "✅", " — ", "DONE", "<!--", "-->", " id: z ", "`", "```", "|", "“", "”",
		"none", "loop-pause-all", ": true", "Status: paused", "Last run: ", "2031-03-12 ", "Reason: ", "{", `"tokens":9`, "---", "**", "\xff", "😀", "Example:",
	}))
	return rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
}

func allSections() []Section { return []Section{Queue, Inbox, Watch, Lessons} }

func drawState(t *rapid.T) string {
	text := rapid.SampledFrom([]string{"# Shed\n\n", "# Shed\nLast run: never (keep)\n\n", "---\npaused: false\n---\n# Shed\n\n"}).Draw(t, "top")
	for _, heading := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		"## Queue", "## 🔴 High Priority", "## Watch list", "## Lessons", "## Chores", "## Escalations", "## Recent Noise",
	}), 0, 5, rapid.ID).Draw(t, "headings") {
		text += heading + "\n"
		for _, line := range rapid.SliceOfN(rapid.SampledFrom([]string{
			"", "- [ ] sand", "* [X] 漆を塗る 😀", "+ oil\n  the gate", "1. [ ] **T%d** — prime", "- [ ] a\n\t- [ ] b\n\n\tc", "- ~~gone~~", "- none", "\n_None._",
			"<!-- keep\n- [ ] hint\n-->", "\n```\n- [ ] keep\n```", "\nA line to keep.", "- [ ] mine <!-- id: m%d by: loop -->", "\n| Step | Done |\n|---|---|\n| glaze | ☐ |\n",
		}), 0, 4).Draw(t, "lines") {
			text += strings.ReplaceAll(line, "%d", fmt.Sprint(len(text))) + "\n"
		}
	}
	return text + rapid.SampledFrom([]string{"\nThe end to keep.\n", "\n---\nRun log: keep\n"}).Draw(t, "footer")
}

// stateModel makes each edit to the state, and to the items that it expects.
type stateModel struct {
	state *State
	items []Item
	count int
}

func itemsOf(state *State) (items []Item) {
	for _, section := range allSections() {
		items = append(items, state.Items(section)...)
	}
	return items
}

func (m *stateModel) edit(t *rapid.T) {
	m.count++
	id := fmt.Sprint("n -->", m.count)
	text := hostile().Draw(t, "text")
	action := rapid.SampledFrom([]string{"add", "run", "tick", "remove", "reword"}).Draw(t, "action")
	switch {
	case action == "run":
		m.state.SetLastRun(today(), text, text)
	case action == "add" || len(m.items) == 0:
		item := Item{ID: id, Text: text, ByLoop: rapid.Bool().Draw(t, "by loop"), Section: rapid.SampledFrom(allSections()).Draw(t, "section")}
		m.state.Add(item.Section, item)
		item.Text = wording(text, id, item.ByLoop)
		m.items = append(m.items, item)
	default:
		m.change(action, rapid.IntRange(0, len(m.items)-1).Draw(t, "item"), id, text)
	}
}

func (m *stateModel) change(action string, i int, id, text string) {
	item := &m.items[i]
	if item.ID == "" {
		item.ID = id
		m.state.SetIDs(map[int]string{item.Line: id})
	}
	switch action {
	case "tick":
		item.Done = m.state.Tick(item.ID)
	case "remove":
		m.state.Remove(item.ID)
		m.items = slices.Delete(m.items, i, i+1)
	case "reword":
		if item.Title == "glaze" {
			return // a row keeps its other cells
		}
		m.state.Reword(item.ID, text)
		text = wording(text, item.ID, item.ByLoop)
		if LeadingID(item.Text) == item.ID && LeadingID(text) != item.ID {
			text = "**" + item.ID + "** — " + text
		}
		item.Text = text
	}
}

func essentials(items []Item) (shown []string) {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Section, b.Section) })
	for _, item := range items {
		shown = append(shown, fmt.Sprintf("%s %q %q done=%t loop=%t", item.Section, item.ID, item.Text, item.Done, item.ByLoop))
	}
	return shown
}

func TestEditsReadBackAsMadeInEveryForm(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		text := drawState(t)
		form := drawForm(t)
		name := rapid.SampledFrom([]string{dotState, rootState}).Draw(t, "name")
		read := func(files texts) *Spine { return Read(files.tree(), files.tree(), Paths{State: name}, today()) }
		files := texts{name: form.save(text)}
		s := read(files)
		same(t, "unedited", s.Changes(), Files{})
		same(t, "meaning in this form", itemsOf(s.State), itemsOf(read(texts{name: text}).State))

		model := stateModel{state: s.State, items: itemsOf(s.State)}
		for range rapid.IntRange(1, 12).Draw(t, "edits") {
			model.edit(t)
			same(t, "after the edit", essentials(itemsOf(s.State)), essentials(model.items))
		}
		saved := files.after(s)[name]
		again := read(texts{name: saved})
		edited := textfile.Decode([]byte(saved))
		t.Log(edited)
		same(t, "read back", essentials(itemsOf(again.State)), essentials(model.items))
		same(t, "last run", again.State.LastRun(), s.State.LastRun())
		same(t, "switches", again.Budget.Switches, nil)
		same(t, "form", saved, form.save(strings.TrimSuffix(edited, "\n")+"\n"))
		same(t, "other text", strings.Count(edited, "keep"), strings.Count(text, "keep"))
	})
}

func TestPlainIsSettled(t *testing.T) {
	seeded(t, func(t *rapid.T) { checkPlain(t, hostile().Draw(t, "text")) })
}

func TestEntriesReadBackAsAppendedInEveryForm(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{dotLog, rootLog}).Draw(t, "name")
		form := drawForm(t)
		before := "# Log\n\n## 2031-03-01 — P-1\n- Status: done\n" + rapid.SampledFrom([]string{"", "```json\n{\n", "<!-- open\n", "## Example\n"}).Draw(t, "damage")
		files := texts{name: form.save(before)}
		s := files.read()
		same(t, "unedited", s.Changes(), Files{})
		text := func() string { return hostile().Draw(t, "field") }
		for range rapid.IntRange(1, 3).Draw(t, "entries") {
			s.Append(Entry{
				At: today(), Beat: text(), Loop: text(), Item: text(), Status: text(), Level: text(), Reason: text(), Branch: text(), Trace: text(), Plan: text(),
				Outcome: Outcome(text()), Artifacts: []string{text(), text()}, Repairs: rapid.IntRange(0, 9).Draw(t, "repairs"),
				Duration: time.Duration(rapid.Int64Range(0, 1e14).Draw(t, "duration")),
				Spend:    budget.Spend{Tokens: budget.Tokens(rapid.Int64Range(0, 1e12).Draw(t, "tokens")), Cost: budget.MicroUSD(rapid.Int64Range(0, 1e12).Draw(t, "cost"))},
			})
		}
		saved := files.after(s)[name]
		t.Log(textfile.Decode([]byte(saved)))
		again := texts{name: saved}.read()
		same(t, "read back", again.Log(), s.Log())
		same(t, "charges", again.Charges(today()), nil)
		same(t, "what was there is untouched", strings.HasPrefix(saved, files[name]), true)
		same(t, "form", saved, form.save(strings.TrimSuffix(textfile.Decode([]byte(saved)), "\n")+"\n"))
	})
}
