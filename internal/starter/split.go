package starter

import (
	"io/fs"
	"strings"

	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	lintConfigPath = ".github/actionlint.yaml"
	lintConfig     = `paths:
  ` + workflowPath + `:
    ignore: ['unexpected key "cache-mode"'] # actionlint 1.7.12 is older than this key
`
)

func (s *initRun) beatsTemplate() string {
	if s.Split {
		return splitTemplate
	}
	return workflowTemplate
}

// prepareSplit gives the files that a split workflow needs beside itself, and says what init cannot do for it.
func (s *initRun) prepareSplit(snapshot *store.Snapshot) spine.Files {
	if !s.Split {
		return nil
	}
	if s.writesLintConfig(snapshot) {
		return spine.Files{lintConfigPath: []byte(lintConfig)}
	}
	kept, err := fs.ReadFile(snapshot.Files, workflowPath)
	switch {
	case err != nil:
		const where = "so that actionlint takes the workflow"
		s.done.Add = append(s.done.Add, Addition{File: ownLintConfig(snapshot), Where: where, Lines: lintConfig})
	case !strings.Contains(string(kept), "step: settle"):
		s.warn("%s was kept, and is not split; delete it and run init --split again", workflowPath)
	}
	return nil
}

func (s *initRun) writesLintConfig(snapshot *store.Snapshot) bool {
	return s.Split && !exists(snapshot, workflowPath) && ownLintConfig(snapshot) == ""
}

// ownLintConfig gives the path of the project's settings for actionlint, or "".
func ownLintConfig(snapshot *store.Snapshot) string {
	for _, name := range []string{lintConfigPath, ".github/actionlint.yml"} {
		if exists(snapshot, name) {
			return name
		}
	}
	return ""
}
