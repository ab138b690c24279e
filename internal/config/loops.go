package config

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/spine"
)

// Kind is how a loop chooses its item. Named loops do not inherit it.
type Kind struct {
	State   string   `yaml:"state"`   // its own state file; empty is the spine's
	Tasks   string   `yaml:"tasks"`   // another tool's task file or folder
	Mission string   `yaml:"mission"` // a file
	Every   Interval `yaml:"every"`
	On      []string `yaml:"on"` // events, each alone or as event:type
	Goal    Goal     `yaml:"goal"`
}

// Goal is a command to make pass, and optionally one that prints how close that is.
type Goal struct {
	Until string `yaml:"until"`
	Score string `yaml:"score"`
}

// UntilCommand names the one command of a goal that may be red.
const UntilCommand = "goal"

// Commands gives until, and then score if there is one.
func (g Goal) Commands() []spine.Command {
	until := spine.Command{Name: UntilCommand, Run: g.Until}
	switch {
	case g.Score != "":
		return []spine.Command{until, {Name: "score", Run: g.Score}}
	case g.Until != "":
		return []spine.Command{until}
	}
	return nil
}

// IsGoal reports whether the loop works toward a goal.
func (k Kind) IsGoal() bool { return k.Goal.Until != "" }

// HasQueue reports whether the loop takes its items from a queue and from issues.
func (k Kind) HasQueue() bool { return k.Mission == "" && !k.IsGoal() }

// IsRecurring reports whether the loop's item is its mission, again and again.
func (k Kind) IsRecurring() bool { return k.Mission != "" && !k.IsGoal() }

// Period is the time between a recurring loop's runs, or 0 if only events wake it.
func (k Kind) Period() time.Duration {
	if k.Every == 0 && len(k.On) == 0 {
		return 24 * time.Hour
	}
	return time.Duration(k.Every)
}

// Interval is a duration written as 30m, 6h, 1d or 2w.
type Interval time.Duration

// UnmarshalYAML reads what the schema has let through.
func (i *Interval) UnmarshalYAML(node *yaml.Node) error {
	last := len(node.Value) - 1
	count, err := strconv.Atoi(node.Value[:last])
	unit := map[byte]time.Duration{
		's': time.Second,
		'm': time.Minute,
		'h': time.Hour,
		'd': 24 * time.Hour,
		'w': 7 * 24 * time.Hour,
	}
	*i = Interval(time.Duration(count) * unit[node.Value[last]])
	return err
}

// Trigger is the label that hands an issue to the loop.
func (l Loop) Trigger() string {
	if l.Name == DefaultLoop {
		return l.Label
	}
	return l.Label + ":" + l.Name
}

// Loops gives the loops that the config describes, the default one first.
func (c Config) Loops() []Loop {
	loops := []Loop{c.loops[DefaultLoop]}
	for _, name := range slices.Sorted(maps.Keys(c.loops)) {
		if name != DefaultLoop {
			loops = append(loops, c.loops[name])
		}
	}
	return loops
}

// Loop gives a loop's settings. One that the config does not describe takes the top-level keys.
func (c Config) Loop(name string) Loop {
	loop, found := c.loops[name]
	if !found {
		loop = c.loops[DefaultLoop]
		loop.Name = name
	}
	return loop
}

// Knows gives an error unless the config, or the budget, names a loop.
func (c Config) Knows(name string, budgeted []string) error {
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(budgeted, maps.Keys(c.loops)))))
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("unknown loop %q; %s", name, suggest(name, names))
}

// Under gives the loop as a contract's manifest has it run.
func (l Loop) Under(manifest spine.Manifest) Loop {
	if l.State != "" || !l.HasQueue() { // it takes none of the tasks
		return l
	}
	l.RepairCap = manifest.RepairCap
	names := strings.ToLower(strings.Join(manifest.Gates, " "))
	for words, action := range map[string]*Action{
		`plan|writ`:   &l.Gates.Plan.Action,
		`budget|cost`: &l.Gates.Budget.Action,
		`publish|push|pull.?request|(\b|_)pr(\b|_)`: &l.Gates.Pull.Action,
	} {
		if regexp.MustCompile(words).MatchString(names) {
			*action = Ask
		}
	}
	if manifest.Approval == "strict" {
		l.Gates.Plan.Action = Ask
	}
	l.NeverAsks = manifest.Approval == "never"
	// A person who is asked before the first write needs a plan to look at.
	plans := manifest.Plans || l.Gate(PlanGate) == Ask
	l.Plan = &plans
	return l
}

// Implied gives the loop that a root spine with a LOOP.md and no config stands for: that mission,
// daily, report only. Where the budget has a row for the daily triage, it runs under that name.
func (c Config) Implied(sp *spine.Spine, files fs.FS) (loop Loop, implied bool) {
	if c.Found || sp.Layout != spine.Root {
		return Loop{}, false
	}
	entries, _ := fs.ReadDir(files, ".")
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "LOOP.md") })
	if at < 0 {
		return Loop{}, false
	}
	loop = c.loops[DefaultLoop]
	loop.Level = ReportOnly
	loop.Mission = entries[at].Name()
	loop.Context = []string{"issues", "pull_requests", "checks"}
	if _, budgeted := sp.Budget.Loops["daily-triage"]; budgeted {
		loop.Name = "daily-triage"
	}
	return loop, true
}
