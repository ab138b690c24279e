package tasks

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// readJSON finds the format by the shape of the values.
func (l *List) readJSON(files fs.FS, d *document) {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(d.text), "\n")
	if path.Ext(d.path) == ".jsonl" || gjson.Get(firstLine, "issue_type").Exists() {
		l.readBeads(d)
		return
	}
	if !l.isValid(d, d.text, 0) {
		return
	}
	root := gjson.Parse(d.text)
	if stories := storiesOf(root); stories != nil {
		l.readStories(d, root, stories)
		return
	}
	l.readTaskMaster(files, d, root)
}

// isValid reports whether the text at an offset of a file is JSON, and notes where it is not.
func (l *List) isValid(d *document, text string, offset int) bool {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if err == nil {
		return true
	}
	if syntax, found := errors.AsType[*json.SyntaxError](err); found {
		offset += max(0, int(syntax.Offset)-1)
	}
	l.refuse(d.path, d.lineAt(offset), "invalid_json",
		"not valid JSON: "+err.Error()+"; check the commas, quotes and brackets around this line")
	return false
}

// elements gives the values of an array, each with its offset in the file. A single value counts as an array of one.
func elements(array gjson.Result) []gjson.Result {
	if !array.IsArray() {
		return array.Array()
	}
	var values []gjson.Result
	array.ForEach(func(_, value gjson.Result) bool {
		values = append(values, value)
		return true
	})
	return values
}

// jsonTask starts a task from an object. Its text is the title and every field but those that only keep its books.
func jsonTask(d *document, object gjson.Result, bookkeeping ...string) Task {
	task := Task{ID: object.Get("id").String(), File: d.path, Line: d.lineAt(object.Index)}
	for _, key := range []string{"title", "name", "description", "id"} {
		if task.Title == "" {
			task.Title = oneLine(object.Get(key).String())
		}
	}
	texts := []string{task.Title}
	object.ForEach(func(key, value gjson.Result) bool {
		isBookkeeping := slices.Contains(bookkeeping, key.Str) || key.Str == "id" || key.Str == "priority"
		if text := textOf(value); text != "" && text != task.Title && !isBookkeeping {
			texts = append(texts, key.Str+":\n"+text)
		}
		return true
	})
	task.Text = paragraphs(texts...)
	return task
}

// textOf shows a value to an agent, an array as a list.
func textOf(value gjson.Result) string {
	if !value.IsArray() {
		return strings.TrimSpace(value.String())
	}
	var lines []string
	for _, element := range value.Array() {
		lines = append(lines, "- "+element.String())
	}
	return strings.Join(lines, "\n")
}

// setField gives the mark that sets a field of an object, which has others, to a JSON value.
func setField(d *document, object gjson.Result, key, value string) []splice {
	if field := object.Get(key); field.Exists() {
		return d.replace(field.Index, len(field.Raw), value)
	}
	return d.replace(object.Index+1, 0, `"`+key+`": `+value+",")
}

// isTask reports whether a value could be a task, and refuses the list if not.
func (l *List) isTask(d *document, object gjson.Result, task Task) bool {
	if !object.IsObject() || task.Title == "" {
		l.refuse(d.path, task.Line, "invalid_task", "this task has no title; make it an object with an id and a title")
		return false
	}
	return true
}
