package proof

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// makefile is as much of one as tells which edits bear on a goal.
type makefile struct {
	rules     []makeRule
	settings  []string // variables, conditions and includes, which may bear on any rule
	variables map[string]string
}

type makeRule struct{ targets, needs, recipe []string }

var (
	makeAssignment = lazy.Regexp(`^(?:export |override )*([\w.]+)\s*[:?+!]*=\s*(.*)`)
	makeVariable   = lazy.Regexp(`\$\$|\$[({](\w+)[)}]`)
)

func readMakefile(text string) makefile {
	m := makefile{variables: map[string]string{"MAKE": "make"}}
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r", ""), "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		uncommented, _, _ := strings.Cut(trimmed, "#")
		targets, rest, isRule := strings.Cut(uncommented, ":")
		assignment := makeAssignment().FindStringSubmatch(uncommented)
		switch {
		case uncommented == "":
		case line[0] == '\t' && len(m.rules) > 0:
			last := &m.rules[len(m.rules)-1]
			last.recipe = append(last.recipe, trimmed)
		case assignment == nil && isRule:
			needs, recipe, _ := strings.Cut(rest, ";")
			m.rules = append(m.rules, makeRule{strings.Fields(targets), strings.Fields(needs), []string{recipe}})
		default:
			m.settings = append(m.settings, strings.Join(strings.Fields(uncommented), " "))
			if assignment != nil {
				m.variables[assignment[1]] = assignment[2]
			}
		}
	}
	return m
}

func (m makefile) expand(text string) string {
	for range 4 {
		text = makeVariable().ReplaceAllStringFunc(text, func(use string) string {
			return cmp.Or(m.variables[strings.Trim(use, "$(){}")], use)
		})
	}
	return strings.ReplaceAll(text, "$$", "$")
}

// defaultGoals are what make builds when it is given no goal.
func (m makefile) defaultGoals() []string {
	first := slices.IndexFunc(m.rules, func(r makeRule) bool { return !r.general() && !r.phony() })
	if first < 0 {
		return nil
	}
	if named := m.variables[".DEFAULT_GOAL"]; named != "" {
		return strings.Fields(named)
	}
	return m.rules[first].targets
}

// reach returns the rules that goals depend on, with those that could apply to any goal.
func (m makefile) reach(goals []string) (rules []makeRule, targets []string) {
	if len(goals) == 0 {
		goals = m.defaultGoals()
	}
	targets = slices.Clone(goals)
	taken := map[int]bool{}
	for next := 0; next < len(targets); next++ {
		for i, r := range m.rules {
			if !taken[i] && r.appliesTo(targets[next]) {
				taken[i] = true
				rules = append(rules, r)
				targets = append(targets, strings.Fields(m.expand(strings.Join(r.needs, " ")))...)
			}
		}
	}
	return rules, targets
}

func (r makeRule) appliesTo(target string) bool {
	return !r.phony() && (r.general() || slices.Contains(r.targets, target))
}

func (r makeRule) phony() bool { return slices.Contains(r.targets, ".PHONY") }

func (r makeRule) general() bool {
	return slices.ContainsFunc(r.targets, func(t string) bool { return t[0] == '.' || strings.ContainsAny(t, "$%") })
}

func (r makeRule) equal(other makeRule) bool {
	sameHeader := slices.Equal(r.targets, other.targets) && slices.Equal(r.needs, other.needs)
	return sameHeader && slices.Equal(r.recipe, other.recipe)
}

func (m makefile) phony(target string) bool {
	return slices.ContainsFunc(m.rules, func(r makeRule) bool { return r.phony() && slices.Contains(r.needs, target) })
}

var notAGoal = lazy.Regexp(`^-|=|^\d+$`)

func (t *trail) make(args []string, at place) {
	dir, args := option(args, "-C --directory")
	file, args := option(args, "-f --file")
	at.dir = path.Join(at.dir, dir)
	at.script = ""
	goals := slices.DeleteFunc(slices.Clone(args), notAGoal().MatchString)
	for name := range strings.FieldsSeq(cmp.Or(file, "GNUmakefile makefile Makefile")) {
		name = path.Join(at.dir, name)
		before, after := t.versions(name)
		if before != "" {
			t.makefile(name, goals, at)
			return
		}
		if after != "" && path.Base(name) != "Makefile" && file == "" {
			const message = "make would read this new file in place of the Makefile that the command %q runs"
			t.warn(Warning{
				Kind:    MakefileShadowed,
				Path:    name,
				Subject: at.command,
				Message: fmt.Sprintf(message, at.command),
				Grave:   true,
			})
		}
	}
}

func (t *trail) makefile(name string, goals []string, at place) {
	if !t.first(append([]string{"make", name}, goals...)...) {
		return
	}
	before, after := t.versions(name)
	old := readMakefile(before)
	now := readMakefile(after)
	rules, targets := old.reach(goals)
	rulesNow, _ := now.reach(goals)
	if !slices.EqualFunc(rules, rulesNow, makeRule.equal) || !slices.Equal(old.settings, now.settings) {
		t.warn(Warning{
			Kind:    MakeRuleChanged,
			Path:    name,
			Subject: at.command,
			Message: fmt.Sprintf("a rule or variable that the command %q runs was changed", at.command),
			Grave:   true,
		})
	}
	for _, r := range rules {
		for _, line := range r.recipe {
			t.shell(strings.TrimLeft(old.expand(line), "@-+ "), at)
		}
		t.upToDate(r, now, at)
	}
	t.includes(old, targets, at)
}

// upToDate finds a new file with a target's name, for which make would skip the recipe.
func (t *trail) upToDate(r makeRule, m makefile, at place) {
	for _, target := range r.targets {
		name := path.Join(at.dir, target)
		for _, c := range t.changes {
			if m.phony(target) || !strings.HasPrefix(c.Path+"/", name+"/") {
				continue
			}
			if _, err := fs.Stat(t.base, name); err != nil {
				const message = "with this new file make takes the target %q for done, and the command %q skips it"
				t.warn(Warning{
					Kind:    MakeTargetFaked,
					Path:    c.Path,
					Subject: at.command,
					Detail:  target,
					Message: fmt.Sprintf(message, target, at.command),
					Grave:   true,
				})
			}
		}
	}
}

func (t *trail) includes(m makefile, targets []string, at place) {
	targets = slices.Compact(slices.Sorted(slices.Values(targets)))
	for _, setting := range m.settings {
		words := strings.Fields(m.expand(setting))
		if len(words) == 0 || !among(words[0], "include -include sinclude") {
			continue
		}
		for _, name := range words[1:] {
			name = path.Join(at.dir, name)
			if t.first("include", name, at.command) {
				t.makefile(name, targets, at)
			}
		}
	}
}
