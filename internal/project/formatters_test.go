package project

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestFormatClashes(t *testing.T) {
	for _, c := range []struct{ file, text, command, want string }{
		{"README.md", "prettier than ever", "make test", "[]"},
		{".prettierrc", "{}", "", "[{prettier .prettierignore [.loop/ /STATE.md /TASKS.json]}]"},
		{"package.json", `{"scripts": {"lint": "markdownlint ."}}`, "", "[{markdownlint .markdownlintignore [.loop/ /STATE.md]}]"},
		{"README.md", "", "npx prettier --check .", "[{prettier .prettierignore [.loop/ /STATE.md /TASKS.json]}]"},
		{".prettierignore", ".loop/\r\n/STATE.md\n*.json", "", "[]"},
		{".prettierignore", "**/*.md\n!STATE.md\n# TASKS.json", "", "[{prettier .prettierignore [/STATE.md /TASKS.json]}]"},
		{".markdownlintignore", "/.loop/**\ndocs/STATE.md", "", "[{markdownlint .markdownlintignore [/STATE.md]}]"},
		{".markdownlint-cli2.jsonc", `{"ignores": [".loop/", "/STATE.md"]}`, "", "[]"},
	} {
		files := fstest.MapFS{c.file: {Data: []byte(c.text)}}
		got := FormatClashes(files, []string{c.command}, []string{".loop/state.md", ".loop/run-log.md", "STATE.md", "TASKS.json"})
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s with %q: got %v, want %s", c.file, c.text, got, c.want)
		}
	}
}
