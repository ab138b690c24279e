package tasks

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// readTaskMaster reads the list that Task Master has in use: the current tag's, or else master's, or else the first.
func (l *List) readTaskMaster(files fs.FS, d *document, root gjson.Result) {
	tags := map[string][]gjson.Result{}
	var names []string
	root.ForEach(func(key, value gjson.Result) bool {
		tasks := value.Get("tasks")
		if key.Str == "tasks" && value.IsArray() { // the form from before there were tags
			key.Str = "master"
			tasks = value
		}
		if tasks.IsArray() && tasks.Get("0.title").Exists() && len(tasks.Get("#.status").Array()) > 0 {
			tags[key.Str] = elements(tasks)
			names = append(names, key.Str)
		}
		return true
	})
	statePath := path.Join(path.Dir(d.path), "../state.json")
	state, _ := textfile.ReadUpTo(files, statePath, 1<<20) // it is often not committed
	preferred := append([]string{gjson.GetBytes(state, "currentTag").String(), "master"}, names...)
	at := slices.IndexFunc(preferred, func(name string) bool { return tags[name] != nil })
	if at < 0 {
		return
	}
	l.Format = "Task Master"
	l.scope = preferred[at]
	l.beside = []string{"../docs/prd.*"}
	l.addTaskMasterTasks(d, tags[l.scope], Task{})
	for _, name := range names {
		isPending := func(task gjson.Result) bool { return task.Get("status").Str == "pending" }
		if name != l.scope && slices.ContainsFunc(tags[name], isPending) {
			l.warn(d.path, d.lineAt(tags[name][0].Index), "the tasks of the tag "+strconv.Quote(name)+
				" are not queued; to work on them, make it the currentTag in "+statePath)
		}
	}
}

// addTaskMasterTasks adds the subtasks of a parent, or the tasks if that is empty.
func (l *List) addTaskMasterTasks(d *document, objects []gjson.Result, parent Task) {
	siblings := map[string]bool{}
	for _, object := range objects {
		siblings[object.Get("id").String()] = true
	}
	fullID := func(id string) string {
		if parent.ID == "" || !siblings[id] || strings.HasPrefix(id, parent.ID+".") {
			return id
		}
		return parent.ID + "." + id
	}
	for _, object := range objects {
		task := jsonTask(d, object, "status", "dependencies", "subtasks", "parentTaskId", "parentId", "updatedAt")
		if !l.isTask(d, object, task) {
			continue
		}
		status := object.Get("status")
		if status.Type == gjson.JSON {
			l.refuse(d.path, task.Line, "invalid_task", `the status must be a text, like "pending"`)
		}
		task.ID = fullID(task.ID)
		task.parent = parent.ID
		task.setStatus(status.String())
		task.Done = task.Done || parent.Done
		task.Priority = parent.Priority
		if priority := object.Get("priority").String(); priority != "" {
			task.Priority = priorityNamed(priority)
		}
		for _, need := range object.Get("dependencies").Array() {
			task.Needs = append(task.Needs, fullID(need.String()))
		}
		task.mark = setField(d, object, "status", `"done"`)
		l.Tasks = append(l.Tasks, task)
		l.addTaskMasterTasks(d, elements(object.Get("subtasks")), task)
	}
}
