package spine

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

const (
	contractState = ".loop/state.json"
	approvalsDir  = ".loop/approvals"
)

// Contract is what a loop contract asks of a beat. Its tasks and manifest are policy, so they come from the base.
type Contract struct {
	Manifest
	Tasks []Task
	Brief string // the specification and the workflow, for the prompt
	Ended string // the terminal state, once there is one
	Asked string // what another tool left waiting for approval

	tasks, tasksHere, state, log, terminal *source
	paths                                  []string // that only people and the program may change
	base                                   fs.FS
	unserved                               []string       // criteria
	attempts                               map[string]int // as the ledger had them when it was read
	spentByOthers                          budget.Spend
	addedLog                               string
	lastBlock                              int
	replans                                int
	reopened                               string
	ending                                 *ending
	taskIndex, recordIndex                 idIndex
	evidence                               []gjson.Result // of each task, once it is needed
}

// Task is one entry of TASKS.json.
type Task struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Verify    string   `json:"verify"`
	Criterion string   `json:"criterion_ref"`
	Status    string   `json:"status"`
	DependsOn []string `json:"depends_on"`
}

// Unfilled reports whether the task is still a template's placeholder.
func (t Task) Unfilled() bool { return unfilled(t.Title) }

func unfilled(text string) bool {
	text = strings.ToUpper(strings.TrimSpace(text))
	return text == "REPLACE" || strings.HasPrefix(text, "REPLACE:")
}

// Task finds a task, or gives the zero one.
func (c *Contract) Task(id string) Task {
	if i, found := c.taskIndex.find(id, len(c.Tasks), func(i int) string { return c.Tasks[i].ID }); found {
		return c.Tasks[i]
	}
	return Task{}
}

// contractFile is where a file of a contract belongs, and where else it is found if only that exists.
type contractFile struct {
	usual, other string
	megabytes    int64
}

func (f contractFile) open(in tree) *source {
	usual := in.open(f.usual, f.megabytes)
	if usual.exists {
		return usual
	}
	if other := in.open(f.other, f.megabytes); other.exists {
		return other
	}
	return usual
}

// contractFiles are the files of a contract.
type contractFiles struct{ tasks, manifest, log, terminal, spec, workflow, single, state contractFile }

func knownContractFiles() contractFiles {
	return contractFiles{
		tasks:    contractFile{"TASKS.json", ".loop/TASKS.json", stateLimit},
		manifest: contractFile{".loop/manifest.yaml", "manifest.yaml", policyLimit},
		log:      contractFile{"RUNLOG.md", ".loop/RUNLOG.md", logLimit},
		terminal: contractFile{".loop/terminal_state.json", "terminal_state.json", policyLimit},
		spec:     contractFile{"SPEC.md", ".loop/SPEC.md", policyLimit},
		workflow: contractFile{"WORKFLOW.md", ".loop/WORKFLOW.md", policyLimit},
		single:   contractFile{"loop-contract.md", ".loop/loop-contract.md", policyLimit},
		state:    contractFile{contractState, contractState, stateLimit},
	}
}

func (f contractFiles) paths() (paths []string) {
	for _, file := range []contractFile{f.tasks, f.manifest, f.log, f.terminal, f.spec, f.workflow, f.single, f.state} {
		paths = append(paths, file.usual, file.other)
	}
	return paths
}

// areIn reports whether a tree has two of the tasks, the manifest and the state.
func (f contractFiles) areIn(policy tree) bool {
	hasState := f.state.open(policy).exists
	hasManifest := policy.open(f.manifest.usual, f.manifest.megabytes).exists
	if hasState == hasManifest {
		return hasState
	}
	return f.tasks.open(policy).exists
}

func isContractFile(name string) bool { return slices.Contains(knownContractFiles().paths(), name) }

var iterationHeading = lazy.Regexp(`(?m)^##\s+Iteration\s+(\d{1,9})\b`)

