package tasks

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// usualBeadsPriority is the middle of beads' scale, which runs from 0 to 4.
const usualBeadsPriority = 2

// readBeads reads an export of beads' database, oldest issue first. An export is never written, so there is no mark.
func (l *List) readBeads(d *document) {
	l.idsLast = true
	created := map[string]time.Time{}
	for i, line := range strings.Split(d.text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !l.isValid(d, line, d.starts[i]) {
			return
		}
		issue := gjson.Parse(line)
		if !issue.Get("id").Exists() || !issue.Get("title").Exists() {
			continue // an export also holds records of other kinds
		}
		task := beadsTask(d, issue)
		task.Line = i + 1
		created[task.ID] = issue.Get("created_at").Time()
		l.Format = "beads"
		l.Tasks = append(l.Tasks, task)
	}
	slices.SortStableFunc(l.Tasks, func(a, b Task) int { return created[a.ID].Compare(created[b.ID]) })
}

func beadsTask(d *document, issue gjson.Result) Task {
	task := jsonTask(d, issue, "status", "issue_type", "dependencies", "content_hash", "source_repo",
		"created_at", "created_by", "updated_at", "closed_at", "owner", "assignee")
	task.setStatus(issue.Get("status").String())
	task.group = issue.Get("issue_type").Str == "epic"
	priority := issue.Get("priority").String()
	task.Priority = priorityNamed(priority)
	if number, err := strconv.Atoi(priority); err == nil {
		task.Priority = number - usualBeadsPriority
	}
	for _, dependency := range issue.Get("dependencies").Array() {
		other := dependency.Get("depends_on_id").String()
		switch dependency.Get("type").Str {
		case "blocks":
			task.Needs = append(task.Needs, other)
		case "parent-child":
			task.parent = other
		}
	}
	return task
}
