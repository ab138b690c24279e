// Package config reads config.yaml, checks it against its schema and resolves each loop's settings.
package config

import (
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/spine"
)

// DefaultLoop names the loop that the top-level keys describe.
const DefaultLoop = "default"

const (
	// WorkBranchPrefix starts the name of a branch that holds a loop's work, unless pull_requests.branch is set.
	WorkBranchPrefix = "loopbeat/"
	// KeptWorkPrefix starts the name of a ref that holds work whose branch was refused.
	KeptWorkPrefix = "refs/loopbeat/kept/"
	// AutoStateBranch is where the record lives under `spine.branch: auto`.
	AutoStateBranch = "loopbeat-state"
)

// Config is the settings that all loops share, and the loops.
type Config struct {
	Path          string           `yaml:"-"` // where the file is, or would be created
	Found         bool             `yaml:"-"`
	Base          string           `yaml:"base"`
	Spine         Spine            `yaml:"spine"`
	Prices        map[string]Price `yaml:"prices"`
	RetentionDays int              `yaml:"retention_days"`
	PollSeconds   int              `yaml:"poll_seconds"`

	Dashboard bool   `yaml:"dashboard"`
	Notify    Notify `yaml:"notify"`

	loops map[string]Loop
}

// Spine says where the spine lives.
type Spine struct {
	spine.Paths `yaml:",inline"` // of files that are not where their layout has them
	Branch      string           `yaml:"branch"` // "auto" is AutoStateBranch
	Review      bool             `yaml:"review"`
}

// Notify names the variables that hold chat webhooks.
type Notify struct {
	Slack   string `yaml:"slack"`
	Discord string `yaml:"discord"`
}

// Price is a model's rates for a million tokens.
type Price struct {
	Input      budget.MicroUSD `yaml:"input"`
	Output     budget.MicroUSD `yaml:"output"`
	CacheRead  budget.MicroUSD `yaml:"cache_read"`
	CacheWrite budget.MicroUSD `yaml:"cache_write"`
}

// Level is how much a loop may do.
type Level string

// The levels.
const (
	PlanOnly   Level = "L0"
	ReportOnly Level = "L1"
	DraftPulls Level = "L2"
	TendsPulls Level = "L3"
)

// Loop is one loop's settings, with every default applied.
type Loop struct {
	Name         string            `yaml:"-"`
	Level        Level             `yaml:"level"`
	Engine       Engine            `yaml:"engine"`
	Reviewer     Engine            `yaml:"reviewer"` // unset follows Engine; see ReviewEngine
	Plan         *bool             `yaml:"plan"`     // unset follows Engine; see Plans
	Setup        []string          `yaml:"setup"`    // nil where unset
	Fix          []string          `yaml:"fix"`
	Env          []string          `yaml:"env"`     // names of variables
	Secrets      []string          `yaml:"secrets"` // likewise, and kept from the agent
	Services     Services          `yaml:"services"`
	Verify       Commands          `yaml:"verify"`
	Holdout      Commands          `yaml:"holdout"`
	RequireProof bool              `yaml:"require_proof"`
	RepairCap    int               `yaml:"repair_cap"`
	MaxAttempts  int               `yaml:"max_attempts"`
	Autonomy     Autonomy          `yaml:"autonomy"`
	Gates        Gates             `yaml:"gates"` // only those that the file sets; see Gate
	Rubric       string            `yaml:"rubric"`
	Skills       []string          `yaml:"skills"`
	AllowPaths   []string          `yaml:"allow_paths"`
	Forbidden    []string          `yaml:"forbidden"`
	MaxFiles     int               `yaml:"max_files"`
	MaxBytes     int64             `yaml:"max_bytes"`
	History      string            `yaml:"history"` // unset is shallow
	Isolation    string            `yaml:"isolation"`
	Network      Network           `yaml:"network"` // unset is open
	AllowHosts   []string          `yaml:"allow_hosts"`
	ServerTools  bool              `yaml:"server_tools"`
	Transcripts  *bool             `yaml:"transcripts"` // unset leaves it to the host
	Mirror       string            `yaml:"mirror"`
	PullRequests PullRequests      `yaml:"pull_requests"`
	Commits      Commits           `yaml:"commits"`
	Label        string            `yaml:"label"`
	Context      []string          `yaml:"context"`
	MCP          map[string]Server `yaml:"mcp"`
	Kind         `yaml:",inline"`

	// NeverAsks is set by a manifest whose approval is "never": no gate then waits for a person.
	InOrder   bool `yaml:"-"` // its task file is of a format in which order is the dependency
	NeverAsks bool `yaml:"-"`
}

// PullRequests says how work is grouped, and how much of it may wait for review.
type PullRequests struct {
	Per       string `yaml:"per"` // "item" or "loop"; unset, it is "item" only where there is a GitHub
	MaxOpen   int    `yaml:"max_open"`
	MarkReady bool   `yaml:"mark_ready"` // at L3

	Branch    BranchPattern `yaml:"branch"`
	Labels    []string      `yaml:"labels"`
	Reviewers []string      `yaml:"reviewers"` // logins, and teams as ORG/TEAM
	Assignees []string      `yaml:"assignees"`
}

// Commits says what a project asks of a commit.
type Commits struct {
	Sign    Signing `yaml:"sign"`
	SignOff bool    `yaml:"sign_off"`
}

// Signing says when GitHub is asked to sign a commit. Any other value than these, such as auto,
// signs where a rule asks for it.
type Signing string

// The values that overrule the repository's rules.
const (
	SignAlways Signing = "always"
	SignNever  Signing = "never"
)

func defaultLoop() Loop {
	return Loop{
		Name:         DefaultLoop,
		Level:        DraftPulls,
		Engine:       Engine{Name: catalog.Default},
		RepairCap:    2,
		MaxAttempts:  3,
		Autonomy:     Autonomy{Preset: "minimal"},
		MaxFiles:     200,
		MaxBytes:     5 << 20,
		Isolation:    "on",
		Mirror:       "sync",
		PullRequests: PullRequests{MaxOpen: 5, MarkReady: true},
		Label:        "loop",
	}
}

// FullHistory reports whether workspaces get every earlier commit, and the tags.
func (l Loop) FullHistory() bool { return l.History == "full" }

// Plans reports whether work starts with a read-only plan call.
func (l Loop) Plans() bool {
	if l.Plan != nil {
		return *l.Plan
	}
	return l.Engine.Name != catalog.Command
}

// ReviewEngine gives the reviewer, if the loop has one.
func (l Loop) ReviewEngine() (Engine, bool) {
	if l.Reviewer.Name == "" {
		return l.Engine, l.Engine.Name != catalog.Command
	}
	return l.Reviewer, l.Reviewer.Name != noReviewer
}

func suggest(word string, choices []string) string {
	if nearest := spine.Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(choices, ", ")
}

// Commands is named shell commands, in the order in which they were written.
type Commands struct {
	List []spine.Command
	None bool // the file says "none", which is not the same as saying nothing
}

// UnmarshalYAML reads a map of name to command, or "none".
func (c *Commands) UnmarshalYAML(node *yaml.Node) error {
	*c = Commands{None: node.Kind == yaml.ScalarNode}
	for key, value := range pairs(node) {
		c.List = append(c.List, spine.Command{Name: key.Value, Run: value.Value})
	}
	return nil
}
