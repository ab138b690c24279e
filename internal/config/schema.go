package config

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

//go:embed config.schema.json
var schemaText string

const schemaURL = "loopbeat:///config.schema.json"

// schemaAt compiles the part of the schema at a JSON pointer.
func schemaAt(pointer string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.ExtractAnnotations = true
	if err := compiler.AddResource(schemaURL, strings.NewReader(schemaText)); err != nil {
		panic(err)
	}
	return compiler.MustCompile(schemaURL + "#" + pointer)
}

var wholeSchema = sync.OnceValue(func() *jsonschema.Schema { return schemaAt("") })

// Ready compiles the schema, which the first Load would otherwise wait for.
func Ready() { wholeSchema() }

func keysOf(schema *jsonschema.Schema) []string { return slices.Sorted(maps.Keys(schema.Properties)) }

// validate reports every place where the file breaks the schema, and the keys that have no effect.
func validate(name string, root *yaml.Node) spine.Problems {
	problems := ignoredKeys(name, root)
	var broken *jsonschema.ValidationError
	if errors.As(wholeSchema().Validate(toJSON(root)), &broken) {
		e := explainer{file: name, root: root, rules: map[string]*jsonschema.Schema{}, keys: map[*yaml.Node]keyIndex{}}
		problems = append(problems, e.explain(broken)...)
	}
	slices.SortStableFunc(problems, func(a, b spine.Problem) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// toJSON gives the value that the validator needs.
func toJSON(node *yaml.Node) any {
	node = target(node)
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for key, value := range pairs(node) {
			object[key.Value] = toJSON(value)
		}
		return object
	case yaml.SequenceNode:
		list := []any{}
		for _, element := range node.Content {
			list = append(list, toJSON(element))
		}
		return list
	}
	var number float64
	switch {
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	case node.Decode(&number) == nil && !math.IsNaN(number) && !math.IsInf(number, 0):
		return number
	}
	return node.Value
}

// explainer words the validator's errors. It remembers what it looks up, since a file may have thousands of them.
type explainer struct {
	file  string
	root  *yaml.Node
	rules map[string]*jsonschema.Schema // by JSON pointer
	keys  map[*yaml.Node]keyIndex
}

// keyIndex holds the keys and values of a mapping, by name.
type keyIndex map[string][2]*yaml.Node

func (e explainer) ruleAt(pointer string) *jsonschema.Schema {
	if e.rules[pointer] == nil {
		e.rules[pointer] = schemaAt(pointer)
	}
	return e.rules[pointer]
}

func (e explainer) keysIn(node *yaml.Node) keyIndex {
	if e.keys[node] == nil {
		e.keys[node] = keyIndex{}
		for _, pair := range flatten(node) {
			e.keys[node][pair[0].Value] = pair
		}
	}
	return e.keys[node]
}

func (e explainer) explain(broken *jsonschema.ValidationError) (problems spine.Problems) {
	if len(broken.Causes) > 0 {
		for _, cause := range broken.Causes {
			problems = append(problems, e.explain(cause)...)
		}
		return problems
	}
	_, pointer, _ := strings.Cut(broken.AbsoluteKeywordLocation, "#")
	cut := max(0, strings.LastIndex(pointer, "/"))
	rule := e.ruleAt(pointer[:cut])
	keyword := pointer[cut:]
	node, line, path := e.locate(broken.InstanceLocation)
	needsValue := strings.HasSuffix(pointer[:cut], "/command") || strings.HasSuffix(pointer[:cut], "/text")
	if node.Tag == "!!null" && !needsValue {
		return nil // A key with no value is unset.
	}
	fix := rule.Comment
	switch keyword {
	case "/additionalProperties":
		return unknownKeys(e.file, node, keysOf(rule))
	case "/enum":
		choices := make([]string, len(rule.Enum))
		for i, choice := range rule.Enum {
			choices[i] = fmt.Sprint(choice)
		}
		fix = suggest(node.Value, choices)
	case "/required":
		return spine.Problems{problem(e.file, line, "missing_key", path+" is incomplete; "+fix)}
	}
	message := fmt.Sprintf("%s cannot be %s; %s", path, shown(node), fix)
	return spine.Problems{problem(e.file, line, "invalid_value", message)}
}

func shown(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "this map"
	case yaml.SequenceNode:
		return "a list"
	}
	if _, err := strconv.ParseFloat(node.Value, 64); err == nil && node.Tag == "!!str" {
		return node.Value + " in quotes"
	}
	return strconv.Quote(secret.NewSet().Scrub(node.Value))
}

func unknownKeys(name string, node *yaml.Node, known []string) (problems spine.Problems) {
	for key := range pairs(node) {
		if !slices.Contains(known, key.Value) {
			message := fmt.Sprintf("unknown key %q; %s", key.Value, suggest(key.Value, known))
			problems = append(problems, problem(name, key.Line, "unknown_key", message))
		}
	}
	return problems
}

// locate follows a JSON pointer, and gives the node, the line of its key and its dotted path.
func (e explainer) locate(pointer string) (node *yaml.Node, line int, path string) {
	node = e.root
	line = node.Line
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		step, _ = url.PathUnescape(step)
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode {
			node = target(node.Content[index])
			line = node.Line
			continue
		}
		if pair, found := e.keysIn(node)[steps[i]]; found {
			line = pair[0].Line
			node = pair[1]
		}
	}
	return node, line, cmp.Or(strings.Join(steps, "."), "the file")
}

// ignoredKeys warns of keys that other tools for this layout define and that mean nothing in CI.
func ignoredKeys(name string, root *yaml.Node) (problems spine.Problems) {
	var walk func(*yaml.Node, *jsonschema.Schema)
	walk = func(node *yaml.Node, schema *jsonschema.Schema) {
		for key, value := range pairs(node) {
			if rule := schema.Properties[key.Value]; rule != nil && rule.Deprecated {
				advice := cmp.Or(rule.Comment, "it can be removed")
				problems = append(problems, spine.Problem{
					File: name, Line: key.Line, Severity: spine.Warning, Code: "ignored_key",
					Message: fmt.Sprintf("%q has no effect in loopbeat; %s", key.Value, advice),
				})
			} else if rule != nil {
				walk(value, rule)
			}
		}
	}
	walk(root, wholeSchema())
	return problems
}
