package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// The most that a manifest may be, with its aliases written out.
const (
	largestManifest = 1 << 20
	maxValues       = 100_000
	maxDepth        = 100
)

const knownTags = "!!str !!int !!float !!bool !!null !!map !!seq !!merge !!timestamp !!binary !!set !!omap !!pairs"

// manifest reads YAML 1.1 into the values of JSON.
func (r *reader) manifest() record {
	rec := record{file: r.manifestPath()}
	raw, ok := r.readFile(rec.file, largestManifest)
	if !ok || !r.isUTF8(rec.file, raw) {
		return rec
	}
	c := converter{lines: map[string]int{}}
	value, err := c.document(raw)
	rec.lines = func() map[string]int { return c.lines }
	switch fields, isObject := value.(object); {
	case err != nil:
		problem := spine.YAMLProblem(rec.file, err)
		problem.Code = "schema_violation"
		r.problems = append(r.problems, problem)
	case c.fault != "":
		r.fail(rec.file, c.faultLine, "schema_violation", c.fault, c.fix)
	case !isObject:
		r.fail(rec.file, 1, "schema_violation",
			"holds "+shown(value)+" instead of a manifest", "write it as keys and values")
	default:
		rec.fields = fields
	}
	return rec
}

// converter stops at its first fault.
type converter struct {
	lines       map[string]int
	values      int
	textWritten int
	fault, fix  string
	faultLine   int
}

func (c *converter) refuse(node *yaml.Node, fault, fix string) {
	if c.fault == "" {
		c.faultLine = node.Line
		c.fault = fault
		c.fix = fix
	}
}

func (c *converter) document(raw []byte) (any, error) {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(raw))
	err := decoder.Decode(&first)
	if err == nil {
		err = decoder.Decode(&second)
		if err == nil {
			c.refuse(&second, "holds a second YAML document", "keep one")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(first.Content) == 0 {
		return nil, nil
	}
	return c.value(first.Content[0], nil, 0), nil
}

func (c *converter) value(node *yaml.Node, steps []string, depth int) any {
	c.values++
	c.textWritten += len(node.Value)
	if c.values > maxValues || depth > maxDepth || c.textWritten > 8*largestManifest {
		c.refuse(node,
			"nests too deeply, or has aliases that expand without bound", "write out the values that it needs")
	}
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(strings.Fields(knownTags), node.Tag) {
		c.refuse(node, "has the unknown tag "+shown(node.Tag), "remove the tag, or put the value in quotes")
	}
	switch {
	case c.fault != "":
		return nil
	case node.Kind == yaml.AliasNode:
		return c.value(node.Alias, steps, depth+1)
	case node.Kind == yaml.MappingNode:
		return c.mapping(node, steps, depth)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, element := range node.Content {
			list[i] = c.value(element, c.step(steps, strconv.Itoa(i), element.Line), depth+1)
		}
		return list
	}
	return scalar(node)
}

// step records a line, as far down as any schema looks.
func (c *converter) step(steps []string, name string, line int) []string {
	steps = append(steps, name)
	if len(steps) <= maxLocatedDepth {
		c.lines[route(steps)] = line
	}
	return steps
}

// mapping lets the last of two equal keys win, and any key win over a merged one.
func (c *converter) mapping(node *yaml.Node, steps []string, depth int) object {
	merged := object{}
	own := object{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag == "!!merge" {
			c.merge(merged, pair[0], c.value(pair[1], steps, depth+1))
			continue
		}
		key := c.value(pair[0], steps, depth+1)
		if as[object](key) != nil || as[[]any](key) != nil {
			c.refuse(pair[0], "has "+shown(key)+" as a key", "put the text in quotes")
			break
		}
		name := fmt.Sprint(key)
		own[name] = c.value(pair[1], c.step(steps, name, pair[0].Line), depth+1)
	}
	maps.Copy(merged, own)
	return merged
}

func (c *converter) merge(into object, key *yaml.Node, value any) {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		if as[object](source) == nil {
			c.refuse(key, "merges "+shown(source), "give << a mapping, or a list of them")
		}
		maps.Copy(into, as[object](source))
	}
}

var (
	yamlInteger = lazy.Regexp(`^[-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)$`)
	yamlFloat   = lazy.Regexp(`^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?` + // decimal
		`|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*` + // base 60
		`|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	yamlDate = lazy.Regexp(`^\d{4}-(\d\d-\d\d` + // a day alone
		`|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
)

// scalar types a value by the rules of YAML 1.1, which the library does not follow.
// A number that JSON cannot spell, and a date, keep their text and match no type that a manifest asks for.
func scalar(node *yaml.Node) any {
	text := node.Value
	if node.Style != 0 && (node.Tag == "!!str" || node.Tag == "!!binary") {
		return text
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	switch {
	case !strings.ContainsAny(text[:1], "+-.0123456789"):
		return text
	case yamlInteger().MatchString(text):
		return integer(strings.ReplaceAll(text, "_", ""))
	case yamlFloat().MatchString(text), yamlDate().MatchString(text):
		return json.Number(strings.ReplaceAll(text, "_", ""))
	}
	return text
}

// integer reads bases 2, 8, 10, 16 and 60.
func integer(text string) json.Number {
	var sum float64
	for digit := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		base := 0
		if strings.Contains(text, ":") {
			base = 10
		}
		n, _ := strconv.ParseUint(digit, base, 64)
		sum = finite(sum*60 + float64(n))
	}
	if text[0] == '-' {
		sum = -sum
	}
	return json.Number(strconv.FormatFloat(sum, 'f', -1, 64))
}
