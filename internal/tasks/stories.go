package tasks

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// storiesOf gives the stories of Ralph's prd.json, which are known by their field passes, or nil.
func storiesOf(root gjson.Result) []gjson.Result {
	arrays := []gjson.Result{root}
	for _, key := range []string{"userStories", "user_stories", "stories", "features", "tasks"} {
		arrays = append(arrays, root.Get(key))
	}
	for _, array := range arrays {
		hasPasses := func(story gjson.Result) bool { return story.Get("passes").Exists() }
		if stories := elements(array); array.IsArray() && slices.ContainsFunc(stories, hasPasses) {
			return stories
		}
	}
	return nil
}

// readStories reads Ralph's prd.json. The lowest priority goes next, and all stories share one branch.
func (l *List) readStories(d *document, root gjson.Result, stories []gjson.Result) {
	l.Format = "Ralph stories"
	l.InOrder = true
	l.scope = root.Get("branchName").String()
	l.beside = []string{"prd.md", "PRD.md", "progress.txt"}
	slices.SortStableFunc(stories, func(a, b gjson.Result) int { return cmp.Compare(storyRank(a), storyRank(b)) })
	about := root.Get("description").String()
	for _, story := range stories {
		task := jsonTask(d, story, "passes", "dependsOn", "dependencies")
		if !l.isTask(d, story, task) {
			continue
		}
		passes := story.Get("passes")
		if !passes.IsBool() && passes.Type != gjson.Null {
			l.refuse(d.path, d.lineAt(passes.Index), "invalid_task", "passes must be true or false, without quotes")
		}
		task.Done = passes.Bool()
		task.Context = about
		task.mark = setField(d, story, "passes", "true")
		for _, need := range slices.Concat(story.Get("dependsOn").Array(), story.Get("dependencies").Array()) {
			task.Needs = append(task.Needs, need.String())
			l.InOrder = false // the file has its own word on what builds on what
		}
		l.Tasks = append(l.Tasks, task)
	}
}

// storyRank puts a story last if it has no priority that can be read.
func storyRank(story gjson.Result) float64 {
	priority := story.Get("priority").String()
	if number, err := strconv.ParseFloat(priority, 64); err == nil {
		return number
	}
	if named := priorityNamed(priority); named != usual || strings.EqualFold(priority, "medium") {
		return float64(named)
	}
	return math.Inf(1)
}
