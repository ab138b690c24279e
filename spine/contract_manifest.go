package spine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
)

// Manifest is the part of a contract's manifest that binds a beat.
type Manifest struct {
	RepairCap int // for each task, over all its beats
	Plans     bool
	Approval  string // never, on_side_effects or strict
	Gates     []string
	// totals are for the contract's whole life. They have the keys of the per-run caps,
	// which they lower to what is left; RunCalls stands for iterations.
	totals budget.Caps
}

var totalKeys = map[budget.Key]lazy.Pattern{
	budget.RunCost:   lazy.Regexp(`^(max_)?(cost|usd|cost_usd)(_budget)?(_usd)?$|^budget_usd$`),
	budget.RunTokens: lazy.Regexp(`^(max_)?tokens?(_budget)?$`),
	budget.RunSeconds: lazy.Regexp(`^(max_)?(time|duration|(duration_|time_)?(seconds|minutes|hours))` +
		`(_budget)?(_seconds|_minutes|_hours)?$`),
	budget.RunCalls: lazy.Regexp(`^(max_)?iterations?(_budget)?$`),
}

// ManifestProblems gives what a beat would object to in a manifest, beyond its schema.
func ManifestProblems(name string, raw []byte) Problems {
	_, problems := readManifest(newSource(name, raw, ""))
	return problems
}

// manifestReader looks at a mapping once under each kind of parent, so that aliases cannot expand.
type manifestReader struct {
	Manifest
	file     string
	seen     map[[2]any]bool
	problems Problems
}

func readManifest(file *source) (Manifest, Problems) {
	r := manifestReader{
		Manifest: Manifest{RepairCap: 2, Approval: "on_side_effects", totals: budget.Caps{}},
		file:     file.path,
		seen:     map[[2]any]bool{},
		problems: file.problems,
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(file.text), &document); err != nil {
		return r.Manifest, append(r.problems, YAMLProblem(file.path, err))
	}
	for _, root := range document.Content {
		r.walk(root, "")
	}
	return r.Manifest, r.problems
}

// walk goes to any depth, since the schema gives approval and budgets no home.
func (r *manifestReader) walk(node *yaml.Node, parent string) {
	visit := [2]any{node, parent}
	if node.Kind != yaml.MappingNode || r.seen[visit] {
		return
	}
	r.seen[visit] = true
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		value := cmp.Or(pair[1].Alias, pair[1])
		switch {
		case key == "outputs" || value.Tag == "!!null" || unfilled(value.Value):
		case key == "<<":
			for _, merged := range append([]*yaml.Node{value}, value.Content...) {
				r.walk(cmp.Or(merged.Alias, merged), parent)
			}
		case strings.Contains(key, "budget"):
			r.walk(value, "budget")
			r.readTotal(key, value, true)
		case key == "policies":
			r.walk(value, key)
		default:
			r.walk(value, "")
			r.read(parent, key, value)
		}
	}
}

func (r *manifestReader) read(parent, key string, value *yaml.Node) {
	switch {
	case parent == "policies" && key == "repair_cap":
		var count float64
		_ = value.Decode(&count) // doctor has the word on its type
		r.RepairCap = int(min(count, 1000))
	case parent == "policies" && key == "plan_then_execute":
		r.Plans = slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value.Value))
	case key == "approval_gates":
		for _, gate := range value.Content {
			r.Gates = append(r.Gates, cmp.Or(gate.Alias, gate).Value)
		}
	case key == "approval_policy":
		r.Approval = value.Value
		if !slices.Contains([]string{"never", "on_side_effects", "strict"}, r.Approval) {
			const choices = "never, on_side_effects, strict"
			r.refuse(value, fmt.Sprintf("approval_policy cannot be %q; use one of %s", value.Value, choices))
		}
	case parent == "budget" || strings.HasPrefix(key, "max_"):
		r.readTotal(key, value, parent == "budget")
	}
}

