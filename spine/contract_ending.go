package spine

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// ending is the terminal record.
type ending struct {
	Schema          string          `json:"schema"`
	State           string          `json:"state"`
	Iteration       int             `json:"iteration_id"`
	Criteria        map[string]bool `json:"criteria_met"`
	Evidence        []string        `json:"evidence"`
	FalseCompletion bool            `json:"false_completion"`
	Reason          string          `json:"reason"`
}

var (
	criteriaSection = lazy.Regexp(`(?ims)^#{1,6}\s+success criteria[: \t]*$(.*?)(?:^#|\z)`)
	numberedItem    = lazy.Regexp(`(?m)^(\d+)[.)]\s+(.*)`)
)

// readCriteria finds the numbered criteria that no task serves. It can tell only if the tasks refer to them by number.
func (c *Contract) readCriteria(spec *source) (problems Problems) {
	var numbers []string
	listed := map[string]bool{}
	for _, item := range numberedItem().FindAllStringSubmatch(criteriaSection().FindString(spec.text), -1) {
		if !unfilled(item[2]) {
			numbers = append(numbers, item[1])
			listed[item[1]] = true
		}
	}
	served := map[string]bool{}
	for _, task := range c.Tasks {
		if !listed[task.Criterion] {
			return nil
		}
		served[task.Criterion] = true
	}
	for _, number := range numbers {
		if c.Ended == "" && !served[number] {
			c.unserved = append(c.unserved, number)
			message := fmt.Sprintf("no task serves criterion %s of %s, so the contract cannot succeed; "+
				"add one with that criterion_ref", number, spec.path)
			problems = append(problems, warningAt(c.tasks.path, 1, "unserved_criterion", message))
		}
	}
	return problems
}

// Criteria says of each criterion whether it is proved: some task for it is done, with
// evidence, and none is left to do.
func (s *Spine) Criteria() map[string]bool {
	met := map[string]bool{}
	open := map[string]bool{}
	for _, name := range s.Contract.unserved {
		met[name] = false
	}
	for i, task := range s.Contract.Tasks {
		name := cmp.Or(task.Criterion, task.ID)
		evidence, _ := s.proof(i)
		open[name] = open[name] || evidence == nil && s.TaskStatus(task) != "abandoned"
		met[name] = !open[name] && (met[name] || evidence != nil)
	}
	return met
}

// proof gives the evidence that a task is done, and the iteration in which it passed. Of a task that
// someone else finished, prose is taken on trust, but a file must exist and a bundle must be green.
func (s *Spine) proof(index int) (evidence []string, iteration int) {
	c := s.Contract
	task := c.Tasks[index]
	if record := s.taskRecord(task.ID); record != nil && record.Status == Done {
		return []string{bundlePath(task.ID, record.Target.Iteration)}, record.Target.Iteration
	} else if task.Status != "done" {
		return nil, 0
	}
	for _, entry := range c.evidenceOf(index) {
		name := FileNamed(entry.String())
		holds := true
		if name != "" {
			_, err := fs.Stat(c.base, name)
			holds = err == nil
			if !holds {
				name = path.Join(bundlesDir, path.Base(name))
			}
		}
		if isBundle, _ := path.Match("verify-*.json", path.Base(name)); isBundle {
			raw, _ := textfile.ReadUpTo(c.base, name, stateLimit<<20)
			bundle := gjson.ParseBytes(raw)
			holds = strings.EqualFold(bundle.Get("outcome").Str, "PASS") || bundle.Get("passed").Type == gjson.True
			if holds {
				iteration = max(iteration, int(cmp.Or(bundle.Get("iteration_id").Int(), bundle.Get("iteration").Int())))
			}
		}
		if holds {
			evidence = append(evidence, entry.String())
		}
	}
	return evidence, iteration
}

// evidenceOf gives what TASKS.json cites for a task.
func (c *Contract) evidenceOf(index int) []gjson.Result {
	if c.evidence == nil {
		for _, task := range gjson.Get(c.tasks.text, "tasks").Array() {
			c.evidence = append(c.evidence, task.Get("evidence"))
		}
	}
	if index >= len(c.evidence) {
		return nil
	}
	return c.evidence[index].Array()
}

// FileNamed gives the path in a contract's reference such as docs/a.md#top, or "" for prose,
// an address or a plain word.
func FileNamed(reference string) string {
	isProse := strings.ContainsAny(reference, " \t\n") && !strings.HasPrefix(path.Clean(reference), "../")
	if isProse || strings.Contains(reference, "://") {
		return ""
	}
	if name := reference[:strings.IndexAny(reference+"#", "#:")]; strings.ContainsAny(name, "/.") {
		return path.Clean(name)
	}
	return ""
}

// End terminates the contract. It does so once: later calls change nothing.
func (s *Spine) End(state, reason string, falseCompletion bool) {
	c := s.Contract
	if c.Ended != "" {
		return
	}
	c.Ended = state
	c.ending = &ending{
		Schema:          "loop-engineer/terminal@1",
		State:           state,
		Iteration:       s.Ledger.Iteration,
		Criteria:        s.Criteria(),
		Evidence:        []string{},
		FalseCompletion: falseCompletion,
		Reason:          reason,
	}
	lastPassed := 0
	for i := range c.Tasks {
		evidence, iteration := s.proof(i)
		c.ending.Evidence = append(c.ending.Evidence, evidence...)
		lastPassed = max(lastPassed, iteration)
	}
	if state == "Succeeded" {
		c.ending.Iteration = cmp.Or(lastPassed, c.ending.Iteration)
	}
}

// endUnwritten reports whether the state file has yet to name the ending, as it also has
// after another tool was cut off.
func (c *Contract) endUnwritten() bool {
	return c.Ended != "" && c.Ended != "unknown" && gjson.Get(c.state.text, "terminal_state").Type == gjson.Null
}
