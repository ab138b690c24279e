package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// FormatClash is a formatter of the project's that is not told to leave the loop's files alone.
// Those hold agents' words as they were said, so no way of writing them would pass under every style.
type FormatClash struct {
	Tool       string   // as it is run
	IgnoreFile string   // at the root
	Lines      []string // that IgnoreFile lacks
}

// FormatClashes finds the formatters that may read any of the loop's files. commands are the loop's checks.
func FormatClashes(files fs.FS, commands, loopFiles []string) (clashes []FormatClash) {
	for _, tool := range []string{"prettier", "markdownlint"} {
		if !usesFormatter(files, commands, tool) {
			continue
		}
		clash := FormatClash{Tool: tool, IgnoreFile: "." + tool + "ignore"}
		ignored, _ := fs.ReadFile(files, clash.IgnoreFile)
		if tool == "markdownlint" {
			ignored = append(ignored, cli2Ignores(files)...)
		}
		for _, name := range loopFiles {
			line := "/" + name
			if strings.HasPrefix(name, ".loop/") {
				line = ".loop/"
			}
			isRead := tool == "prettier" || path.Ext(name) == ".md"
			if isRead && !ignores(string(ignored), name) && !slices.Contains(clash.Lines, line) {
				clash.Lines = append(clash.Lines, line)
			}
		}
		if clash.Lines != nil {
			clashes = append(clashes, clash)
		}
	}
	return clashes
}

// textLinters names the linters of YAML, Markdown or all text that CI runs, as a command or as an action.
// They serve a project in any language.
func (w ci) textLinters() (names []string) {
	for _, name := range []string{"editorconfig-checker", "yamllint", "mdformat", "markdownlint-cli2"} {
		isItsAction := func(s step) bool { return strings.Contains(s.action(), name) }
		usesAction := func(j *job) bool { return slices.ContainsFunc(j.Steps, isItsAction) }
		if w.runs(name) || slices.ContainsFunc(w.jobs, usesAction) {
			names = append(names, name)
		}
	}
	return names
}

// cli2Ignores gives each word of markdownlint-cli2's settings as a line, which is enough to find a path among them.
func cli2Ignores(files fs.FS) (lines string) {
	names, _ := fs.Glob(files, ".markdownlint-cli2.*")
	for _, name := range names {
		raw, _ := fs.ReadFile(files, name)
		_, after, _ := strings.Cut(string(raw), "ignores")
		lines += "\n" + strings.Join(strings.FieldsFunc(after, func(r rune) bool {
			return strings.ContainsRune(" \t\r\n\"',[]", r)
		}), "\n")
	}
	return lines
}

func usesFormatter(files fs.FS, commands []string, tool string) bool {
	texts := slices.Clone(commands)
	entries, _ := fs.ReadDir(files, ".")
	for _, entry := range entries {
		texts = append(texts, entry.Name()) // its settings are named after it
	}
	for _, name := range []string{"package.json", ".pre-commit-config.yaml", "Makefile"} {
		raw, _ := fs.ReadFile(files, name)
		texts = append(texts, string(raw))
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, tool) })
}

// ignores reports whether an ignore file names a file or one of its folders. The last line that matches decides.
func ignores(ignoreFile, name string) (ignored bool) {
	for line := range strings.Lines(ignoreFile) {
		pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
		pattern = strings.TrimSuffix(strings.TrimPrefix(pattern, "**/"), "/")
		anywhere := !strings.Contains(pattern, "/")
		for part := name; part != "."; part = path.Dir(part) {
			whole, _ := path.Match(strings.TrimPrefix(pattern, "/"), part)
			last, _ := path.Match(pattern, path.Base(part))
			if whole || anywhere && last {
				ignored = !negated
			}
		}
	}
	return ignored
}
