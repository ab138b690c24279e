package config

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

// mostValues is more than a file at the limit can hold without aliases.
const mostValues = Limit

// checkStructure finds repeated keys, values that do not fit their tags, and aliases that expand without bound.
// The YAML library finds them too when it decodes, but it compares each key of a map with every other.
// Errors have the library's form.
func checkStructure(document *yaml.Node) error {
	_, err := valueCounts{}.count(document)
	return err
}

// valueCounts holds how many values each anchor stands for. While one is being counted, it has 0.
type valueCounts map[*yaml.Node]int

func (counts valueCounts) count(node *yaml.Node) (int, error) {
	switch node.Kind {
	case yaml.AliasNode:
		if counts[node.Alias] == 0 {
			return 0, fmt.Errorf("line %d: anchor '%s' value contains itself", node.Line, node.Value)
		}
		return counts[node.Alias], nil
	case yaml.ScalarNode:
		if err := node.Decode(new(any)); err != nil {
			return 0, fmt.Errorf("line %d: %q is not a %s", node.Line, node.Value, node.Tag)
		}
	case yaml.MappingNode:
		if err := checkKeys(node); err != nil {
			return 0, err
		}
	}
	total := 1
	for _, child := range node.Content {
		values, err := counts.count(child)
		if err != nil {
			return 0, err
		}
		total += values
		if total > mostValues {
			return 0, fmt.Errorf("line %d: document contains excessive aliasing", node.Line)
		}
	}
	if node.Anchor != "" {
		counts[node] = total
	}
	return total, nil
}

func checkKeys(mapping *yaml.Node) error {
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if target(key).Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: a key must be a word", key.Line)
		}
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: mapping key %q already defined at line %d", key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
		isNoMap := func(merged *yaml.Node) bool { return target(merged).Kind != yaml.MappingNode }
		if key.Tag == "!!merge" && slices.ContainsFunc(mergedBy(pair[1]), isNoMap) {
			return fmt.Errorf("line %d: only maps can be merged with <<", key.Line)
		}
	}
	return nil
}

// mergedBy gives the maps that the value of a << key names.
func mergedBy(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}
