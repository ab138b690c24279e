// Package config reads config.yaml, checks it against its schema and resolves each loop's settings.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

// DefaultLoop names the loop that the top-level keys describe.
const DefaultLoop = "default"

// Config is the settings that all loops share, and the loops.
type Config struct {
	Path        string           `yaml:"-"` // where the file is, or would be created
	Found       bool             `yaml:"-"`
	Base        string           `yaml:"base"`
	Spine       Spine            `yaml:"spine"`
	Prices      map[string]Price `yaml:"prices"`
	PollSeconds int              `yaml:"poll_seconds"`

	loops map[string]Loop
}

// Spine says where the spine lives.
type Spine struct {
	spine.Paths `yaml:",inline"` // of files that are not where their layout has them
	Branch      string           `yaml:"branch"` // "auto" is the base until that refuses a push
	Review      bool             `yaml:"review"`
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
)

// Loop is one loop's settings, with every default applied.
type Loop struct {
	Name         string       `yaml:"-"`
	Level        Level        `yaml:"level"`
	Engine       Engine       `yaml:"engine"`
	Reviewer     Engine       `yaml:"reviewer"` // unset follows Engine; see Checker
	Plan         *bool        `yaml:"plan"`     // unset follows Engine; see Plans
	Setup        []string     `yaml:"setup"`    // nil where unset
	Verify       Commands     `yaml:"verify"`
	Holdout      Commands     `yaml:"holdout"`
	RepairCap    int          `yaml:"repair_cap"`
	MaxAttempts  int          `yaml:"max_attempts"`
	Autonomy     Autonomy     `yaml:"autonomy"`
	Gates        Gates        `yaml:"gates"` // only those that the file sets; see Gate
	Rubric       string       `yaml:"rubric"`
	Skills       []string     `yaml:"skills"`
	AllowPaths   []string     `yaml:"allow_paths"`
	Forbidden    []string     `yaml:"forbidden"`
	MaxFiles     int          `yaml:"max_files"`
	MaxBytes     int64        `yaml:"max_bytes"`
	Isolation    string       `yaml:"isolation"`
	ServerTools  bool         `yaml:"server_tools"`
	Mirror       string       `yaml:"mirror"`
	PullRequests PullRequests `yaml:"pull_requests"`
}

// PullRequests says how work is grouped, and how much of it may wait for review.
type PullRequests struct {
	Per     string `yaml:"per"` // "item" or "loop"; unset, it is "item" only where there is a GitHub
	MaxOpen int    `yaml:"max_open"`
}

func defaultLoop() Loop {
	return Loop{
		Name: DefaultLoop, Level: DraftPulls, Engine: Engine{Name: "claude"},
		RepairCap: 2, MaxAttempts: 3, Autonomy: Autonomy{Preset: "minimal"},
		MaxFiles: 200, MaxBytes: 5 << 20, Isolation: "on", Mirror: "sync", PullRequests: PullRequests{MaxOpen: 5},
	}
}

// Plans reports whether work starts with a read-only plan call.
func (l Loop) Plans() bool {
	if l.Plan != nil {
		return *l.Plan
	}
	return l.Engine.Name != commandEngine
}

// Checker gives the engine that reviews the work, if there is one.
func (l Loop) Checker() (Engine, bool) {
	if l.Reviewer.Name == "" {
		return l.Engine, l.Engine.Name != commandEngine
	}
	return l.Reviewer, l.Reviewer.Name != none
}

// Loop gives a loop's settings. The budget may name loops that config does not: they take the top-level keys.
func (c Config) Loop(name string, budgeted []string) (Loop, error) {
	if loop, found := c.loops[name]; found {
		return loop, nil
	}
	if slices.Contains(budgeted, name) {
		loop := c.loops[DefaultLoop]
		loop.Name = name
		return loop, nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(c.loops)), budgeted)
	slices.Sort(names)
	return Loop{}, fmt.Errorf("unknown loop %q; %s", name, suggest(name, slices.Compact(names)))
}

func suggest(word string, choices []string) string {
	if nearest := spine.Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(choices, ", ")
}

const (
	commandEngine = "command"
	none          = "none"
)

// Engines lists the engines' names.
func Engines() []string { return []string{"claude", "codex", "opencode", "gemini", commandEngine} }

// Engine is an agent and how to start it.
type Engine struct {
	Name    string            `yaml:"name"`
	Model   string            `yaml:"model"`
	Models  map[string]string `yaml:"models"` // by role, over Model
	Version string            `yaml:"version"`
	Env     []string          `yaml:"env"` // names of variables to pass on
	Run     string            `yaml:"run"` // for the command engine
}

// UnmarshalYAML reads a bare name or the long form. Either replaces an inherited engine whole.
func (e *Engine) UnmarshalYAML(node *yaml.Node) error {
	*e = Engine{}
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&e.Name)
	}
	type longForm Engine
	return node.Decode((*longForm)(e))
}

// With lays an engine and a model that were given for one run over the configured ones.
func (e Engine) With(name, model string) (Engine, error) {
	switch {
	case name == "" || name == e.Name:
	case name == commandEngine:
		return e, fmt.Errorf("the command engine needs a command; set engine: {name: command, run: ./agent.sh} in %s", ownPath)
	case slices.Contains(Engines(), name):
		e = Engine{Name: name}
	default:
		return e, fmt.Errorf("unknown engine %q; %s", name, suggest(name, Engines()))
	}
	if model != "" {
		e.Model, e.Models = model, nil
	}
	return e, nil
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
