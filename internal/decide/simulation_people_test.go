package decide_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// task is an item as the person who wrote it knows it.
type task struct {
	title      string
	withdrawn  bool // ticked or removed
	ticked     bool
	followedUp bool
	retried    bool // which asks for a follow-up to work under review
}

func (s *simulation) taskOf(title string) *task {
	return s.tasks[slices.IndexFunc(s.tasks, func(t *task) bool { return t.title == title })]
}

// meddle has a person edit the spine or give a command.
func (s *simulation) meddle() {
	pick(s, []func(){
		s.addTask, s.tickTask, s.removeTask, s.moveTask, s.moveTask, s.dropMarks, s.steer, s.steer, s.steer,
		func() { s.setCaps(budget.MicroUSD(s.IntN(6))*budget.Dollar, 1+s.IntN(8)) },
		func() { s.command(steer.Command{Verb: pick(s, []steer.Verb{steer.Pause, steer.Resume})}) },
	})()
}

func (s *simulation) setCaps(daily budget.MicroUSD, runs int) {
	s.dailyCap = daily
	s.runsCap = runs
	s.note("a person sets the day's caps to %s and %d runs", daily, runs)
	s.write(spine.Files{budgetPath: fmt.Appendf(nil, "daily: {max_cost_usd: %d, max_runs: %d}\nper_run: {max_cost_usd: %d, max_duration_seconds: %.0f}\n",
		daily/budget.Dollar, runs, runCap/budget.Dollar, runTime.Seconds())})
}

// editState has a person change the state file's lines, given where a task is. Their order is then remembered.
func (s *simulation) editState(verb string, t *task, edit func(lines []string, at int) []string) {
	lines := strings.Split(string(s.files[statePath].Data), "\n")
	at := slices.IndexFunc(lines, func(line string) bool {
		return !notPeoples(line) && strings.HasPrefix(line, "- [") && strings.Contains(line, t.title)
	})
	if at < 0 && verb != "adds" {
		return
	}
	s.note("a person %s %s", verb, t.title)
	lines = edit(lines, at)
	s.write(spine.Files{statePath: []byte(strings.Join(lines, "\n"))})
	s.lines = slices.DeleteFunc(lines, notPeoples)
}

func queueTop(lines []string) int { return slices.Index(lines, "## Queue") + 2 }

func (s *simulation) addTask() {
	n := len(s.tasks) + 1
	t := &task{title: fmt.Sprintf("Chore %c", 'A'+n-1)}
	s.tasks = append(s.tasks, t)
	line := "- [ ] " + t.title
	if s.chance(70) {
		line = fmt.Sprintf("- [ ] **T%d** — %s", n, t.title)
	}
	s.editState("adds", t, func(lines []string, _ int) []string {
		return append(slices.Insert(lines, queueTop(lines), line), "<!-- "+t.title+" was asked for by Ada -->", "")
	})
}

func (s *simulation) tickTask() {
	t := pick(s, s.tasks)
	s.editState("ticks", t, func(lines []string, at int) []string {
		t.withdrawn, t.ticked, lines[at] = true, true, strings.Replace(lines[at], "[ ]", "[x]", 1)
		return lines
	})
}

func (s *simulation) removeTask() {
	t := pick(s, s.tasks)
	s.editState("removes", t, func(lines []string, at int) []string {
		t.withdrawn = true
		return slices.Delete(lines, at, at+1)
	})
}

func (s *simulation) moveTask() {
	s.editState("moves up", pick(s, s.tasks), func(lines []string, at int) []string {
		line := lines[at]
		return slices.Insert(slices.Delete(lines, at, at+1), queueTop(lines), line)
	})
}

// dropMarks is a revert or a force-push of the base as the rules see it: a line loses the id that the loop gave it.
func (s *simulation) dropMarks() {
	s.editState("restores the line of", pick(s, s.tasks), func(lines []string, at int) []string {
		lines[at], _, _ = strings.Cut(lines[at], " <!-- id:")
		return lines
	})
}

func (s *simulation) steer() {
	if entries := queue.List(s.currentTurn()); len(entries) > 0 {
		s.commandFor(pick(s, entries), pick(s, []steer.Verb{steer.Approve, steer.Retry, steer.Retry, steer.Skip}))
	}
}