func (r *manifestReader) refuse(value *yaml.Node, message string) {
	r.problems = append(r.problems, errorAt(r.file, value.Line, "invalid_value", message))
}

func unitOf(key string) (unit budget.Key, known bool) {
	for unit, spelling := range totalKeys {
		if spelling().MatchString(key) {
			return unit, true
		}
	}
	return unit, false
}

// readTotal passes over no budget in silence.
func (r *manifestReader) readTotal(key string, value *yaml.Node, isBudget bool) {
	unit, known := unitOf(key)
	old, set := r.totals[unit]
	if !known && isBudget && value.Kind != yaml.MappingNode {
		r.problems = append(r.problems, warningAt(r.file, value.Line, "unknown_budget",
			key+" is not enforced; use cost_budget, token_budget, time_budget or max_iterations"))
	}
	unlimited := slices.Contains([]string{"none", "unlimited"}, strings.ToLower(value.Value))
	setInside := set && value.Kind == yaml.MappingNode
	if !known || setInside || unlimited {
		return
	}
	figure, err := unit.Parse(value.Value)
	if unit == budget.RunSeconds {
		figure, err = inSeconds(key, value.Value)
	}
	if err != nil || value.Kind != yaml.ScalarNode {
		r.refuse(value, "cannot read "+key+"; write it like 5 or $5 for cost, 200k for tokens, and 30m for time")
	} else if !set || figure < old.Value {
		r.totals[unit] = budget.Cap{Value: figure, Source: diag.At(r.file, value.Line).String()}
	}
}

// inSeconds takes the unit from the value, or else from the key's last word. It never guesses one.
func inSeconds(key, text string) (int64, error) {
	if strings.ContainsAny(strings.ToLower(text), "smhd") || text == "0" {
		return budget.RunSeconds.Parse(text)
	}
	return budget.RunSeconds.Parse(text + " " + key[strings.LastIndex(key, "_")+1:])
}

// Left gives what remains of each of the contract's totals. Open claims are not taken off.
func (s *Spine) Left() budget.Caps {
	others := s.Contract.spentByOthers
	used := map[budget.Key]int64{
		budget.RunCalls:  int64(s.Ledger.Iteration),
		budget.RunCost:   int64(others.Cost),
		budget.RunTokens: int64(others.Tokens),
	}
	for _, record := range s.Ledger.Items {
		used[budget.RunCost] += int64(record.Spend.Cost)
		used[budget.RunTokens] += int64(record.Spend.Tokens)
	}
	for _, entry := range s.log.entries {
		used[budget.RunSeconds] += int64(entry.Duration.Seconds())
	}
	left := budget.Caps{}
	for unit, total := range s.Contract.totals {
		left[unit] = budget.Cap{Value: max(0, total.Value-used[unit]), Source: total.Source}
	}
	return left
}

// setRemaining keeps each total true under the name that the state already has for it, if it has one.
func (f *jsonFile) setRemaining(left budget.Caps) {
	names := map[budget.Key]string{
		budget.RunCost:    "cost_usd",
		budget.RunTokens:  "tokens",
		budget.RunSeconds: "seconds",
		budget.RunCalls:   "iterations",
	}
	for _, key := range gjson.Get(f.text, "budget_remaining.@keys").Array() {
		if unit, known := unitOf(key.Str); known {
			names[unit] = key.Str
		}
	}
	for _, unit := range budget.Keys() {
		total, set := left[unit]
		at := "budget_remaining." + names[unit]
		switch each, unnamed := inSeconds(names[unit], "1"); {
		case !set:
		case unit.IsCost():
			f.set(at, budget.MicroUSD(total.Value))
		case unit != budget.RunSeconds:
			f.set(at, total.Value)
		case unnamed != nil:
			f.set(at, (time.Duration(total.Value) * time.Second).String())
		default:
			f.set(at, float64(total.Value)/float64(each))
		}
	}
}
