package project

import (
	"cmp"
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	makeRule      = lazy.Regexp(`^([\w./ -]+?) *::?(?:$|([^=:].*))`)
	makeVariable  = lazy.Regexp(`^(?:export +)?(\w+) *[:?]*= *(.*)`)
	makeReference = lazy.Regexp(`\$\$|\$[({](\w+)[)}]`)
)

// makefile is as much of a Makefile as tells which programs a target starts.
type makefile struct {
	first     string // the default target
	rules     map[string]*rule
	variables map[string]string
}

type rule struct{ needs, recipe []string }

func (f folder) makefile() makefile {
	m := makefile{rules: map[string]*rule{}, variables: map[string]string{"MAKE": "make"}}
	text := cmp.Or(f.text("GNUmakefile"), f.text("makefile"), f.text("Makefile"))
	var targets []string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if command, inRecipe := strings.CutPrefix(line, "\t"); inRecipe {
			for _, target := range targets {
				m.rules[target].recipe = append(m.rules[target].recipe, strings.TrimLeft(command, "@+ \t"))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if variable := makeVariable().FindStringSubmatch(line); variable != nil {
			m.variables[variable[1]] = strings.TrimSpace(variable[2])
		} else if match := makeRule().FindStringSubmatch(line); match != nil {
			targets = strings.Fields(match[1])
			m.addRules(targets, strings.Fields(match[2]))
		}
	}
	m.first = cmp.Or(m.first, "all")
	return m
}

func (m *makefile) addRules(targets, needs []string) {
	for _, target := range targets {
		if m.rules[target] == nil {
			m.rules[target] = &rule{}
		}
		m.rules[target].needs = append(m.rules[target].needs, needs...)
		if m.first == "" && !strings.HasPrefix(target, ".") {
			m.first = target
		}
	}
}

// expand turns a line of a recipe into shell text. A variable that is not known stays, and reads as a command's output.
func (m makefile) expand(line string) string {
	for range deepest {
		if len(line) > largestFile {
			return ""
		}
		line = makeReference().ReplaceAllStringFunc(line, func(reference string) string {
			return cmp.Or(m.variables[strings.Trim(reference, "$(){}")], reference)
		})
	}
	return strings.NewReplacer("$$", "$", "$(shell ", "$(").Replace(line)
}

// targetsOf reads a call of make: the folder that it works in, and the targets that it names.
func targetsOf(c call) (dir string, targets []string) {
	dir = c.dir
	for i, word := range c.words[1:] {
		switch before := c.words[i]; {
		case before == "-C":
			dir = path.Join(dir, word)
		case before == "-f", strings.HasPrefix(word, "-"), strings.Contains(word, "="):
		case strings.Trim(word, "0123456789") != "":
			targets = append(targets, word)
		}
	}
	return dir, targets
}

// recipesOf gives the lines that a call of make runs.
func (f follower) recipesOf(c call) (scripts []innerScript) {
	dir, targets := targetsOf(c)
	m := f.root.sub(dir).makefile()
	if targets == nil {
		targets = []string{m.first}
	}
	for _, target := range targets {
		from := c
		from.dir = dir
		from.target = cmp.Or(c.target, target)
		for _, line := range f.linesOf(m, dir+" "+from.target, target) {
			scripts = append(scripts, innerScript{m.expand(line), from})
		}
	}
	return scripts
}

// linesOf gives a target's recipe after those of its prerequisites, each once within a scope.
func (f follower) linesOf(m makefile, scope, target string) (lines []string) {
	found := m.rules[target]
	if found == nil || !f.isNew(scope+" "+target) {
		return nil
	}
	for _, need := range found.needs {
		lines = append(lines, f.linesOf(m, scope, need)...)
	}
	return append(lines, found.recipe...)
}
