package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/starter"
)

// rule is a part of the config's schema.
type rule struct {
	Ref            string `json:"$ref"`
	Description    string
	Deprecated     bool
	Enum, Examples []string
	Properties     map[string]*rule
	Named          json.RawMessage  `json:"additionalProperties"`
	Defs           map[string]*rule `json:"$defs"`
	Then, Items    *rule
}

func readSchema(t *testing.T) (root *rule) {
	if err := json.Unmarshal(config.Schema(), &root); err != nil {
		t.Fatal(err)
	}
	return root
}

// schemaKeys gives the accepted keys that have an effect.
func schemaKeys(root *rule) map[string]*rule {
	keys := acceptedKeys(root)
	maps.DeleteFunc(keys, func(_ string, key *rule) bool { return key.Deprecated })
	return keys
}

// acceptedKeys gives every key by its path, such as mcp.NAME.url. Those of loops repeat the top level's.
func acceptedKeys(root *rule) map[string]*rule {
	keys := map[string]*rule{}
	var walk func(prefix string, r *rule)
	walk = func(prefix string, r *rule) {
		r = cmp.Or(root.Defs[strings.TrimPrefix(r.Ref, "#/$defs/")], r)
		for name, key := range r.Properties {
			keys[prefix+name] = key
			walk(prefix+name+".", key)
		}
		if named := new(rule); json.Unmarshal(r.Named, named) == nil && named.Ref != "#" {
			walk(prefix+"NAME.", named)
		}
	}
	walk("", root)
	return keys
}

// fieldKeys gives the same paths for the fields that a config is decoded into.
func fieldKeys(prefix string, of reflect.Type) (keys []string) {
	if of.Kind() == reflect.Map || of == reflect.TypeFor[config.Services]() {
		return fieldKeys(prefix+"NAME.", of.Elem())
	}
	if of.Kind() != reflect.Struct || of == reflect.TypeFor[config.Commands]() {
		return nil
	}
	for field := range of.Fields() {
		if name := cmp.Or(field.Tag.Get("yaml"), strings.ToLower(field.Name)); name == ",inline" {
			keys = append(keys, fieldKeys(prefix, field.Type)...)
		} else if name != "-" && field.IsExported() {
			keys = append(append(keys, prefix+name), fieldKeys(prefix+name+".", field.Type)...)
		}
	}
	return keys
}

func TestManualListsConfigKeys(t *testing.T) {
	keys := schemaKeys(readSchema(t))
	manual := readPage(t, "docs/config.md")
	listed := manual.names("Key")
	for _, row := range manual.rows("Under") {
		for _, parent := range row[0] {
			for _, key := range row[1] {
				listed = append(listed, parent+"."+key)
			}
		}
	}
	for _, row := range manual.rows("Gate and field") {
		field := "gates." + row[0][0]
		listed = append(listed, field, field[:strings.LastIndex(field, ".")])
		agree(t, "docs/config.md, values of "+field, row[2], cmp.Or(keys[field], &rule{}).Enum)
	}
	agree(t, "docs/config.md, keys", listed, slices.Collect(maps.Keys(keys)))
}

func TestManualSchemaDescribesWhatIsRead(t *testing.T) {
	var described []string
	for path, key := range schemaKeys(readSchema(t)) {
		if key.Description == "" {
			t.Errorf("the schema has no description of %s for editors", path)
		}
		if !strings.Contains(path, ".models.") { // roles are the keys of a map
			described = append(described, path)
		}
	}
	read := slices.Concat([]string{"loops"}, fieldKeys("", reflect.TypeFor[config.Config]()), fieldKeys("", reflect.TypeFor[config.Loop]()))
	agree(t, "the schema, keys", described, read)
}

func TestManualListsEnginesAndPatterns(t *testing.T) {
	schema := readSchema(t)
	engines := config.Engines()
	engine := schema.Defs["engine"]
	agree(t, "the schema, engine", schema.Properties["engine"].Then.Enum, engines)
	agree(t, "the schema, reviewer", schema.Properties["reviewer"].Then.Enum, append(engines, "none"))
	agree(t, "the schema, an engine's name", engine.Properties["name"].Enum, engines)
	agree(t, "the schema, an engine's examples", append(engine.Examples, "command"), engines)
	agree(t, "docs/engines.md", readPage(t, "docs/engines.md").names("Engine"), engines)
	agree(t, "docs/loops.md", readPage(t, "docs/loops.md").names("Pattern"), starter.Patterns())
}
