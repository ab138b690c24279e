package proof

import (
	"fmt"
	"path"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

var readsText = anyOf(
	`\b(?:open|[rR]eadFile(?:Sync)?|read_text|read_to_string|readString)\(`,
	`\b(?:file_get_contents|File\.read\w*|include_str!)\(`,
	`(?:^|[;&!] *)\s*grep `,
)

// sourceReads finds tests that have begun to read a changed source file as text.
// Such a test fails without the change whatever the code does, so the runs would call the change tested.
func sourceReads(changes []gitrepo.Change) (found []Warning) {
	var sources []string
	for _, c := range changes {
		isProgram := codeLanguageOf(c.Path) != nil || path.Ext(c.Path) == ".sh"
		if isProgram && RoleOf(c.Path) == Code {
			sources = append(sources, c.Path)
		}
	}
	for _, c := range changes {
		if RoleOf(c.Path) != Test || dataPath().MatchString(c.Path) {
			continue
		}
		for _, line := range missing(linesOf(c.New), linesOf(c.Old)) {
			if name := sourceReadBy(line, sources); name != "" {
				message := fmt.Sprintf("a test reads %s as text, which does not show what that code does", name)
				found = append(found, Warning{Kind: ReadsSource, Path: c.Path, Detail: name, Message: message})
				break
			}
		}
	}
	return found
}

var pythonSource = lazy.Regexp(`\bgetsource(?:lines)?\((\w+)`)

// sourceReadBy gives "" unless a line reads one of the files.
func sourceReadBy(line string, sources []string) string {
	var wanted []string
	if m := pythonSource().FindStringSubmatch(line); m != nil {
		wanted = []string{m[1] + ".py"}
	} else if readsText().MatchString(line) && !makesFiles().MatchString(line) {
		wanted = fileName().FindAllString(line, -1)
	}
	for _, name := range sources {
		if slices.Contains(wanted, path.Base(name)) {
			return name
		}
	}
	return ""
}

var fileName = lazy.Regexp(`[\w.-]+\.\w+`)
