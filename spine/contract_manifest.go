package spine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Manifest is the part of a contract's manifest that binds a beat.
type Manifest struct {
	RepairCap int // for each task, over all its beats
	Plans     bool
	Approval  string // never, on_side_effects or strict
	Gates     []string
	// Totals are for the contract's whole life. They have the keys of the per-run caps,
	// which they lower to what is left; RunCalls stands for iterations.
	Totals budget.Caps
}

var totalKeys = map[budget.Key]lazy.Pattern{
	budget.RunCost:    lazy.Regexp(`^(max_)?(cost|usd|cost_usd)(_budget)?(_usd)?$|^budget_usd$`),
	budget.RunTokens:  lazy.Regexp(`^(max_)?tokens?(_budget)?$`),
	budget.RunSeconds: lazy.Regexp(`^(max_)?(time|duration|(duration_|time_)?(seconds|minutes|hours))(_budget)?(_seconds|_minutes|_hours)?$`),
	budget.RunCalls:   lazy.Regexp(`^(max_)?iterations?(_budget)?$`),
}

func readManifest(file *source) (Manifest, Problems) {
	m, problems := Manifest{RepairCap: 2, Approval: "on_side_effects", Totals: budget.Caps{}}, file.problems
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(file.text), &document); err != nil {
		return m, append(problems, YAMLProblem(file.path, err))
	}
	// The keys have no fixed home, so they count at any depth. Aliases are not followed, and so cannot expand.
	var walk func(node *yaml.Node, inBudget bool)
	walk = func(node *yaml.Node, inBudget bool) {
		for pair := range slices.Chunk(node.Content, 2) {
			if node.Kind != yaml.MappingNode || pair[0].Value == "outputs" {
				continue
			}
			key, value := pair[0].Value, pair[1]
			if err := m.read(key, value, inBudget, place{file.path, value.Line}); err != nil {
				problems = append(problems, errorAt(file.path, value.Line, "invalid_value", err.Error()))
			}
			walk(value, strings.HasPrefix(key, "budget"))
		}
	}
	for _, root := range document.Content {
		walk(root, false)
	}
	return m, problems
}

func (m *Manifest) read(key string, value *yaml.Node, inBudget bool, at place) error {
	if value.Alias != nil {
		value = value.Alias
	}
	switch key {
	case "repair_cap":
		count, _ := strconv.ParseFloat(value.Value, 64)
		m.RepairCap = int(min(count, 1000))
	case "plan_then_execute":
		m.Plans = slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(value.Value))
	case "approval_gates":
		for _, gate := range value.Content {
			m.Gates = append(m.Gates, gate.Value)
		}
	case "approval_policy":
		if m.Approval = value.Value; !slices.Contains([]string{"never", "on_side_effects", "strict"}, m.Approval) {
			return fmt.Errorf("approval_policy cannot be %q; use one of never, on_side_effects, strict", value.Value)
		}
	}
	isTotal := inBudget || strings.HasPrefix(key, "max_") || strings.Contains(key, "budget")
	if !isTotal || value.Kind != yaml.ScalarNode || value.Tag == "!!null" || unfilled(value.Value) {
		return nil
	}
	return m.readTotal(key, value.Value, at)
}

func (m *Manifest) readTotal(key, text string, at place) error {
	for unit, spelling := range totalKeys {
		if !spelling().MatchString(key) {
			continue
		}
		figure, err := unit.Parse(text)
		if unit == budget.RunSeconds {
			figure, err = inSeconds(key, text)
		}
		if err != nil {
			return fmt.Errorf("cannot read %q as %s; write it like 5 or $5 for cost, 200k for tokens, and 30m for time", text, key)
		}
		if old, set := m.Totals[unit]; !set || figure < old.Value {
			m.Totals[unit] = stated{figure, at}.cap()
		}
	}
	return nil
}

var duration = lazy.Regexp(`^(\d+(?:\.\d+)?) ?([smhd])(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)?$`)

// inSeconds takes the unit from the value, or else from the key's last word. It never guesses one.
func inSeconds(key, text string) (int64, error) {
	found := duration().FindStringSubmatch(strings.ToLower(text))
	if found == nil {
		found = duration().FindStringSubmatch(text + key[strings.LastIndex(key, "_")+1:])
	}
	if found == nil {
		return 0, strconv.ErrSyntax
	}
	count, err := strconv.ParseFloat(found[1], 64)
	return int64(min(count, 1e9) * map[string]float64{"s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]), err
}

// Left gives what remains of each of the contract's totals. Open claims are not taken off.
func (s *Spine) Left() budget.Caps {
	used := map[budget.Key]int64{budget.RunCalls: int64(s.Ledger.Iteration)}
	for _, record := range s.Ledger.Items {
		used[budget.RunCost] += int64(record.Spend.Cost)
		used[budget.RunTokens] += int64(record.Spend.Tokens)
	}
	for _, entry := range s.log.entries {
		used[budget.RunSeconds] += int64(entry.Duration.Seconds())
	}
	left := budget.Caps{}
	for unit, total := range s.Contract.Totals {
		left[unit] = budget.Cap{Value: max(0, total.Value-used[unit]), Source: total.Source}
	}
	return left
}
