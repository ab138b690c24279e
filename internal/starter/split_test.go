package starter

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestSplitWorkflowKeepsSecretsAndWritesApart(t *testing.T) {
	const project = "-- go.mod --\n-- package.json --\n{}\n-- .nvmrc --\n20.18.1\n-- .loop/config.yaml --\nsecrets: [NPM_TOKEN]\n"
	done := initWith(t, project, InitOptions{Split: true})
	text, _ := os.ReadFile(filepath.Join(done.Root, workflowPath))
	var parsed struct{ Jobs map[string]yaml.Node }
	if err := yaml.Unmarshal(text, &parsed); err != nil || len(parsed.Jobs) != 3 {
		t.Fatalf("want three jobs; got %v in\n%s", err, text)
	}
	for name, node := range parsed.Jobs {
		var job struct {
			Permissions map[string]string
			CacheMode   string `yaml:"cache-mode"`
		}
		if err := node.Decode(&job); err != nil {
			t.Fatal(err)
		}
		source, _ := yaml.Marshal(&node)
		isWork := name == "work"
		for _, word := range []string{"secrets.ANTHROPIC_API_KEY", "secrets.NPM_TOKEN", "setup-node"} {
			if strings.Contains(string(source), word) != isWork {
				t.Errorf("%s belongs in the work job alone; see\n%s", word, source)
			}
		}
		writes := slices.Contains(slices.Collect(maps.Values(job.Permissions)), "write")
		if writes == isWork || isWork && job.CacheMode != "read" {
			t.Errorf("the job %s may %+v", name, job)
		}
	}
	if next := strings.Join(done.Next, "\n"); !slices.Contains(done.Written, lintConfigPath) || !strings.Contains(next, lintConfigPath) {
		t.Errorf("wrote %q, and advises\n%s", done.Written, next)
	}
}

func TestSplitSaysWhatItKept(t *testing.T) {
	done := initWith(t, "-- "+workflowPath+" --\non: schedule\n", InitOptions{Split: true})
	if !strings.Contains(strings.Join(done.Warnings, "\n"), "is not split") || slices.Contains(done.Written, lintConfigPath) {
		t.Errorf("wrote %q, and warned %q", done.Written, done.Warnings)
	}
	done = initWith(t, "-- .github/actionlint.yml --\n{}\n", InitOptions{Split: true})
	if !strings.Contains(done.String(), "Add to .github/actionlint.yml") || slices.Contains(done.Written, lintConfigPath) {
		t.Errorf("got\n%s", done)
	}
}
