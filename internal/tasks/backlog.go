package tasks

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

const backlogFormat = "Backlog.md"

var (
	// backlogName matches "task-18.6 - Title.md". The prefix can be configured.
	backlogName = lazy.Regexp(`(?i)^([a-z]+-\d+(?:\.\d+)*)(?:[ -].*)?\.md$`)
	frontMatter = lazy.Regexp(`(?s)^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)`)
	frontField  = lazy.Regexp(`(?m)^(\w+):[ \t]*(.*(?:\n[ \t-].*)*)`)
	statusWords = lazy.Regexp(`^['"]?([^'"#\n]*[^'"#\s])`)
	digits      = lazy.Regexp(`\d+`)
)

// backlogFiles gives the task files of a folder, in the order of their numbers.
func backlogFiles(files fs.FS, dir string) []string {
	entries, _ := fs.ReadDir(files, dir) // a folder that cannot be read has none
	var names []string
	numbers := map[string][]int{}
	for _, entry := range entries {
		found := backlogName().FindStringSubmatch(entry.Name())
		if found == nil || entry.IsDir() {
			continue
		}
		name := path.Join(dir, entry.Name())
		names = append(names, name)
		for _, part := range digits().FindAllString(found[1], -1) {
			number, _ := strconv.Atoi(part)
			numbers[name] = append(numbers[name], number)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return slices.Compare(numbers[a], numbers[b]) })
	return names
}

func isBacklog(files fs.FS, dir string) bool { return len(backlogFiles(files, dir)) > 0 }

// prefetcher is a remote's files, which can be brought in one round trip.
type prefetcher interface {
	Prefetch(dirs []string, wanted func(path string) bool, globs ...string) error
}

// readBacklog reads Backlog.md's folder, which has a file for each task.
func (l *List) readBacklog(files fs.FS, encoding spine.Encoding) {
	l.idsLast = true
	if remote, isRemote := files.(prefetcher); isRemote {
		isTask := func(name string) bool { return backlogName().MatchString(path.Base(name)) }
		_ = remote.Prefetch([]string{l.Path}, isTask) // each file is asked for again when it is read
	}
	size := 0
	for _, name := range backlogFiles(files, l.Path) {
		d := l.open(files, name, encoding)
		if d == nil {
			continue
		}
		size += len(d.raw)
		if size > sizeLimit<<20 {
			l.refuseSize(l.Path)
			return
		}
		if task, isTask := backlogTask(d); isTask {
			l.Format = backlogFormat
			l.Tasks = append(l.Tasks, task)
		} else {
			l.warn(name, 1, "this file is not queued; give it front matter with a title and a status")
		}
	}
	if l.Format == "" && l.Problems.Err() == nil {
		l.refuse(l.Path, 0, "unknown_format", "nothing here could be a task; "+knownFormats)
	}
	for _, dir := range []string{"../completed", "../archive/tasks"} {
		for _, name := range backlogFiles(files, path.Join(l.Path, dir)) {
			l.finished = append(l.finished, backlogID(backlogName().FindStringSubmatch(path.Base(name))[1]))
		}
	}
}

// backlogTask reads each field of the front matter by itself, since people write lines there that are not YAML.
func backlogTask(d *document) (Task, bool) {
	front := frontMatter().FindStringSubmatchIndex(d.text)
	if front == nil {
		return Task{}, false
	}
	task := Task{File: d.path, Line: 1, place: path.Base(d.path)}
	fields := map[string]string{}
	matter := d.text[front[2]:front[3]]
	for _, at := range frontField().FindAllStringSubmatchIndex(matter, -1) {
		key := matter[at[2]:at[3]]
		fields[key] = matter[at[4]:at[5]]
		if words := statusWords().FindStringSubmatchIndex(fields[key]); key == "status" && words != nil {
			task.mark = d.replace(front[2]+at[4]+words[2], words[3]-words[2], "Done")
		}
	}
	inName := backlogName().FindStringSubmatch(path.Base(d.path))[1]
	task.ID = backlogID(cmp.Or(scalar(fields["id"]), inName))
	task.Title = oneLine(scalar(fields["title"]))
	task.Text = paragraphs(task.Title, d.text[front[1]:])
	task.Priority = priorityNamed(scalar(fields["priority"]))
	_ = yaml.Unmarshal([]byte(fields["labels"]), &task.Labels) // what is no list has no labels
	task.setStatus(scalar(fields["status"]))
	task.parent = backlogID(cmp.Or(scalar(fields["parent_task_id"]), scalar(fields["parent"])))
	if dot := strings.LastIndex(task.ID, "."); task.parent == "" && dot > 0 {
		task.parent = task.ID[:dot]
	}
	for _, need := range backlogReference().FindAllString(fields["dependencies"], -1) {
		task.Needs = append(task.Needs, backlogID(need))
	}
	return task, task.Title != "" && task.mark != nil
}

var (
	backlogReference = lazy.Regexp(`(?i)(?:[a-z]+-)?\d+(?:\.\d+)*`)
	padding          = lazy.Regexp(`([-.])0+(\d)`)
)

// backlogID gives one spelling to the ids that Backlog.md takes for the same: 7, task-007 and TASK-7.
func backlogID(id string) string {
	if id != "" && !strings.Contains(id, "-") {
		id = "task-" + id
	}
	return padding().ReplaceAllString(strings.ToLower(id), "$1$2")
}

// scalar reads a value as YAML, or takes it as it stands.
func scalar(value string) string {
	var text string
	if err := yaml.Unmarshal([]byte(value), &text); err != nil {
		return strings.TrimSpace(value)
	}
	return text
}