// readContract gives nil if there is no contract.
func readContract(policy, state tree) (*Contract, Problems) {
	files := knownContractFiles()
	if !files.areIn(policy) {
		return nil, nil
	}
	c := &Contract{
		tasks:     files.tasks.open(policy),
		tasksHere: files.tasks.open(state),
		state:     files.state.open(state),
		log:       files.log.open(state),
		terminal:  files.terminal.open(state),
		base:      policy.files,
		paths:     files.paths(),
	}
	var briefProblems Problems
	for _, file := range []contractFile{files.spec, files.workflow, files.single} {
		part := file.open(policy)
		text, problems := part.encoding.Decode(part.path, part.raw)
		c.Brief = strings.TrimSpace(c.Brief + "\n\n" + text)
		briefProblems = append(briefProblems, problems...)
	}
	c.Ended = gjson.Get(c.state.text, "terminal_state").String()
	if c.terminal.exists {
		c.Ended = cmp.Or(gjson.Get(c.terminal.text, "state").String(), c.Ended, "unknown")
	}
	c.lastBlock = int(gjson.Get(c.state.text, "iteration_id").Int())
	for _, heading := range iterationHeading().FindAllStringSubmatch(c.log.text, -1) {
		number, _ := strconv.Atoi(heading[1])
		c.lastBlock = max(c.lastBlock, number)
	}
	var problems Problems
	manifest := files.manifest.open(policy)
	c.Manifest, problems = readManifest(manifest)
	problems = slices.Concat(problems, c.readTasks(), c.state.problems, c.log.problems, c.terminal.problems)
	problems = slices.Concat(problems, briefProblems, manifest.warnings, c.tasks.warnings, c.log.warnings)
	problems = append(problems, otherRunner(policy, state)...)
	return c, append(problems, c.readCriteria(files.spec.open(policy))...)
}

var numberedEvidence = lazy.Regexp(`^(?:verify-.*-)?(\d{1,6})\.json$`)

// takeOver goes on from where other tools have left the contract: their iterations, their
// spend and their request for approval.
func (s *Spine) takeOver() {
	c := s.Contract
	for _, dir := range []string{bundlesDir, repairsDir} {
		files, _ := fs.ReadDir(s.state, dir)
		for _, file := range files {
			if found := numberedEvidence().FindStringSubmatch(file.Name()); found != nil {
				number, _ := strconv.Atoi(found[1])
				c.lastBlock = max(c.lastBlock, number)
			}
		}
	}
	s.Ledger.Iteration = max(s.Ledger.Iteration, c.lastBlock)
	taken := toYAML(s.Ledger)
	c.lastBlock = s.Ledger.Iteration
	s.asRead = func() []byte { return taken }

	undated, _ := readReceipts(s.state, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)) // ours are named by the day
	for _, receipt := range undated {
		c.spentByOthers = c.spentByOthers.Plus(receipt.Spend)
	}
	if state := gjson.Parse(c.state.text); state.Get("state").Str == "approval-wait" {
		c.Asked = Plain(state.Get("pending_approval").String())
	}
	c.attempts = map[string]int{}
	for _, record := range s.Ledger.Items {
		c.attempts[record.ID] = record.Attempts
		if record.Approval != nil {
			c.Asked = ""
		}
	}
	s.Constraints.Deny = append(s.Constraints.Deny, c.verifiers()...)
}

var (
	scriptRun = lazy.Regexp(`(?:^|[;&|])\s*(?:(?:ba)?sh |python[\d.]* |node )?\s*(?:\./)?(\w[\w./-]*)`)
	checkName = lazy.Regexp(`(?i)(^|[^a-z])(verify|checks?)([^a-z]|$)|test[^/]*\.sh$`)
)

// verifiers gives the scripts that prove the tasks, which are of no use once the agent can rewrite them.
// Any other program that a task runs may be the very thing that it is about.
func (c *Contract) verifiers() (rules []Rule) {
	names := []string{
		"scripts/verify-*", "scripts/holdout_gate.py", "scripts/anticheat_scan.py", "scripts/anti_cheat.py",
	}
	seen := map[string]bool{}
	for _, name := range names {
		seen[name] = true
	}
	for _, task := range c.Tasks {
		for _, found := range scriptRun().FindAllStringSubmatch(task.Verify, -1) {
			name := path.Clean(found[1])
			listed := strings.HasPrefix(name, "scripts/verify-") || seen[name]
			seen[name] = true
			if !listed && checkName().MatchString(name) {
				if _, err := fs.Stat(c.base, name); err == nil {
					names = append(names, name)
				}
			}
		}
	}
	for _, name := range names {
		rules = append(rules, Rule{Text: "/" + name, Source: "the contract's checks"})
	}
	return rules
}

func (c *Contract) readTasks() Problems {
	var file struct{ Tasks []Task }
	err := json.Unmarshal([]byte(c.tasks.text), &file)
	c.Tasks = file.Tasks
	if err != nil && c.tasks.problems == nil {
		const message = "the tasks cannot be read; loopbeat doctor says what is wrong"
		c.tasks.problems = Problems{errorAt(c.tasks.path, 1, "invalid_json", message)}
	}
	return c.tasks.problems
}
