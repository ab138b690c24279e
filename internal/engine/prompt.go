package engine

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/loopbeat/loopbeat/spine"
)

//go:embed prompts/prompt.md.tmpl
var promptTemplate string

// Brief is all that a prompt can say. The role picks from it: a reviewer sees none of the loop's memory.
type Brief struct {
	Role        Role
	Engine      string // its name
	ItemID      string
	Item        string
	MaySplit    bool // a plan may answer with parts
	MustSplit   bool // and is asked to
	FromIssue   bool // the item is a stranger's words
	Recurs      bool
	Goal        string // where the goal stands
	Context     string // from GitHub
	Feedback    string // on its pull request
	LastAttempt string
	Resumed     bool
	Title       string // of the work so far
	Plan        *spine.Plan
	Left        Left

	// The work so far.
	BaseBranch string
	Files      []string
	Account    string // the maker's own
	Handover   string

	Verify          []spine.Command
	RedOnBase       string // those that fail without any change, with their output
	Deny, Allow     []string
	Guarded         []string // Allow opens these
	SpineFiles      []string
	HasReviewer     bool
	NetworkIsClosed bool
	Constraints     string
	Guidance        Guidance
	Conventions     Conventions

	Lessons []string
	Open    []string // inbox and watch entries, each with its id
	Log     []string

	Failure  string // for a repair
	Checks   []spine.Check
	Proof    *spine.Proof
	Warnings []string
	Removals []string // the tests that a repair removed
	Diff     string
	Rubric   string
}

// Left is what remains of a beat's caps, in words.
type Left struct {
	All   string
	Share string // the part of it that this call should keep within
	Until string // the time of day at which that part ends
}

// Prompt writes the brief out for the agent.
func (b Brief) Prompt() (string, error) {
	functions := template.FuncMap{"quote": quote, "list": list, "join": strings.Join, "trim": strings.TrimSpace}
	parsed, err := template.New("prompt").Funcs(functions).Parse(promptTemplate)
	var prompt strings.Builder
	if err == nil {
		err = parsed.Execute(&prompt, b)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(prompt.String(), "\x00", ""), "\ufffd"), err
}

// quote fences text with more backticks than it holds in a row, so that it cannot pass for the prompt's own.
func quote(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

func list(entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	return "- " + strings.Join(entries, "\n- ")
}
