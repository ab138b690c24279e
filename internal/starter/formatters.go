package starter

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	prettierIgnorePath = ".prettierignore"
	ignoredByPrettier  = ".loop/\n.github/workflows/loopbeat*.yml\n"
)

// spareFromFormatters keeps the loop's files from turning the project's format check red, which no agent could mend.
// It gives the files to write, and asks for what it cannot do without changing one.
func (s *initRun) spareFromFormatters(snapshot *store.Snapshot) (spine.Files, error) {
	formatters := project.Detect(snapshot.Files).Formatters
	for _, name := range formatters {
		if name != "prettier" && len(s.done.Written) > 0 {
			s.warn("the checks run %s; have it ignore .loop/ and loopbeat's workflows, or it may fail on them", name)
		}
	}
	if !slices.Contains(formatters, "prettier") {
		return nil, nil
	}
	if !exists(snapshot, prettierIgnorePath) {
		return spine.Files{prettierIgnorePath: []byte(ignoredByPrettier)}, nil
	}
	ignored, err := fs.ReadFile(snapshot.Files, prettierIgnorePath)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(string(ignored), ".loop") {
		s.done.Add = append(s.done.Add, Addition{
			File:  prettierIgnorePath,
			Where: "at the end, or Prettier's check fails on the loop's files",
			Lines: ignoredByPrettier,
		})
	}
	return nil, nil
}
