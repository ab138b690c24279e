package config

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/catalog"
)

var update = flag.Bool("update", false, "write the catalogue's engines into config.schema.json")

// withEngines puts the names of the CLIs into each of the schema's lists of engines. Those are the
// lists that hold the default engine. They keep their other values, such as command and none.
func withEngines(schema string, clis []string) (updated string, lists int) {
	list := regexp.MustCompile(`\[("[\w-]+", )*"` + catalog.Default + `"(, "[\w-]+")*\]`)
	updated = list.ReplaceAllStringFunc(schema, func(old string) string {
		lists++
		names := slices.Clone(clis)
		for _, other := range []string{catalog.Command, noReviewer} {
			if strings.Contains(old, `"`+other+`"`) {
				names = append(names, other)
			}
		}
		return `["` + strings.Join(names, `", "`) + `"]`
	})
	return updated, lists
}

func TestTheSchemaListsTheCatalog(t *testing.T) {
	var clis []string
	for _, engine := range catalog.Engines() {
		clis = append(clis, engine.Name)
	}
	want, lists := withEngines(schemaText, clis)
	if lists != 4 {
		t.Fatalf("found %d lists of engines, not 4; keep each on one line", lists)
	}
	if *update {
		if err := os.WriteFile("config.schema.json", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != schemaText {
		t.Error("config.schema.json is out of date; run go generate ./internal/catalog")
	}
}
