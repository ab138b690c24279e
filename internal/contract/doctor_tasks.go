package contract

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/spine"
)

// task is an entry of TASKS.json.
type task struct {
	fields object
	list   record
	index  int
}

func tasksOf(list record) (tasks []task) {
	for i, entry := range as[[]any](list.fields["tasks"]) {
		if fields, isObject := entry.(object); isObject {
			tasks = append(tasks, task{fields, list, i})
		}
	}
	return tasks
}

func (t task) name() string { return "task " + shown(t.fields["id"]) }

func (t task) steps(key string) []string { return []string{"tasks", strconv.Itoa(t.index), key} }

func (t task) line(key string) int { return t.list.line(t.steps(key)...) }

// program is the first word of the task's verify command.
func (t task) program() string { return firstWord(as[string](t.fields["verify"])) }

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return word
	}
	return ""
}

func anyVerifies(list record) bool {
	for _, t := range tasksOf(list) {
		if t.program() != "" {
			return true
		}
	}
	return false
}

func (d *doctor) checkTasks(list record) {
	tasks := tasksOf(list)
	byID := map[any]task{}
	for _, t := range tasks {
		id := t.fields["id"]
		if _, seen := byID[idKey(id)]; seen {
			d.fail(list.file, t.line("id"), "duplicate_task",
				"two tasks have the id "+shown(id), "give each an id of its own")
		} else if idKey(id) != nil {
			byID[id] = t
		}
		if t.fields["status"] == "done" && empty(t.fields["evidence"]) {
			d.fail(list.file, t.line("status"), "done_without_evidence", t.name()+" is done, but has no evidence",
				"name its green verify bundle in evidence, or reopen it")
		}
		d.checkInside(list, t.fields["evidence"], t.steps("evidence")...)
		d.checkProgram(t)
	}
	d.checkDependencies(tasks, byID)
}

// idKey is nil for what cannot be a map's key.
func idKey(id any) any {
	if as[object](id) != nil || as[[]any](id) != nil {
		return nil
	}
	return id
}

// checkDependencies searches depth first, with a stack of its own since a chain may be of any length.
func (d *doctor) checkDependencies(tasks []task, byID map[any]task) {
	type visit struct {
		task
		left []any
	}
	open := map[int]bool{} // true while a task is on the stack, false once it is finished
	for _, first := range tasks {
		var stack []visit
		enter := func(t task) {
			if _, seen := open[t.index]; !seen {
				open[t.index] = true
				stack = append(stack, visit{t, as[[]any](t.fields["depends_on"])})
			}
		}
		enter(first)
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if len(top.left) == 0 {
				open[top.index] = false
				stack = stack[:len(stack)-1]
				continue
			}
			id := top.left[0]
			top.left = top.left[1:]
			if needed, sound := d.dependency(top.task, id, byID, open); sound {
				enter(needed)
			}
		}
	}
}

func (d *doctor) dependency(t task, id any, byID map[any]task, open map[int]bool) (needed task, sound bool) {
	if _, isString := id.(string); !isString {
		return task{}, false
	}
	needed, known := byID[id]
	switch {
	case !known:
		d.fail(t.list.file, t.line("depends_on"), "missing_dependency",
			t.name()+" depends on "+shown(id)+", which is no task",
			"correct the id, or add that task")
	case open[needed.index]:
		d.fail(t.list.file, t.line("depends_on"), "dependency_cycle",
			t.name()+" depends on "+shown(id)+", which cannot start before "+t.name()+" is done",
			"remove one dependency from the cycle")
	}
	return needed, known
}

func (d *doctor) checkProgram(t task) {
	program := t.program()
	if !strings.Contains(program, "/") {
		return
	}
	what := t.name() + " is verified by " + shown(program)
	_, err := fs.Stat(d.Files, path.Clean(program))
	if path.IsAbs(program) {
		_, err = os.Stat(program)
		if err == nil {
			d.note(spine.Warning, t.list.file, t.line("verify"), "outside_workspace",
				what+", which another machine may lack", "use a relative path, or a command's name")
		}
	}
	if leavesRoot(program) || errors.Is(err, errOutside) {
		d.fail(t.list.file, t.line("verify"), "unresolved_task_verify",
			what+", which is outside the workspace", "move it into the workspace")
	} else if err != nil {
		d.fail(t.list.file, t.line("verify"), "unresolved_task_verify",
			what+", which does not exist", "add it, or correct the path")
	}
}

// leavesRoot is true of a relative path that goes above where it starts.
func leavesRoot(name string) bool { return strings.HasPrefix(path.Clean(name)+"/", "../") }

func (d *doctor) checkScripts(tasks record) {
	surface := anyVerifies(tasks)
	for _, script := range []string{"verify-fast", "verify-fast.sh", "verify-full", "verify-full.sh"} {
		name := "scripts/" + script
		surface = d.exists(name) || surface
		raw, _ := d.readFile(name, evidence.LargestFile)
		text := strings.ToLower(string(raw))
		for _, marker := range []string{"stub:", "replace with real command"} {
			if before, _, found := strings.Cut(text, marker); found {
				d.fail(name, 1+strings.Count(before, "\n"), "stub_verify_script",
					"the script is marked as a stub", "make it run a real check, and remove the mark")
				break
			}
		}
	}
	if !surface {
		d.fail(tasks.file, tasks.line("tasks"), "missing_verify_surface",
			"nothing can verify the work", "give a task a verify command, or add scripts/verify-fast")
	}
}
