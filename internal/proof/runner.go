package proof

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/shell"
	"github.com/loopbeat/loopbeat/spine"
)

// trail follows the commands through the base tree to all that they run.
type trail struct {
	base    fs.FS
	changes []gitrepo.Change
	seen    map[string]bool
	tools   map[string]bool // the last element of every word on the way
	found   []Warning
}

// place is where on the trail a script stands.
type place struct {
	command string // the name of the verification command
	dir     string // the working directory
	script  string // the file that holds it, if it is a script of its own
}

func runnerEdits(changes []gitrepo.Change, commands []spine.Command, base fs.FS) []Warning {
	t := &trail{base: base, changes: changes, seen: map[string]bool{}, tools: map[string]bool{}}
	for _, c := range commands {
		t.shell(c.Run, place{command: c.Name, dir: "."})
	}
	for _, c := range changes {
		t.settings(c)
	}
	return t.found
}

// warn keeps one warning of a file, or two where a grave one follows a mild one.
func (t *trail) warn(warning Warning) {
	saysAsMuch := func(w Warning) bool { return w.Path == warning.Path && (w.Grave || !warning.Grave) }
	if !slices.ContainsFunc(t.found, saysAsMuch) {
		t.found = append(t.found, warning)
	}
}

// first reports whether this is the trail's first visit to what the key names.
func (t *trail) first(key ...string) bool {
	id := strings.Join(key, "\n")
	seen := t.seen[id]
	t.seen[id] = true
	return !seen
}

// versions returns a file's text before and after the change; "" where it is absent.
func (t *trail) versions(name string) (before, after string) {
	for _, c := range t.changes {
		if c.OldPath == name {
			before = cmp.Or(string(c.Old), "\n")
		}
		if c.Path == name {
			after = cmp.Or(string(c.New), "\n")
		}
	}
	if before == "" && after == "" {
		data, _ := fs.ReadFile(t.base, name)
		return string(data), string(data)
	}
	return before, after
}

func (t *trail) shell(script string, at place) {
	for _, c := range shell.Calls(script) {
		if len(c.Words) == 2 && c.Words[0] == "cd" && !strings.Contains(c.Words[1], shell.Unknown) {
			at.dir = path.Join(at.dir, c.Words[1])
		}
		t.command(c.Words, at)
	}
}

const (
	wrappers = "env exec time timeout nice nohup sudo command xvfb-run cross-env coverage " +
		"npx bunx uv uvx poetry pipenv pdm hatch bundle"
	shells       = "sh bash dash zsh ksh . source"
	interpreters = "python python3 node deno tsx ts-node ruby perl php bats go"
)

var wrapperArgument = lazy.Regexp(`^(?:-.*|\w+=.*|\d+[smh]?|run|exec)$`)

func (t *trail) command(words []string, at place) {
	for _, word := range words {
		t.tools[path.Base(word)] = true
	}
	for len(words) > 0 && (among(words[0], wrappers) || wrapperArgument().MatchString(words[0])) {
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	name := path.Base(words[0])
	args := words[1:]
	switch {
	case among(name, "make gmake"):
		t.make(args, at)
	case among(name, "npm yarn pnpm bun npm-run-all run-s run-p turbo"):
		t.npm(args, at)
	case among(name, shells) && hasInlineScript(args):
		t.shell(args[1], at)
	case among(name, shells), among(name, interpreters):
		t.interpreter(name, args, at)
	case strings.Contains(words[0], "/"):
		t.script(words[0], at)
	}
}

// hasInlineScript reports whether a shell's arguments start with -c, alone or after other letters, and a script.
func hasInlineScript(args []string) bool {
	return len(args) > 1 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c")
}

// interpreter follows the first operand. What `go run` and `python -m` name is mostly the product itself.
func (t *trail) interpreter(name string, args []string, at place) {
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !among(arg, "run pipefail") }
	i := slices.IndexFunc(args, isOperand)
	if i < 0 {
		return
	}
	isGoTool := path.Ext(args[i]) == ".go" && toolingPath().MatchString(args[i])
	if name != "go" || isGoTool {
		t.script(args[i], at)
	}
}

var toolingPath = lazy.Regexp(`(?i)test|check|lint|verify|assert|(?:^|/)\.?(?:ci|scripts?|tools?|hack|build|run)\b`)

// script notes a change to a file that is run, and follows it if it is a shell script.
// What a script calls may be the product under test, which a repair must be free to mend.
func (t *trail) script(word string, at place) {
	for _, name := range t.candidates(word, at) {
		before, after := t.versions(name)
		if before == "" || !t.first("script", name, at.dir) {
			continue
		}
		if before != after && !hasTests(name, before) {
			t.warn(Warning{
				Kind:    ScriptChanged,
				Path:    name,
				Subject: at.command,
				Message: fmt.Sprintf("the command %q runs this file, which was changed", at.command),
				Grave:   at.script == "" || toolingPath().MatchString(name),
			})
		}
		if isShellScript(name, before) {
			t.shell(before, place{command: at.command, dir: at.dir, script: name})
		}
	}
}

func hasTests(name, text string) bool {
	file := readTests(name, []byte(text))
	return file != nil && len(file.tests) > 0
}

func isShellScript(name, text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	namesOtherProgram := strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh")
	return languageOf(name) == nil && !namesOtherProgram
}

// candidates reads a leading variable, as in "$(dirname "$0")/lib.sh", as the script's folder or the root.
func (t *trail) candidates(word string, at place) []string {
	word = word[strings.LastIndex(word, shell.Unknown)+1:]
	names := []string{path.Join(at.dir, word)}
	if at.script != "" {
		names = append(names, path.Join(path.Dir(at.script), word), path.Join(".", word))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "." || !fs.ValidPath(name) })
}

// option removes an option and its value from args, and returns the value.
func option(args []string, names string) (value string, rest []string) {
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok && among(name, names) {
			return value, slices.Concat(args[:i], args[i+1:])
		}
		if among(arg, names) && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", args
}
