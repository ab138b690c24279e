package spine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/rules"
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

	MaxFilesSource string // the file and line that set MaxFiles
}

func (c *Constraints) limitFiles(limit int, source string) {
	if limit > 0 && (c.MaxFiles == 0 || limit < c.MaxFiles) {
		c.MaxFiles = limit
		c.MaxFilesSource = source
	}
}

func (c *Constraints) read(file *source) (problems Problems) {
	c.Text = file.text
	for _, s := range rules.Statements(file.path, file.lines()) {
		if !c.enforce(s) && s.IsRule() {
			c.Asked = append(c.Asked, Rule{s.Text, s.String()})
		}
		for _, pattern := range s.Forbidden() {
			if len(pattern) > 2 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
				if _, err := regexp.Compile(pattern[1 : len(pattern)-1]); err != nil {
					message := err.Error() + "; correct it, or drop the slashes to forbid the text itself"
					problems = append(problems, errorAt(s.File, s.Line, "invalid_pattern", message))
					continue
				}
			}
			c.Forbidden = append(c.Forbidden, Rule{pattern, s.String()})
		}
	}
	return problems
}

// enforce takes what code can enforce from a statement, and reports whether that was all of it.
func (c *Constraints) enforce(s rules.Statement) bool {
	paths, whole := s.Denied()
	c.Deny = appendRules(c.Deny, paths, s.Place)
	checks := s.Checks()
	c.Checks = appendRules(c.Checks, checks, s.Place)
	limit := s.MaxFiles()
	c.limitFiles(limit, s.String())
	return whole || checks != nil || limit > 0 || s.Forbidden() != nil
}

func appendRules(list []Rule, texts []string, at diag.Place) []Rule {
	for _, text := range texts {
		list = append(list, Rule{text, at.String()})
	}
	return list
}

// denyList takes a YAML list of patterns.
func (c *Constraints) denyList(file, key string, node *yaml.Node) (problems Problems) {
	patterns := node.Content
	if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
		message := key + ` must be a list; write each pattern on a line of its own, after "- "`
		return Problems{errorAt(file, node.Line, "invalid_value", message)}
	}
	for _, pattern := range patterns {
		if pattern.Kind != yaml.ScalarNode || strings.TrimSpace(pattern.Value) == "" {
			message := "this entry of " + key + ` is not a pattern; write one such as "secrets/", in quotes`
			problems = append(problems, errorAt(file, pattern.Line, "invalid_value", message))
			continue
		}
		c.Deny = append(c.Deny, Rule{pattern.Value, diag.At(file, pattern.Line).String()})
	}
	return problems
}

// readGate reads gate.yaml. A file of that name with neither of its keys is another tool's.
func (c *Constraints) readGate(file *source) (problems Problems) {
	if file.problems != nil || !plaintext.ContainsAny(strings.ToLower(file.text), "denylist", "maxfiles") {
		return nil
	}
	var document yaml.Node
	everyLine := slices.Repeat([]bool{true}, len(file.lines()))
	if err := yaml.Unmarshal([]byte(yamlText(file.lines(), everyLine)), &document); err != nil {
		return Problems{budgetSyntax(file, err)}
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		key := strings.ToLower(pair[0].Value)
		value := pair[1]
		switch {
		case key == "denylist":
			problems = append(problems, c.denyList(file.path, key, value)...)
		case key == "maxfiles" && plaintext.Number(value.Value) > 0:
			c.limitFiles(plaintext.Number(value.Value), fmt.Sprintf("%s:%d", file.path, value.Line))
		case key == "maxfiles" && value.Tag != "!!null":
			message := fmt.Sprintf("maxFiles cannot be %q; write a whole number above 0", value.Value)
			problems = append(problems, errorAt(file.path, value.Line, "invalid_value", message))
		}
	}
	return problems
}

// readDenylist takes the denied paths, and any limit on files, that a budget states in prose.
func (c *Constraints) readDenylist(file string, lines []markdown.Line) {
	for _, s := range rules.Statements(file, lines) {
		paths, _ := s.Denied()
		c.Deny = appendRules(c.Deny, paths, s.Place)
		c.limitFiles(s.MaxFiles(), s.String())
	}
}
