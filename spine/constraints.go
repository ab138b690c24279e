package spine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Rule is one constraint and where it is stated, as "file:line".
type Rule struct{ Text, Source string }

// Constraints are the rules that people have set for the agent.
type Constraints struct {
	Deny      []Rule // gitignore patterns, from the budget, the constraints and gate.yaml
	Forbidden []Rule // literal text that may not be added; /slashes/ for a regular expression
	Checks    []Rule // shell commands that must pass
	MaxFiles  int    // in one change; 0 for no limit
	Asked     []Rule // what no code can enforce
	Text      string // the whole constraints file, for the prompt
}

func (c *Constraints) limitFiles(limit int) {
	if limit > 0 && (c.MaxFiles == 0 || limit < c.MaxFiles) {
		c.MaxFiles = limit
	}
}

func (c *Constraints) read(file *source) (problems Problems) {
	c.Text = file.text
	for _, s := range statements(file.path, file.lines()) {
		if !c.enforce(s) && s.isRule() {
			c.Asked = append(c.Asked, Rule{s.text, s.String()})
		}
		for _, pattern := range s.forbidden() {
			if len(pattern) > 2 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
				if _, err := regexp.Compile(pattern[1 : len(pattern)-1]); err != nil {
					problems = append(problems, errorAt(s.file, s.line, "invalid_pattern", err.Error()+"; correct it, or drop the slashes to forbid the text itself"))
					continue
				}
			}
			c.Forbidden = append(c.Forbidden, Rule{pattern, s.String()})
		}
	}
	return problems
}

// enforce takes what code can enforce from a statement, and reports whether that was all of it.
func (c *Constraints) enforce(s statement) bool {
	paths, whole := s.denied()
	c.Deny = appendRules(c.Deny, paths, s.place)
	checks := s.checks()
	c.Checks = appendRules(c.Checks, checks, s.place)
	limit := s.maxFiles()
	c.limitFiles(limit)
	return whole || checks != nil || limit > 0 || s.forbidden() != nil
}

func appendRules(rules []Rule, texts []string, at place) []Rule {
	for _, text := range texts {
		rules = append(rules, Rule{text, at.String()})
	}
	return rules
}

// denyList takes a YAML list of patterns.
func (c *Constraints) denyList(file, key string, node *yaml.Node) (problems Problems) {
	patterns := node.Content
	if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
		return Problems{errorAt(file, node.Line, "invalid_value", key+` must be a list; write each pattern on a line of its own, after "- "`)}
	}
	for _, pattern := range patterns {
		if pattern.Kind != yaml.ScalarNode || strings.TrimSpace(pattern.Value) == "" {
			problems = append(problems, errorAt(file, pattern.Line, "invalid_value", "this entry of "+key+" is not a pattern; write one such as \"secrets/\", in quotes"))
			continue
		}
		c.Deny = append(c.Deny, Rule{pattern.Value, place{file, pattern.Line}.String()})
	}
	return problems
}

// readGate reads gate.yaml. A file of that name with neither of its keys is another tool's.
func (c *Constraints) readGate(file *source) (problems Problems) {
	if file.problems != nil || !containsAny(strings.ToLower(file.text), "denylist", "maxfiles") {
		return nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(yamlText(file.lines(), slices.Repeat([]bool{true}, len(file.lines())))), &document); err != nil {
		return Problems{budgetSyntax(file, err)}
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		switch key, value := strings.ToLower(pair[0].Value), pair[1]; {
		case key == "denylist":
			problems = append(problems, c.denyList(file.path, key, value)...)
		case key == "maxfiles" && number(value.Value) > 0:
			c.limitFiles(number(value.Value))
		case key == "maxfiles" && value.Tag != "!!null":
			problems = append(problems, errorAt(file.path, value.Line, "invalid_value", fmt.Sprintf("maxFiles cannot be %q; write a whole number above 0", value.Value)))
		}
	}
	return problems
}
