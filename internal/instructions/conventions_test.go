package instructions

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheTemplateIsFoundWhereGitHubLooks(t *testing.T) {
	for names, want := range map[string]string{
		"README.md":                     "",
		"docs/pull_request_template.md": "docs/pull_request_template.md",
		"pull_request_template.txt .github/PULL_REQUEST_TEMPLATE.md":            ".github/PULL_REQUEST_TEMPLATE.md",
		".github/PULL_REQUEST_TEMPLATE/bug.md":                                  ".github/PULL_REQUEST_TEMPLATE/bug.md",
		"PULL_REQUEST_TEMPLATE/bug.md PULL_REQUEST_TEMPLATE/default.md":         "PULL_REQUEST_TEMPLATE/default.md",
		".github/PULL_REQUEST_TEMPLATE/a.md .github/PULL_REQUEST_TEMPLATE/b.md": "",
	} {
		files := fstest.MapFS{}
		for name := range strings.FieldsSeq(names) {
			files[name] = &fstest.MapFile{Data: []byte(name)}
		}
		if got := PullTemplate(files); got != want {
			t.Errorf("among %s: got %q, want %q", names, got, want)
		}
	}
}
