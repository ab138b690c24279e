package contract

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/loopbeat/loopbeat/spine"
)

//go:embed schemas/*.json
var schemaFiles embed.FS

// kind is a type of record. Its schema is compiled when a record of it is first met.
type kind struct {
	id     string
	schema func() *jsonschema.Schema
}

var (
	manifestKind = newKind("manifest")
	stateKind    = newKind("state")
	tasksKind    = newKind("tasks")
	terminalKind = newKind("terminal")
	repairKind   = newKind("repair")
	rolloutKind  = newKind("rollout")
	receiptKind  = newKind("receipt")
)

func newKind(name string) kind {
	return kind{"loop-engineer/" + name + "@1", sync.OnceValue(func() *jsonschema.Schema {
		text, _ := schemaFiles.ReadFile("schemas/" + name + ".json")
		compiler := jsonschema.NewCompiler()
		address := "loopbeat:///" + name
		if err := compiler.AddResource(address, bytes.NewReader(text)); err != nil {
			panic(err)
		}
		return compiler.MustCompile(address)
	})}
}

// validate reports every place where a parsed record breaks its schema.
func (r *reader) validate(k kind, rec record) {
	var broken *jsonschema.ValidationError
	if rec.fields == nil || r.hasEnough(rec) || !errors.As(k.schema().Validate(bounded(rec.fields)), &broken) {
		return
	}
	found := leaves(broken)
	slices.SortFunc(found, func(a, b *jsonschema.ValidationError) int {
		byPlace := strings.Compare(a.InstanceLocation, b.InstanceLocation)
		return cmp.Or(byPlace, strings.Compare(a.KeywordLocation, b.KeywordLocation))
	})
	for _, leaf := range found {
		if !r.hasEnough(rec) {
			r.explain(k, rec, leaf)
		}
	}
}

func (r *reader) hasEnough(rec record) bool {
	return r.failures(rec.file, "schema_violation") >= maxOfAKind
}

// bounded copies a value with its numbers as floats: the validator would work 1e999999999 out in full.
func bounded(value any) any {
	switch value := value.(type) {
	case object:
		fields := make(object, len(value))
		for key, field := range value {
			fields[key] = bounded(field)
		}
		return fields
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = bounded(element)
		}
		return list
	case json.Number:
		if n, err := value.Float64(); err == nil {
			return n
		}
		return math.Pi // a number, and not a whole one
	}
	return value
}

func leaves(broken *jsonschema.ValidationError) (found []*jsonschema.ValidationError) {
	if len(broken.Causes) == 0 {
		return []*jsonschema.ValidationError{broken}
	}
	for _, cause := range broken.Causes {
		found = append(found, leaves(cause)...)
	}
	return found
}

func (r *reader) explain(k kind, rec record, broken *jsonschema.ValidationError) {
	steps, value, rule := follow(broken.InstanceLocation, rec.fields, k.schema())
	name := brief(strings.Join(steps, "."))
	if !strings.HasSuffix(broken.KeywordLocation, "/required") {
		r.fail(rec.file, rec.line(steps...), "schema_violation",
			name+" cannot be "+shown(value), "make it "+wanted(rule, value))
		return
	}
	for _, key := range rule.Required {
		if _, present := as[object](value)[key]; !present {
			r.fail(rec.file, rec.line(steps...), "schema_violation",
				strings.TrimPrefix(name+"."+key, ".")+" is missing", "add it, as "+wanted(rule.Properties[key], nil))
		}
	}
}

// follow takes a JSON pointer through a value and its schema together.
func follow(pointer string, value any, rule *jsonschema.Schema) ([]string, any, *jsonschema.Schema) {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		step, _ = url.PathUnescape(step)
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		if list, isList := value.([]any); isList {
			index, _ := strconv.Atoi(step)
			value = list[index]
			rule = as[*jsonschema.Schema](rule.Items)
		} else {
			value = as[object](value)[steps[i]]
			rule = cmp.Or(rule.Properties[steps[i]], as[*jsonschema.Schema](rule.AdditionalProperties))
		}
	}
	return steps, value, rule
}

// wanted puts a rule into words.
func wanted(rule *jsonschema.Schema, got any) string {
	if len(rule.Constant) > 0 {
		constant, _ := json.Marshal(rule.Constant[0])
		return string(constant)
	}
	var choices []string
	for _, choice := range rule.Enum {
		choices = append(choices, cmp.Or(as[string](choice), "null"))
	}
	if nearest := spine.Nearest(brief(as[string](got)), choices); nearest != "" && !empty(got) {
		return nearest + ", or another of " + strings.Join(choices, ", ")
	} else if len(choices) > 0 {
		return "one of " + strings.Join(choices, ", ")
	}
	for _, name := range rule.Types {
		choices = append(choices, typeInWords(rule, name))
	}
	return strings.Join(choices, " or ")
}

func typeInWords(rule *jsonschema.Schema, name string) string {
	words := map[string]string{
		"string": "a string", "integer": "a whole number", "number": "a number",
		"boolean": "true or false", "array": "a list", "object": "an object", "null": "null",
	}[name]
	switch {
	case name == "string" && rule.MinLength > 0:
		return words + " that is not empty"
	case name != "null" && rule.Minimum != nil:
		return fmt.Sprintf("%s from %s up", words, rule.Minimum.RatString())
	}
	return words
}