// commandFor notes the commands that turn work down: a retry in place of an approval, and a skip before its review.
func (s *simulation) commandFor(entry queue.Entry, verb steer.Verb) {
	record := *entry.Record
	if entry.ID == "" || !s.command(steer.Command{Verb: verb, Item: entry.ID}) {
		return
	}
	t := s.taskOf(entry.Title)
	t.retried = t.retried || verb == steer.Retry
	if target := record.Target; verb == steer.Skip && target.Live() && !target.WithoutPull && target.PullRequest == 0 {
		s.reject(target.Commit)
	} else if kept := record.Checkpoint; verb == steer.Retry && entry.Status == spine.Paused && kept != nil {
		s.reject(kept.Commit)
	}
}

func (s *simulation) command(c steer.Command) bool {
	var err error
	c.By = "ada"
	c.At = s.now
	changes := s.apply("ada", s.now, turn.Facts{Branches: maps.Clone(s.branches)}, func(tn turn.Turn) { _, err = steer.Apply(tn, c) })
	s.note("a person says %s %s; refused: %v", c.Verb, c.Item, err)
	if err != nil {
		return false
	}
	s.paused = c.Verb == steer.Pause || s.paused && c.Verb != steer.Resume
	s.land(changes, nil)
	s.check()
	return true
}

// review has a person do something to a work branch or its pull request.
func (s *simulation) review() {
	if len(s.branchNames()) == 0 {
		return
	}
	branch := pick(s, s.branchNames())
	switch roll, pull := s.IntN(100), s.openPull(branch); {
	case roll < 15:
		s.setBranch(branch, s.commit(commit{parent: s.branches[branch]}))
		s.note("a person commits %s to %s", s.branches[branch], branch)
	case roll < 22:
		s.deleteBranch(branch)
	case roll < 40 && pull != nil:
		s.note("a person closes #%d", pull.Number)
		pull.Open = false
		s.reject(pull.Head)
	case roll < 70 && pull == nil && s.closedPull(branch) != nil:
		closed := s.closedPull(branch)
		s.note("a person reopens #%d", closed.Number)
		closed.Open = true
	case pull != nil || !s.gitHub && s.underReview(branch):
		s.merge(branch)
	}
}

func (s *simulation) reject(tip string) {
	for _, c := range s.history(tip) {
		// A follow-up can be turned down although the commit that it follows was merged.
		if c.work != nil && (!c.work.merged || !c.merged && c.work.task.followedUp) {
			c.work.rejected = true
		}
	}
}

func (s *simulation) deleteBranch(branch string) {
	s.note("a person deletes %s", branch)
	s.reject(s.branches[branch])
	s.setBranch(branch, "")
}

func (s *simulation) merge(branch string) {
	s.note("a person merges %s at %s", branch, s.branches[branch])
	for _, c := range s.history(s.branches[branch]) {
		c.merged = true
		if c.work != nil {
			c.work.merged = true
		}
	}
	if pull := s.openPull(branch); pull != nil {
		pull.Open = false
		pull.Merged = true
	}
	s.version++
	if s.chance(50) {
		s.deleteBranch(branch)
	}
}

// answer does what the loop is waiting for, and no more.
func (s *simulation) answer() {
	if s.read().Ledger.Pause != nil {
		s.command(steer.Command{Verb: steer.Resume})
	}
	for _, entry := range queue.List(s.currentTurn()) {
		switch target := entry.Record.Target; {
		case entry.Status == spine.Paused:
			s.commandFor(entry, steer.Approve)
		case entry.Status == spine.Blocked:
			if strings.Contains(entry.Why, "merge or delete it") {
				s.deleteBranch(config.BranchPattern("").Name(entry.Key()))
			}
			s.commandFor(entry, steer.Retry)
		case target.Live() && target.WithoutPull && s.branches[target.Branch] != "":
			s.merge(target.Branch)
		}
	}
	for _, pull := range s.pulls {
		if pull.Open {
			s.merge(pull.branch)
		}
	}
}
