package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/config"
)

// settings is resolved configuration by dotted key. An entry of a list is "key value", and has no value but listed.
type settings map[string]string

const listed = "\x00"

// describeConfig compares what is in effect, so that a default written out is no change, and a preset shows its gates.
func (c *check) describeConfig() {
	c.compareSettings("", flatten(c.before.Config), flatten(c.after.Config))
	topBefore := loopSettings(c.before.loops[config.DefaultLoop])
	topAfter := loopSettings(c.after.loops[config.DefaultLoop])
	c.compareSettings("", topBefore, topAfter)
	for _, name := range keysOf(c.before.loops, c.after.loops) {
		old, had := c.before.loops[name]
		loop, has := c.after.loops[name]
		switch {
		case !has:
			c.addDifference(c.after.Config.Path, false, "loop %s removed", name)
		case !had:
			c.addDifference(c.after.Config.Path, true, "loop %s added", name)
			c.compareSettings(ofLoop(name), topAfter, loopSettings(loop))
		default:
			before := loopSettings(old)
			after := loopSettings(loop)
			for _, key := range keysOf(before, after) {
				if before[key] == topBefore[key] && after[key] == topAfter[key] {
					after[key] = before[key] // inherited, and told above
				}
			}
			c.compareSettings(ofLoop(name), before, after)
		}
	}
}

func loopSettings(loop config.Loop) settings {
	plans := loop.Plans()
	reviewer, reviews := loop.ReviewEngine()
	loop.Plan = &plans
	loop.Reviewer = reviewer
	if !reviews {
		loop.Reviewer = config.Engine{Name: "none"}
	}
	all := flatten(loop)
	for key := range all {
		if slices.Contains([]string{"gates", "verify", "holdout", "setup"}, topKey(key)) {
			delete(all, key)
		}
	}
	gates := []config.Gate{
		config.PlanGate, config.BudgetGate, config.FindingsGate, config.GapsGate, config.RepairsGate, config.PullGate,
	}
	for _, gate := range gates {
		all[string(gate)+" gate"] = string(loop.Gate(gate))
	}
	all["budget threshold"] = dollars(int64(loop.Threshold()))
	for _, command := range loop.Verify.List {
		all["verify."+command.Name] = command.Run
	}
	for _, command := range loop.Holdout.List {
		all["holdout."+command.Name] = command.Run
	}
	all["verification"] = "on"
	if loop.Verify.None {
		all["verification"] = "off"
	}
	all["setup"] = strings.Join(loop.Setup, "; ")
	return all
}

// flatten goes through YAML, so that every key is told under the name that people write.
func flatten[T config.Config | config.Loop](resolved T) settings {
	var root yaml.Node
	if err := root.Encode(resolved); err != nil {
		panic(err) // plain data always encodes
	}
	all := settings{}
	all.add("", &root)
	return all
}

func (s settings) add(key string, node *yaml.Node) {
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			s.add(strings.TrimPrefix(key+"."+pair[0].Value, "."), pair[1])
		}
	case yaml.SequenceNode:
		for _, entry := range node.Content {
			s[key+" "+entry.Value] = listed
		}
	default:
		if node.Tag != "!!null" {
			s[strings.TrimSuffix(key, ".name")] = node.Value
		}
	}
}

func topKey(key string) string { return key[:strings.IndexAny(key+".", ". ")] }

func (c *check) compareSettings(prefix string, before, after settings) {
	for _, key := range keysOf(before, after) {
		old := before[key]
		value := after[key]
		if old != value {
			c.addDifference(c.configLine(key), loosens(key, old, value), "%s%s", prefix, settingWords(key, old, value))
		}
	}
}

// configLine is the first line of the head's config that has the key's first word.
func (c *check) configLine(key string) string {
	if strings.HasSuffix(key, " gate") || strings.HasSuffix(key, " threshold") {
		key = "gates"
	}
	text := c.text(c.After, c.after.Config.Path)
	if at := regexp.MustCompile(`\b` + regexp.QuoteMeta(topKey(key)) + `:`).FindStringIndex(text); at != nil {
		return fmt.Sprintf("%s:%d", c.after.Config.Path, 1+strings.Count(text[:at[0]], "\n"))
	}
	return c.after.Config.Path
}

func settingWords(key, old, value string) string {
	list, entry, _ := strings.Cut(key, " ")
	switch {
	case value == listed:
		return entry + " joined " + list
	case old == listed:
		return entry + " left " + list
	case topKey(key) == "holdout": // the agent is never shown these commands
		return key + " " + verbFor(old, value)
	case old == "":
		return key + " set to " + shown(value)
	case value == "":
		return key + " removed; it was " + shown(old)
	}
	return key + " changed from " + shown(old) + " to " + shown(value)
}

func shown(value string) string {
	if strings.ContainsAny(value, " \n") || len(value) > 60 {
		return quoted(value)
	}
	return value
}

// loosens errs towards yes where it cannot tell, as with a changed command.
func loosens(key, old, value string) bool {
	number := func(text string) float64 {
		n, _ := strconv.ParseFloat(strings.NewReplacer("$", "", ",", "").Replace(text), 64)
		return n
	}
	if strings.HasSuffix(key, " gate") {
		return strictness(value) < strictness(old)
	}
	switch topKey(key) {
	case "level":
		return value > old
	case "verify", "holdout", "forbidden", "rubric":
		return old != ""
	case "allow_paths", "engine", "reviewer":
		return value == listed || value == "none"
	case "isolation", "verification":
		return value == "off"
	case "plan":
		return value == "false"
	case "require_proof":
		return old == "true"
	case "server_tools":
		return value == "true"
	case "prices":
		return old == "" || value != "" && number(value) < number(old)
	case "max_files", "max_bytes", "max_attempts", "repair_cap", "poll_seconds", "pull_requests", "budget":
		return number(value) > number(old)
	}
	return false
}

// strictness ranks what a gate does: the work goes on, is mended or handed over, or stops.
func strictness(action string) int {
	switch config.Action(action) {
	case config.AutoFix, config.EscalateOnly:
		return 1
	case config.Ask, config.Abort, config.Skip:
		return 2
	}
	return 0
}
