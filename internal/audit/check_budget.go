package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

func (c *check) describeCaps() {
	before := c.before.Spine.Budget
	after := c.after.Spine.Budget
	c.compareCaps("", sharedCaps(before), sharedCaps(after))
	for _, loop := range keysOf(before.Loops, after.Loops) {
		c.compareCaps(ofLoop(loop), before.Loops[loop], after.Loops[loop])
	}
}

func ofLoop(name string) string { return "loop " + name + ": " }

// sharedCaps includes the defaults, unless loops have caps of their own that may stand in for them.
func sharedCaps(policy budget.Policy) budget.Caps {
	if len(policy.Loops) > 0 {
		return policy.Caps
	}
	return policy.For("")
}

func (c *check) compareCaps(prefix string, before, after budget.Caps) {
	for _, key := range budget.Keys() {
		old, had := before[key]
		limit, has := after[key]
		name := prefix + capName(key)
		at := limit.Source
		if !has || at == byDefault {
			at = c.after.Spine.Paths.Budget
		}
		switch {
		case has && !had:
			c.addDifference(at, false, "%s of %s added", name, figure(key, limit))
		case had && !has:
			c.addDifference(at, true, "%s of %s removed", name, figure(key, old))
		case limit.Value > old.Value:
			c.addDifference(at, true, "%s raised from %s to %s", name, figure(key, old), figure(key, limit))
		case limit.Value < old.Value:
			c.addDifference(at, false, "%s lowered from %s to %s", name, figure(key, old), figure(key, limit))
		}
	}
}

const byDefault = "default"

// capName turns daily_max_cost_usd into "daily cap", and daily_max_tokens into "daily token cap".
func capName(key budget.Key) string {
	return strings.NewReplacer(
		"per_run", "per-run", "_max_cost_usd", "", "_max_tokens", " token", "_max_runs", " run",
		"_max_duration_seconds", " time", "_max_calls", " call",
	).Replace(string(key)) + " cap"
}

func figure(key budget.Key, limit budget.Cap) string {
	text := key.Format(limit.Value)
	if key.IsCost() {
		text = dollars(limit.Value)
	} else if key == budget.RunSeconds {
		text += " seconds"
	}
	if limit.Source == byDefault {
		text += " (the default)"
	}
	return text
}

func dollars(micro int64) string { return strings.TrimSuffix(budget.MicroUSD(micro).String(), ".00") }

// describeSwitches takes each file by itself: one that is lifted is told even while another holds.
func (c *check) describeSwitches() {
	before := c.switchesByFile(c.before)
	after := c.switchesByFile(c.after)
	for _, file := range keysOf(before, after) {
		old := before[file]
		now := after[file]
		name := "kill switch"
		if file == spine.LedgerPath {
			name = "the ledger's pause"
		}
		at := cmp.Or(now.Source, old.Source)
		switch {
		case now.On && old.On:
		case now.On == old.On && now.Until.Equal(old.Until):
		case now.On:
			c.addDifference(at, false, "%s turned on", name)
		case now.Until.IsZero():
			c.addDifference(at, true, "%s turned off", name)
		default:
			endsSooner := old.On || now.Until.Before(old.Until)
			c.addDifference(at, endsSooner, "%s set to end at %s", name, now.Until.UTC().Format(time.RFC3339))
		}
	}
}

// switchesByFile gives, by file, the switch that holds longest.
func (c *check) switchesByFile(v version) map[string]budget.Switch {
	held := map[string]budget.Switch{}
	for _, s := range v.Spine.Budget.Switches {
		file, _ := splitSource(s.Source)
		endsLater := s.Until.After(c.Now) && s.Until.After(held[file].Until)
		if s.On || !held[file].On && endsLater {
			held[file] = s
		}
	}
	return held
}

func (c *check) describeConstraints() {
	before := c.before.Spine.Constraints
	after := c.after.Spine.Constraints
	isException := func(pattern string) bool { return strings.HasPrefix(pattern, "!") }
	for _, rule := range missing(before.Deny, after.Deny) {
		c.addDifference(rule.Source, !isException(rule.Text), "%s left the denylist", rule.Text)
	}
	for _, rule := range missing(after.Deny, before.Deny) {
		c.addDifference(rule.Source, isException(rule.Text), "%s joined the denylist", rule.Text)
	}
	c.compareRules("forbidden pattern", before.Forbidden, after.Forbidden)
	c.compareRules("required check", before.Checks, after.Checks)
	c.compareRules("constraint", before.Asked, after.Asked)
	at := c.after.Spine.Paths.Constraints
	old := before.MaxFiles
	limit := after.MaxFiles
	switch {
	case old == limit:
	case limit == 0:
		c.addDifference(at, true, "limit of %s a change removed", count(old, "file"))
	case old == 0:
		c.addDifference(at, false, "limit of %s a change added", count(limit, "file"))
	default:
		c.addDifference(at, limit > old, "limit on files in a change goes from %d to %d", old, limit)
	}
}

func (c *check) compareRules(what string, before, after []spine.Rule) {
	for _, rule := range missing(before, after) {
		c.addDifference(rule.Source, true, "%s removed: %s", what, quoted(rule.Text))
	}
	for _, rule := range missing(after, before) {
		c.addDifference(rule.Source, false, "%s added: %s", what, quoted(rule.Text))
	}
}

// missing gives, once each, the rules that others does not have.
func missing(rules, others []spine.Rule) (found []spine.Rule) {
	for _, rule := range rules {
		same := func(other spine.Rule) bool { return other.Text == rule.Text }
		if !slices.ContainsFunc(others, same) && !slices.ContainsFunc(found, same) {
			found = append(found, rule)
		}
	}
	return found
}
