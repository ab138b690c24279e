package starter

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const ownWorkflows = ".github/workflows/loopbeat*.yml\n"

// spareFromFormatters keeps the loop's files from turning the project's format check red, which no agent could mend.
// It gives the files to write, and asks for what it cannot do without changing one.
func (s *initRun) spareFromFormatters(snapshot *store.Snapshot) (spine.Files, error) {
	for _, name := range project.Detect(snapshot.Files).Formatters {
		hasIgnoreFile := name == "prettier" || name == "markdownlint"
		if !hasIgnoreFile && len(s.done.Written) > 0 {
			s.warn("this project runs %s; have it ignore .loop/ and loopbeat's workflows, or it may fail on them", name)
		}
	}
	files := spine.Files{}
	for _, clash := range instructions.FormatClashes(snapshot, snapshot.Config.Loops()[0]) {
		lines := strings.Join(clash.Lines, "\n") + "\n"
		if clash.Tool == "prettier" {
			lines += ownWorkflows
		}
		if exists(snapshot, clash.IgnoreFile) || clash.Tool != "prettier" {
			where := "at the end, or " + clash.Tool + " may fail on the loop's files"
			s.done.Add = append(s.done.Add, Addition{File: clash.IgnoreFile, Where: where, Lines: lines})
		} else {
			files[clash.IgnoreFile] = []byte(lines)
		}
	}
	return files, nil
}
