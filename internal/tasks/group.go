package tasks

import "slices"

// family is the tasks of a format that has ids for parents and dependencies.
type family struct {
	byID     map[string]Task
	children map[string][]string
}

// dissolveGroups takes parents and epics out of the list. Their children inherit what they say and what they
// wait for, and whatever waits for a parent waits for its children.
func (l *List) dissolveGroups() {
	f := family{byID: map[string]Task{}, children: map[string][]string{}}
	for _, id := range l.finished {
		f.byID[id] = Task{Done: true}
	}
	for _, task := range l.Tasks {
		f.byID[task.ID] = task
		if task.parent != "" && task.parent != task.ID {
			f.children[task.parent] = append(f.children[task.parent], task.ID)
		}
	}
	l.leaves = map[string][]string{}
	for id := range f.byID {
		l.leaves[safeID(id)] = f.openLeaves([]string{id}, map[string]bool{})
	}
	var leaves []Task
	for _, task := range l.Tasks {
		if task.group || len(f.children[task.ID]) > 0 {
			continue
		}
		// A child that names its parent, or inherits a need of itself, waits for nothing by that.
		ignored := map[string]bool{task.ID: task.parent != ""}
		for _, ancestor := range f.ancestors(task) {
			ignored[ancestor.ID] = true
			task.Within = append(task.Within, safeID(ancestor.ID))
			task.Context = paragraphs("It is part of this larger task:", ancestor.Text, task.Context)
			task.Needs = slices.Concat(task.Needs, ancestor.Needs)
			task.begun = task.begun || ancestor.begun
			if task.Held == "" && ancestor.Held != "" {
				task.Held = "is part of " + ancestor.ID + ", which " + ancestor.Held
			}
		}
		task.Needs = f.openLeaves(task.Needs, ignored)
		leaves = append(leaves, task)
	}
	l.Tasks = leaves
}

// ancestors gives a task's parent, and that one's, as far as they exist and form no circle.
func (f family) ancestors(task Task) []Task {
	var found []Task
	seen := map[string]bool{"": true, task.ID: true}
	for !seen[task.parent] {
		seen[task.parent] = true
		parent, known := f.byID[task.parent]
		if !known {
			break
		}
		found = append(found, parent)
		task = parent
	}
	return found
}

// openLeaves gives the tasks that have to be done for ids to be. An unknown id stays, so that the queue names it.
func (f family) openLeaves(ids []string, seen map[string]bool) []string {
	var leaves []string
	for _, id := range ids {
		task := f.byID[id]
		if id == "" || seen[id] || task.Done {
			continue
		}
		seen[id] = true
		if task.group || len(f.children[id]) > 0 {
			leaves = append(leaves, f.openLeaves(f.children[id], seen)...)
		} else {
			leaves = append(leaves, id)
		}
	}
	return leaves
}
