package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestAConfigThatCannotBeTrusted(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for n := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", n+1, n)
	}
	for text, want := range map[string]string{
		"verify:\n  a: x\n  b: y\n  a: z\n": `:4: not valid YAML: mapping key "a" already defined at line 2; keep one`,
		"level: L2\nverify: &v {a: *v}\n":   ":2: not valid YAML: anchor 'v' value contains itself",
		"verify: {<<: make}\n":              ":1: not valid YAML: only maps can be merged",
		"verify: {[a]: make}\n":             ":1: not valid YAML: a key must be a word",
		"repair_cap: !!int many\n":          `:1: not valid YAML: "many" is not a !!int`,
		"<<: [{level: L9}]\n":               `:1: level cannot be "L9"`,
		laughs:                              "excessive aliasing",
		"#" + strings.Repeat("x", Limit):    ":1: the file is over the limit of 1 MB",
	} {
		if _, problems := load(text); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", text, problems, want)
		}
	}
}

func TestAConfigAtTheLimitIsRead(t *testing.T) {
	const start = "loops:\n  a: &a {repair_cap: 7}\n  b: {<<: [*a, {repair_cap: 1, max_files: 3}]}\n#"
	loop := mustLoop(t, start+strings.Repeat("x", Limit-len(start)), "b")
	if loop.RepairCap != 7 || loop.MaxFiles != 3 {
		t.Errorf("got %+v", loop)
	}
}
