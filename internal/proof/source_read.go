package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	readsArgument = anyOf(
		`\b(?:open|[rR]eadFile(?:Sync)?|read_to_string|readString)\(`,
		`\b(?:file_get_contents|File\.read\w*|include_str!)\(`,
	)
	readsReceiver = lazy.Regexp(`\.(?:open|read_text)\(`)
	grepCommand   = lazy.Regexp(`(?:^|[;&!] *)\s*grep `)
	runsText      = lazy.Regexp(`\b(?:exec|eval|compile|runIn\w+)\([\w.]*$`)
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
	} else if !makesFiles().MatchString(line) {
		wanted = fileName().FindAllString(strings.Join(readOperands(line), " "), -1)
	}
	for _, name := range sources {
		if slices.Contains(wanted, path.Base(name)) {
			return name
		}
	}
	return ""
}

// readOperands gives the parts of a line that say what it reads as text. The rest may name a program that it runs.
func readOperands(line string) (operands []string) {
	for _, m := range readsArgument().FindAllStringIndex(line, -1) {
		if !runsText().MatchString(line[:m[0]]) {
			rest := withBlankStrings(line[m[1]:])
			operands = append(operands, rest.code[:rest.scan(0, "")])
		}
	}
	for _, m := range readsReceiver().FindAllStringIndex(line, -1) {
		operands = append(operands, lastOperand(withBlankStrings(line[:m[0]])))
	}
	for _, m := range grepCommand().FindAllStringIndex(line, -1) {
		rest := withBlankStrings(line[m[1]:])
		command := rest.code[:strings.IndexAny(rest.bare+";", ";&|")]
		// A substitution is a command of its own.
		operands = append(operands, substitution().ReplaceAllString(command, ""))
	}
	return operands
}

// lastOperand gives the chain of names and calls that a text ends in.
func lastOperand(s source) string {
	start := len(s.bare)
	for start > 0 && !strings.ContainsAny(s.bare[start-1:start], " \t=,;([{") {
		start--
		if nesting(s.bare[start]) < 0 {
			start = s.opening(start)
		}
	}
	return s.code[start:]
}

var substitution = lazy.Regexp("[$<]\\([^)]*\\)|`[^`]*`")

func withBlankStrings(text string) source {
	blanked := func(literal string) string { return strings.Repeat("_", len(literal)) }
	return source{code: text, bare: quoted().ReplaceAllStringFunc(text, blanked)}
}

var fileName = lazy.Regexp(`[\w.-]+\.\w+`)
