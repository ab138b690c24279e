package spine

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
)

// storedFiles gives the files of the fixtures whose names match a pattern.
func storedFiles(t *testing.T, pattern string) (files []txtar.File) {
	t.Helper()
	names, _ := filepath.Glob("testdata/" + pattern + ".txtar")
	for _, name := range names {
		stored, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, stored.Files...)
	}
	if files == nil {
		t.Fatalf("no fixture matches %s", pattern)
	}
	return files
}

// kindOf says whether a stored file is a "ledger", a "trace" or a "plan", or gives "".
func kindOf(name string) string {
	if name == LedgerPath {
		return "ledger"
	}
	return map[string]string{tracesDir: "trace", plansDir: "plan"}[path.Dir(name)]
}

// writtenAgain reads a ledger, a trace or a plan, and gives it as it would be stored.
func writtenAgain(file txtar.File) ([]byte, error) {
	records := Records{state: fstest.MapFS{file.Name: {Data: file.Data}}, written: Files{}}
	switch kindOf(file.Name) {
	case "trace":
		trace, err := records.Trace(file.Name)
		name, _ := records.AddTrace(trace)
		return records.written[name], err
	case "plan":
		plan, err := records.Plan(file.Name)
		return toYAML(plan), err
	}
	ledger, read := readLedger(records.state)
	return append([]byte(ledgerHeader), toYAML(ledger)...), read.problems.Err()
}

func TestFormat2KeepsEveryField(t *testing.T) {
	for _, file := range storedFiles(t, "format-2*") {
		if kindOf(file.Name) == "" {
			continue
		}
		if again, err := writtenAgain(file); err != nil || !bytes.Equal(again, file.Data) {
			t.Errorf("%s is written again as\n%s\n%v", file.Name, again, err)
		}
	}
}

func TestFormat2OpensWhole(t *testing.T) {
	files, _ := txtar.FS(&txtar.Archive{Files: storedFiles(t, "format-2")})
	now := time.Date(2026, 12, 26, 12, 0, 0, 0, time.UTC)
	s := Read(files, files, Paths{}, now)
	same(t, "problems and changes", []int{len(s.Problems), len(s.Changes())}, []int{0, 0})
	spent := budget.Sum(s.Charges(now), "", now).Daily
	same(t, "spent", []int64{spent.Runs, int64(spent.Cost)}, []int64{2, 1_800_000})
	same(t, "log entries", len(s.Log()), 2)
	same(t, "pauses", len(s.Budget.Pauses("default", now)), 1)
	same(t, "the state branch", s.Ledger.Base.Branch, "loopbeat-state")
	same(t, "T1", s.Ledger.Record(Key{Loop: "default", ID: "T1"}).Status, Covered)
}

// A field that is in no fixture could be renamed or dropped with no test noticing.
func TestEveryStoredFieldIsInAFixture(t *testing.T) {
	inFixtures := map[string]bool{}
	types := map[string]reflect.Type{
		"ledger": reflect.TypeFor[Ledger](), "trace": reflect.TypeFor[Trace](), "plan": reflect.TypeFor[Plan](),
	}
	tags := map[string]string{"ledger": "yaml", "trace": "json", "plan": "yaml"}
	for _, file := range storedFiles(t, "format-*") {
		kind := kindOf(file.Name)
		if kind == "" {
			continue
		}
		var content any
		if err := yaml.Unmarshal(file.Data, &content); err != nil { // JSON is YAML too.
			t.Fatalf("%s: %v", file.Name, err)
		}
		walkFields(types[kind], tags[kind], kind, content, func(field string, isSet bool) {
			inFixtures[field] = inFixtures[field] || isSet
		})
	}
	for kind, record := range types {
		walkFields(record, tags[kind], kind, nil, func(field string, _ bool) {
			if !inFixtures[field] {
				t.Errorf("%s is in no fixture; add it to testdata/format-2-fields.txtar, "+
					"or to a new fixture if that one has been released", field)
			}
		})
	}
}

// walkFields visits each stored field below a type, and says whether the decoded content has it.
func walkFields(of reflect.Type, tag, at string, content any, visit func(field string, isSet bool)) {
	switch {
	case storesItself(of):
	case of.Kind() == reflect.Pointer:
		walkFields(of.Elem(), tag, at, content, visit)
	case of.Kind() == reflect.Slice, of.Kind() == reflect.Map:
		walkFields(of.Elem(), tag, at, nil, visit)
		for _, element := range elementsOf(content) {
			walkFields(of.Elem(), tag, at, element, visit)
		}
	case of.Kind() == reflect.Struct:
		values, _ := content.(map[string]any)
		for i := range of.NumField() {
			field := of.Field(i)
			name, options, _ := strings.Cut(field.Tag.Get(tag), ",")
			switch {
			case name == "-", !field.IsExported():
			case options == "inline", tag == "json" && field.Anonymous && name == "":
				walkFields(field.Type, tag, at, content, visit)
			default:
				name = cmp.Or(name, strings.ToLower(field.Name))
				value, isSet := values[name]
				visit(at+"."+name, isSet)
				walkFields(field.Type, tag, at+"."+name, value, visit)
			}
		}
	}
}

func storesItself(of reflect.Type) bool {
	return of.Implements(reflect.TypeFor[encoding.TextMarshaler]()) || of.Implements(reflect.TypeFor[json.Marshaler]())
}

func elementsOf(content any) []any {
	elements, _ := content.([]any)
	byKey, _ := content.(map[string]any)
	for _, element := range byKey {
		elements = append(elements, element)
	}
	return elements
}
