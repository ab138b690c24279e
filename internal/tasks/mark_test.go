package tasks

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

// shape says how a format writes a list. In an entry, NUM, TITLE and MARK stand for what differs between tasks.
type shape struct {
	path              string
	start, entry, sep string
	end               string
	open              []string
	done              string
}

var shapes = map[string]shape{
	"Kiro": {path: "tasks.md", start: "# Plan\n\n- [ ] 1. Parent\n", entry: "  - [MARK] 1.NUM TITLE\n    - [ ] a step", sep: "\n",
		open: []string{" ", "-"}, done: "x"},
	"spec-kit": {path: "tasks.md", start: "## Phase 1\n", entry: "- [MARK] T00NUM [P] TITLE <!-- [ ] -->", sep: "\n\n",
		open: []string{" "}, done: "x"},
	"fix plan": {path: "fix_plan.md", start: "## High Priority\n", entry: "*\t[MARK] TITLE  ", sep: "\n",
		end: "\n## Notes\n- none", open: []string{" ", "", "~"}, done: "x"},
	"checklist":        {path: "TODO.md", entry: "NUM. [MARK] TITLE", sep: "\n", open: []string{" "}, done: "x"},
	"bullets":          {path: "TODO.md", entry: "- MARKTITLEMARK \n  - a detail", sep: "\n", open: []string{""}, done: "~~"},
	"bullets with ids": {path: "TODO.md", entry: "- MARK**TNUM** — TITLEMARK", sep: "\n", open: []string{""}, done: "~~"},
	"phases": {path: "PLAN.md", start: "## Phase 0: Start ✅\n", entry: "## Phase NUM: TITLEMARK\nWords.", sep: "\n",
		open: []string{""}, done: " ✅"},
	"stages": {path: "PLAN.md", start: "## Stage 0: Start ✅\n", entry: "## Stage NUM: TITLE\n**Status**: [MARK]", sep: "\n",
		open: []string{"Not Started", "In Progress"}, done: "Complete"},
	"stories": {path: "prd.json", start: "\n {\"passes\": false, \"userStories\": [\n", sep: ",", end: "]}",
		entry: `{"id": "US-NUM", "notes": "\"passes\": false", "x": {"passes": false}, "passes" :MARK, "title": "TITLE"}`,
		open:  []string{"false", "null"}, done: "true"},
	"Task Master": {path: "tasks.json", start: `{"master": {"tasks": [{"id": 1, "title": "P", "status": "pending", "subtasks": [`,
		entry: "{\"id\": NUM, \"title\": \"TITLE\",\n\t\"status\": \"MARK\"}", sep: ",\n", end: "]}]}}",
		open: []string{"pending", "in-progress"}, done: "done"},
	"Backlog.md": {path: "tasks", entry: "---\nid: task-NUM\ntitle: \"TITLE\"\nstatus: 'MARK' # note\n---\nstatus: To Do\n- [ ] A",
		open: []string{"To Do", "In Progress"}, done: "Done"},
}

// write gives the files of a list whose tasks have these titles and marks.
func (s shape) write(titles, marks []string, save func(string) string) fstest.MapFS {
	var entries, pairs []string
	for i, title := range titles {
		entry := strings.NewReplacer("NUM", fmt.Sprint(i+1), "TITLE", title, "MARK", marks[i]).Replace(s.entry)
		entries = append(entries, entry)
		pairs = append(pairs, fmt.Sprintf("tasks/task-%d - A.md", i+1), save(entry))
	}
	if s.path == "tasks" {
		return filesOf(pairs...)
	}
	return filesOf(s.path, save(s.start+strings.Join(entries, s.sep)+s.end))
}

var waysToSave = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return text + "\n" },
	func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	func(text string) string { return strings.Replace(text, "\n", "\r\n", 1) },
	func(text string) string { return strings.ReplaceAll(text, "é", "\xe9") },
	func(text string) string {
		saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return saved
	},
}

// The expected files are written afresh with the done marks, so they owe nothing to the code that splices.
func TestMarkingChangesOnlyTheMark(t *testing.T) {
	words := []string{"parse", "café", "日付", "`[ ]`", "false", "🙂", "status:", "{x}"}
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(150) {
				random := rand.New(rand.NewPCG(seed, 0))
				var titles, marks []string
				for i := range 1 + random.IntN(8) {
					titles = append(titles, fmt.Sprintf("Do %s %s n%d", words[random.IntN(8)], words[random.IntN(8)], i))
					marks = append(marks, append(s.open, s.done)[random.IntN(len(s.open)+1)])
				}
				save := waysToSave[random.IntN(len(waysToSave))]
				files := s.write(titles, marks, save)
				list := Read(files, s.path, "")
				sp := emptySpine()
				for i := range titles {
					if task := taskNumbered(t, list, i); random.IntN(2) == 0 {
						finish(sp, Tracked{ItemID: task.ID, Key: task.key})
						marks[i] = s.done
					}
				}
				marked, _ := list.Marks(sp)
				for name, content := range marked {
					files[name] = &fstest.MapFile{Data: content}
				}
				for name, want := range s.write(titles, marks, save) {
					if got := files[name].Data; string(got) != string(want.Data) {
						t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want.Data)
					}
				}
				again := Read(files, s.path, "")
				for i := range titles {
					task := taskNumbered(t, again, i)
					if task.Done != (marks[i] == s.done) || task.key != taskNumbered(t, list, i).key {
						t.Fatalf("seed %d: with the mark %q it reads as %+v", seed, marks[i], task)
					}
				}
			}
		})
	}
}

func taskNumbered(t *testing.T, list *List, number int) Task {
	t.Helper()
	for _, task := range list.Tasks {
		if strings.Contains(task.Title, fmt.Sprint(" n", number)) {
			return task
		}
	}
	t.Fatalf("task %d is not among %+v: %v", number, list.Tasks, list.Problems)
	return Task{}
}

func TestAStoryWithoutPassesGetsIt(t *testing.T) {
	list := readText("prd.json", `[{"title": "A"}, {"title": "B", "passes": true}]`)
	got := string(list.marked(list.Tasks[:1])["prd.json"])
	if want := `[{"passes": true,"title": "A"}, {"title": "B", "passes": true}]`; got != want {
		t.Errorf("got %s", got)
	}
}
