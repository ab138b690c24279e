package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// filesOf takes names and contents in turn.
func filesOf(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

// queueOf shows the open tasks in order, each with its own id, what it needs, and whether it is held.
func queueOf(list *List) string {
	var shown []string
	for _, task := range list.Tasks {
		if task.Done {
			continue
		}
		text := task.Title
		if !strings.HasPrefix(task.key, task.ID) {
			text = task.ID + " " + text
		}
		if len(task.Needs) > 0 {
			text += fmt.Sprint(" ", task.Needs)
		}
		if task.Held != "" {
			text += " HELD"
		}
		shown = append(shown, text)
	}
	return strings.Join(shown, "; ")
}

func backlogFile(id, title, more string) string {
	return "---\nid: " + id + "\ntitle: " + title + "\n" + more + "\n---\n\n## Acceptance Criteria\n\n- [ ] It works\n"
}

func TestEachFormatIsReadAsItsToolMeansIt(t *testing.T) {
	for _, c := range []struct {
		name, path string
		files      fstest.MapFS
		want       string
		inOrder    bool
	}{
		{"Kiro", ".kiro", filesOf(".kiro/specs/a/tasks.md", `# Plan
- [ ] 1. Parser
- [x] 1.1 Digits
- [ ]* 1.2 Tests
- [-] 1.3 Leap days
  - [ ] a step
- [ ] 2. Finished parent
  - [x] 2.1 Child
- [ ]* 3. Extras
  - [ ] 3.1 Logging
- [ ] **4. Ship**
## Success Criteria (MVP)
- [ ] 10 users like it
`), "task-1.3 Leap days; task-4 Ship; task-1.2 Tests; task-3.1 Logging", true},
		{"spec-kit", "specs/a/", filesOf("specs/a/tasks.md", "## Phase 1\n- [X] T001 Start\n- [ ] T002 [P] [US1] Parse\n"+
			"- [ ] **T002a** Print\n```\n- [ ] T009 An example\n```\n<!-- - [ ] T010 Hidden -->\n"),
			"T002 Parse; T002a Print", true},
		{"fix plan", "fix_plan.md", filesOf("fix_plan.md", "## Blocked\n- [ ] Deploy\n## Low Priority\n- [ ] Polish\n"+
			"## High Priority (now)\n### Dates\n- [ ] Parse\n  dates\n## Completed\n- [ ] Start\n## Notes\n- Be brief\n"),
			"Parse dates; Polish; Deploy HELD", true},
		{"checklist", "TODO.md", filesOf("TODO.md", `## Pending
- [ ] None - all clear
- [ ] **None of the links work**
- [x] Export
  - [x] CSV
  - [ ] JSON
- [ ] Import
  - Acceptance criteria:
    - [ ] It is fast
- [ ] ~~Dropped~~
- [!] Ask legal
- [-] Maybe
## In Progress
- [ ] Search
`), "Search; None of the links work; JSON; Import; Ask legal HELD; Maybe HELD", false},
		{"nothing open", "TODO.md", filesOf("TODO.md", "## Pending\n- [ ] None\n"), "", false},
		{"bullets", "TODO.md", filesOf("TODO.md", "- ~~Old~~ ✅\n- New\n  - a detail\n## Notes\n- A note\n"), "New", false},
		{"phases", "PLAN.md", filesOf("PLAN.md", "## Phase 1: A ✅\n## Phase 2: B\n**Status**: Complete\n## Phase 3: C\n"+
			"### Step 1\n## Validation\n- [ ] It renders\n"), "phase-3 Phase 3: C", true},
		{"stories", "prd.json", filesOf("prd.json", `{"userStories": [{"id": "US-3", "title": "Last", "priority": "n/a"},
			{"id": "US-2", "title": "Tenth", "priority": 10, "passes": false},
			{"id": "US-1", "title": "Second", "priority": 2, "passes": false},
			{"id": "US-0", "title": "Done", "priority": 1, "passes": true}]}`), "US-1 Second; US-2 Tenth; US-3 Last", true},
		{"Task Master", "tasks.json", filesOf("tasks.json", `{"master": {"tasks": [
			{"id": 1, "title": "Done", "status": "done", "subtasks": [{"id": 1, "title": "Left", "status": "pending"}]},
			{"id": 2, "title": "Base", "status": "pending", "priority": "low", "dependencies": [1, null]},
			{"id": 3, "title": "Parent", "status": "pending", "dependencies": [2], "subtasks": [
				{"id": 1, "title": "First", "status": "pending"},
				{"id": 2, "title": "Second", "status": "pending", "dependencies": [1]}]},
			{"id": "top", "title": "Top", "status": "deferred", "priority": "high", "dependencies": ["3", 9]}]}}`),
			"top Top [task-3.1 task-3.2 task-9] HELD; task-3.1 First [task-2]; task-3.2 Second [task-3.1 task-2]; task-2 Base", false},
		{"Task Master's current tag", "t", filesOf("t/state.json", `{"currentTag": "next"}`, "t/tasks/tasks.json",
			`{"master": {"tasks": [{"id": 1, "title": "A", "status": "done"}]},
			"next": {"tasks": [{"id": 1, "title": "B", "status": "pending"}]}}`), "task-1 B", false},
		{"beads", "issues.jsonl", filesOf("issues.jsonl", `{"id":"b-e","title":"Epic","status":"open","issue_type":"epic"}
{"id":"b-1","title":"New","status":"open","priority":2,"created_at":"2026-02-01T00:00:00Z","dependencies":[{"type":"blocks","depends_on_id":"b-2"},{"type":"blocks","depends_on_id":"b-4"}]}
{"id":"b-2","title":"Old","status":"ｏｐｅｎ","priority":null,"created_at":"2026-01-01T00:00:00Z","dependencies":[{"type":"discovered-from","depends_on_id":"b-1"}]}
{"id":"b-3","title":"Urgent","status":"open","priority":0,"dependencies":[{"type":"parent-child","depends_on_id":"b-e"}]}
{"id":"b-4","title":"Deleted","status":"tombstone"}
`), "b-3 Urgent; b-2 Old; b-1 New [b-2]", false},
		{"Backlog.md", "backlog", filesOf(
			"backlog/completed/task-1 - Old.md", "",
			"backlog/tasks/readme.md", "Tasks live here.",
			"backlog/tasks/task-10 - C.md", backlogFile("TASK-10", "Fix: it", "status: To Do\ndependencies:\n  - task-001\n  - task-2"),
			"backlog/tasks/task-2 - P.md", backlogFile("task-2", "Parent", "status: To Do"),
			"backlog/tasks/task-2.1 - B.md", backlogFile("task-2.1", ">-\n  A long\n  title", "status: To Do\nassignee: @me"),
			"backlog/tasks/task-11 - D.md", backlogFile("task-11", "Begun", "status: 'In Progress'"),
		), "task-11 Begun; task-2.1 A long title; task-10 Fix: it [task-2.1]", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			list := Read(c.files, c.path, "")
			if got := queueOf(list); got != c.want || list.InOrder != c.inOrder || len(list.Problems) > 0 {
				t.Errorf("got %q, in order %t, with %v\nwant %q", got, list.InOrder, list.Problems, c.want)
			}
		})
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct {
		path  string
		files fstest.MapFS
		want  string
	}{
		{"README.md", filesOf("README.md", "# Hello\n\n- fast\n"), "README.md:1: nothing here could be a task; the formats are"},
		{"a.json", filesOf("a.json", `{"name": "x"}`), "a.json:1: nothing here could be a task"},
		{"a.json", filesOf("a.json", "{\n\"a\": 1,\n}"), "a.json:3: not valid JSON"},
		{"a.jsonl", filesOf("a.jsonl", "{}\n{\"id\n"), "a.jsonl:2: not valid JSON"},
		{"a.json", filesOf("a.json", `[{"title": "A", "passes": "no"}]`), "a.json:1: passes must be true or false"},
		{"a.json", filesOf("a.json", `[{"passes": false}]`), "a.json:1: this task has no title"},
		{"TODO.md", filesOf("TODO.md", "<<<<<<< a\n- [ ] A\n=======\n>>>>>>> b\n"), "TODO.md:1: merge-conflict"},
		{"TODO.md", filesOf("TODO.md", strings.Repeat("x", sizeLimit<<20+1)), "over the limit of 8 MB"},
		{"todo.md", filesOf("TODO.md", "- [ ] A\n"), "does not exist; commit it, or use one of TODO.md"},
		{"specs", filesOf("specs/a/tasks.md", "", "specs/b/tasks.md", ""), "name one of specs/a/tasks.md, specs/b/tasks.md"},
		{"src", filesOf("src/a.go", ""), "this folder holds no task file"},
	} {
		list := Read(c.files, c.path, "")
		if err := list.Problems.Err(); err == nil || !strings.Contains(err.Error(), c.want) || list.Tasks != nil {
			t.Errorf("got %v and %d tasks, want %q", err, len(list.Tasks), c.want)
		}
	}
}

func TestABoxThatIsNotQueuedIsNamed(t *testing.T) {
	list := Read(filesOf("tasks.md", "- [ ] T001 A\n- [ ] T002 B\n- [ ] Also this\n"), "tasks.md", "")
	if got := list.Problems.Error(); !strings.HasPrefix(got, "tasks.md:3: this box has no id") || list.Open() != 2 {
		t.Errorf("got %q and %d tasks", got, list.Open())
	}
}

func TestIDsAreSafeInABranchName(t *testing.T) {
	for _, id := range []string{"a b", "../x", "x.lock", "日本", "issue-3", "7", strings.Repeat("a", 300)} {
		got := safeID(id)
		if !plainID().MatchString(got) || ambiguous().MatchString(got) || strings.HasSuffix(got, ".lock") || len(got) > longestID {
			t.Errorf("%q became %q", id, got)
		}
	}
}

func TestATaskIsTheSameHoweverItsAccentsAreSaved(t *testing.T) {
	composed := readText("TODO.md", "- [ ] Parse caf\u00e9 dates\n").Tasks[0]
	decomposed := readText("TODO.md", "- [ ] Parse cafe\u0301 dates\n").Tasks[0]
	if composed.key != decomposed.key {
		t.Errorf("the keys are %s and %s", composed.key, decomposed.key)
	}
}
