package spine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

// Reopen lets a task that TASKS.json calls blocked or abandoned be tried again.
func (c *Contract) Reopen(id string) { c.reopened = id }

func (s *Spine) taskRecord(id string) *Record {
	records := s.Ledger.Items
	if i, found := s.Contract.recordIndex.find(id, len(records), func(i int) string { return records[i].ID }); found {
		return &records[i]
	}
	return nil
}

// TaskStatus gives a task's status in the contract's words. What a person has closed stays closed.
func (s *Spine) TaskStatus(task Task) string {
	record := s.taskRecord(task.ID)
	isOpen := task.Status == "pending" || task.Status == "active"
	claimed := slices.ContainsFunc(s.Ledger.Claims, func(c Claim) bool { return c.Item.ID == task.ID })
	switch {
	case record != nil && record.Status == Done:
		return "done"
	case record == nil || !isOpen && task.ID != s.Contract.reopened:
		return task.Status
	case record.Status == Blocked:
		return "blocked"
	case record.Status == Skipped && record.SkipUntil.IsZero():
		return "abandoned"
	case record.Status == Covered || record.Status == Paused || claimed:
		return "active"
	case record.Approval != nil && record.Approval.Decision == "approved" && record.Attempts == 0:
		return "active"
	}
	return "pending"
}

// jsonFile is JSON that is edited in place, so that unknown keys, their order and the spacing survive.
type jsonFile struct{ text string }

func (f *jsonFile) set(at string, value any) {
	raw, _ := json.Marshal(value)
	switch old := gjson.Get(f.text, at); {
	case old.Raw == string(raw) || !old.Exists() && value == nil:
	case old.Exists():
		f.text = f.text[:old.Index] + string(raw) + f.text[old.Index+len(old.Raw):]
	default:
		f.add(at, string(raw))
	}
}

// add puts a key at the end of its object, laid out like the first one there.
func (f *jsonFile) add(at, raw string) {
	const space = " \t\r\n"
	parent := gjson.Parse(f.text)
	key := at
	if dot := strings.LastIndex(at, "."); dot >= 0 {
		parent = parent.Get(at[:dot])
		key = at[dot+1:]
	}
	if !parent.IsObject() || !strings.Contains(parent.Raw, "}") {
		return
	}
	members := strings.TrimRight(parent.Raw[1:strings.LastIndex(parent.Raw, "}")], space)
	lead := ""
	if members != "" {
		lead = "," + cmp.Or(members[:len(members)-len(strings.TrimLeft(members, space))], " ")
	}
	end := parent.Index + 1 + len(members)
	f.text = f.text[:end] + lead + strconv.Quote(key) + ": " + raw + f.text[end:]
}

// updateContract writes what the ledger knows into the contract's files.
func (s *Spine) updateContract(files Files) {
	c := s.Contract
	if tasks := s.updatedTasks(); c.tasks.problems == nil {
		c.tasksHere.change(files, tasks)
	}
	for _, task := range c.Tasks {
		if record := s.taskRecord(task.ID); record != nil {
			s.writeApproval(files, *record)
		}
	}
	c.state.change(files, []byte(s.machineState()))
	if c.addedLog != "" {
		c.log.change(files, c.log.encoding.codec().Append(c.log.raw, c.addedLog))
	}
	if c.ending != nil {
		files[c.terminal.path] = indented(c.ending)
	}
}

// updatedTasks gives TASKS.json with what the ledger knows. Each task is edited apart, so the file is copied once.
func (s *Spine) updatedTasks() []byte {
	c := s.Contract
	attempts := map[string]int64{}
	for _, task := range gjson.Get(c.tasksHere.text, "tasks").Array() {
		attempts[task.Get("id").Str] = task.Get("attempts").Int()
	}
	raw := string(c.tasks.raw)
	var updated []byte
	copied := 0
	gjson.Get(raw, "tasks").ForEach(func(_, stored gjson.Result) bool {
		task := c.Task(stored.Get("id").Str)
		record := s.taskRecord(task.ID)
		if record == nil {
			return true
		}
		entry := &jsonFile{stored.Raw}
		entry.set("status", s.TaskStatus(task))
		// The file counts on from other tools' attempts, and through a retry, which the ledger does not.
		before := max(stored.Get("attempts").Int(), attempts[task.ID])
		entry.set("attempts", before+int64(max(0, record.Attempts-c.attempts[task.ID])))
		if record.Status == Done {
			entry.set("evidence", bundlePath(task.ID, record.Target.Iteration))
		}
		updated = append(updated, raw[copied:stored.Index]...)
		updated = append(updated, entry.text...)
		copied = stored.Index + len(stored.Raw)
		return true
	})
	return append(updated, raw[copied:]...)
}

