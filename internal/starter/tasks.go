package starter

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/spine"
)

// mostOffers keeps a repository with many specs from filling the screen.
const mostOffers = 5

// addSpineWithTasks is addSpine, with the list that was asked for as the queue. If none was, it offers those it finds.
func (s *initRun) addSpineWithTasks(snapshot *store.Snapshot) (spine.Files, error) {
	files, err := s.addSpine(snapshot)
	if err != nil {
		return nil, err
	}
	if s.Tasks == "" {
		s.offerTasks(snapshot)
		return files, nil
	}
	list, err := s.readTasks(snapshot)
	if err != nil {
		return nil, fault.Usage(err)
	}
	s.plan = list.Path
	line := "tasks: " + strconv.Quote(list.Path) + "\n"
	name := snapshot.Config.Path
	switch {
	case slices.Contains(snapshot.TaskPaths(), list.Path):
	case snapshot.Config.Found || files[name] == nil:
		const where = "at the top level, in place of any other tasks:"
		s.done.Add = append(s.done.Add, Addition{File: name, Where: where, Lines: line})
	default:
		files[name] = append(files[name], "\n# The queue ("+list.Format+").\n"+line...)
	}
	return files, nil
}

// readTasks takes the path from where init was run or, failing that, from the repository's root.
func (s *initRun) readTasks(snapshot *store.Snapshot) (*tasks.List, error) {
	name := s.Tasks
	if !filepath.IsAbs(name) {
		name, _ = filepath.Abs(filepath.Join(s.Dir, name)) // without a working folder, the next step fails
		if _, err := os.Stat(name); err != nil {
			name = filepath.Join(s.done.Root, s.Tasks)
		}
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	name, err := filepath.Rel(s.done.Root, name)
	if err != nil || !fs.ValidPath(filepath.ToSlash(name)) {
		return nil, fmt.Errorf("--tasks %s is outside the repository; name a file or folder in it", s.Tasks)
	}
	list := tasks.Read(snapshot.Files, filepath.ToSlash(name), snapshot.Config.Spine.Encoding)
	return list, list.Problems.Err()
}

func (s *initRun) offerTasks(snapshot *store.Snapshot) {
	if len(snapshot.TaskPaths()) > 0 {
		return
	}
	var offers []string
	for _, name := range tasks.Find(snapshot.Files) {
		list := tasks.Read(snapshot.Files, name, snapshot.Config.Spine.Encoding)
		if open := list.Open(); open > 0 {
			offers = append(offers, fmt.Sprintf("%s (%s, %d open)", name, list.Format, open))
		}
	}
	if len(offers) > mostOffers {
		offers = append(offers[:mostOffers], fmt.Sprintf("and %d more", len(offers)-mostOffers))
	}
	if len(offers) > 0 {
		s.warn("found tasks that the loop could take: %s; "+
			"to make one its queue, add tasks: PATH to %s (--tasks does that)",
			strings.Join(offers, ", "), snapshot.Config.Path)
	}
}
