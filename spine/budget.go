package spine

import (
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/prosebudget"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

// readBudget adds what a budget file states to the caps and the constraints.
func readBudget(file *source, caps *limits.Set, constraints *Constraints) {
	if !file.exists || file.problems != nil {
		return
	}
	before := len(caps.Problems)
	prose := readYAMLBudget(file, caps, constraints)
	prosebudget.Read(caps, file.path, prose)
	switches.Read(caps, file.path, prose, switches.InBudget)
	constraints.readDenylist(file.path, prose)

	refused := problemsOf(caps.Problems[before:]...).Err() != nil
	hasYAML := len(prose) < len(file.lines())
	if refused || hasYAML || !caps.IsEmpty() {
		return
	}
	const fix = `; write a line such as "Max tokens per day: 100k"`
	top := diag.At(file.path, 1)
	if inLoopDir(file.path) {
		caps.Refuse(top, "invalid_budget", "no cap can be read from this file"+fix)
	} else {
		caps.Warn(top, "no_caps", "this file states no cap that can be enforced, so the defaults apply"+fix)
	}
}

// capLoop gives caps to a loop that has no row in the budget's table. Read does this for the loop named "default".
func (s *Spine) capLoop(loop string) Problems {
	problems := problemsOf(s.rows.CapUnlisted(s.Budget, loop)...)
	for i := range problems {
		problems[i].Loop = loop
	}
	return problems
}