func indented(record any) []byte {
	text, _ := json.MarshalIndent(record, "", "  ")
	return append(text, '\n')
}

func approvalID(record Record) string {
	return Slug(record.ID) + "-" + record.Approval.Gate + "-" + record.Approval.Asked.Format("20060102T150405")
}

func (s *Spine) writeApproval(files Files, record Record) {
	if record.Approval == nil {
		return
	}
	name := path.Join(approvalsDir, approvalID(record)+".json")
	file := &jsonFile{"{}"}
	for _, field := range [][2]string{
		{"id", approvalID(record)},
		{"task", record.ID},
		{"gate", record.Approval.Gate},
		{"covers", record.Approval.Covers},
		{"decision", cmp.Or(record.Approval.Decision, "pending")},
		{"by", record.Approval.By},
		{"reason", record.Approval.Reason},
	} {
		file.set(field[0], field[1])
	}
	newTree(s.state, s.Paths.Encoding).open(name, policyLimit).change(files, indented(json.RawMessage(file.text)))
}

func (s *Spine) machineState() string {
	c := s.Contract
	file := &jsonFile{string(s.Contract.state.raw)}
	var task, approval, terminal any // null unless set
	state := "queue-tasks"
	for _, record := range s.Ledger.Items {
		if record.Status == Paused && record.Approval != nil && s.TaskStatus(c.Task(record.ID)) == "active" {
			state = "approval-wait"
			task = record.ID
			approval = approvalID(record)
		}
	}
	for _, claim := range s.Ledger.Claims {
		state = "execute-task"
		task = claim.Item.ID
	}
	if c.Ended != "" {
		state = "terminal"
		task = nil
		approval = nil
		terminal = c.Ended
	}
	if gjson.Get(file.text, "iteration_id").Type == gjson.String {
		file.set("iteration_id", strconv.Itoa(s.Ledger.Iteration))
	} else {
		file.set("iteration_id", s.Ledger.Iteration)
	}
	file.set("state", state)
	file.set("active_task", task)
	file.set("pending_approval", approval)
	if c.endUnwritten() {
		file.set("terminal_state", terminal)
	}
	if c.replans > 0 {
		file.set("plan_version", gjson.Get(file.text, "plan_version").Int()+int64(c.replans))
	}
	file.setRemaining(s.Left())
	return file.text
}

// The word would be taken for the start of an iteration's result.
var outcomeWord = lazy.Regexp(`(?i)outcome`)

// logIterations gives RUNLOG.md a block for each verification of a beat. The last also says how the beat ended.
func (s *Spine) logIterations(e Entry) {
	c := s.Contract
	last := max(s.Ledger.Iteration, c.lastBlock+1)
	block := func(number int, token, note string) {
		text := "Task " + plaintext.OneLine(e.Item) + ". " + Plain(note)
		text = strings.TrimSpace(outcomeWord().ReplaceAllString(text, "result"))
		const format = "\n## Iteration %d - %s\n\n%s\n\n### Outcome\n\n%s\n"
		c.addedLog += fmt.Sprintf(format, number, timestamp(e.At), text, token)
	}
	for number := c.lastBlock + 1; number < last && e.Trace != ""; number++ {
		block(number, "repair_triggered", "The work was not accepted, and went to repair.")
	}
	token := map[Outcome]string{
		Proposed: "task_passed",
		Reported: "task_passed",
		Failed:   "task_failed",
		Unsafe:   "failed",
		Waiting:  "blocked",
	}[e.Outcome]
	block(last, cmp.Or(token, "aborted"), cmp.Or(e.Reason, "Verified on "+e.Branch+"."))
	s.Ledger.Iteration = last
	c.lastBlock = last
	record := s.taskRecord(e.Item)
	triesAgain := record != nil && record.Status == Open && record.Attempts > 0
	if e.Outcome == Failed && triesAgain {
		c.replans++ // its next attempt plans afresh
	}
}
