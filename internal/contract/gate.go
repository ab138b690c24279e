package contract

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// scripts are a contract's verify scripts, which are read and never run.
type scripts struct {
	text string   // all of them, in lower case
	code []string // the lines that are neither blank nor comments, trimmed
}

func (r *reader) scripts() (s scripts) {
	var all strings.Builder
	for _, name := range r.List("scripts", "verify-", "") {
		all.WriteString(r.head(name) + "\n")
	}
	for line := range strings.Lines(all.String()) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			s.code = append(s.code, line)
		}
	}
	s.text = strings.ToLower(all.String())
	return s
}

var (
	shellOptions = lazy.Regexp(`^([({\s]*set(\s[^;&|]*|$)[;&|]*)+`)
	printing     = lazy.Regexp(`(^|[\s;&|({])(echo|printf)\s("[^"]*"|'[^']*'|[^;&|])*`)
	redirection  = lazy.Regexp(`(\b\d+)?(&>>?|[<>]&|>\||[<>]+)\s*("[^"]*"|'[^']*'|[^\s;&|()<>])*`)
	computedPath = lazy.Regexp(`\$\([^()]*\)/`)
	interpreter  = lazy.Regexp(`^(python|python3|python3\.\d+|bash|sh|exec)$`)
	resultWord   = lazy.Regexp(`\b(verdict|pass|passed|fail|failed|flagged|clean|exit 0)\b`)
)

// doWork is true if a line does more than print, leave or set the shell's options.
func (s scripts) doWork() bool {
	return slices.ContainsFunc(s.code, func(line string) bool {
		word := firstWord(strings.TrimLeft(shellOptions().ReplaceAllString(line, ""), "({ \t"))
		return !slices.Contains([]string{"", "echo", "printf", "exit", "true", "false", ":"}, word)
	})
}

// useGate is true if a line names a gate other than to print its name.
func (s scripts) useGate() bool {
	return slices.ContainsFunc(s.code, func(line string) bool {
		return namesGate(printing().ReplaceAllString(strings.ToLower(line), " "))
	})
}

func gateFiles() []string { return []string{"holdout_gate.py", "anticheat_scan.py", "anti_cheat.py"} }

func namesGate(text string) bool {
	return slices.ContainsFunc(gateFiles(), func(file string) bool {
		return strings.Contains(text, strings.TrimSuffix(file, ".py"))
	})
}

func (r *reader) gateInstalled() bool {
	return slices.ContainsFunc(gateFiles(), func(file string) bool {
		return r.exists("scripts/"+file) && r.usable("scripts/"+file)
	})
}

// gateRecorded is true if the run log or a receipt gives a gate's result.
func (r *reader) gateRecorded() bool {
	for line := range strings.Lines(strings.ToLower(r.head(r.runlogPath()))) {
		if containsAny(line, gateFiles()...) && resultWord().MatchString(line) {
			return true
		}
	}
	for _, name := range r.Receipts() {
		for line := range strings.Lines(r.head(name)) {
			lower := strings.ToLower(line)
			if namesGate(lower) && resultWord().MatchString(lower) && json.Valid([]byte(line)) {
				return true
			}
		}
	}
	return false
}

func (r *reader) runsGate(line string) bool {
	if !namesGate(line) {
		return false
	}
	// A folder that is computed, as in $(dirname "$0")/gate, is one word with what follows it.
	line = redirection().ReplaceAllString(computedPath().ReplaceAllLiteralString(line, "$_/"), " ")
	for piece := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(";&|()", c) }) {
		if slices.ContainsFunc(programs(shellWords(piece)), r.isGate) {
			return true
		}
	}
	return false
}

// programs gives the words of a command that may name what it runs.
func programs(words []string) []string {
	for len(words) > 0 && slices.Contains([]string{"{", "env", "time", "nohup", "nice", "command"}, words[0]) {
		words = words[1:]
	}
	if len(words) < 2 {
		return words
	}
	program := path.Base(words[0])
	if interpreter().MatchString(program) || program == "uv" && words[1] == "run" {
		return words
	}
	return words[:1]
}

// isGate gives the benefit of the doubt to a path that only the shell could resolve.
func (r *reader) isGate(word string) bool {
	if !slices.Contains(gateFiles(), path.Base(word)) {
		return false
	}
	needsShell := word[0] == '/' || word[0] == '~' || strings.ContainsAny(word, "$`")
	if needsShell || r.usable(path.Clean(word)) {
		return true
	}
	return !strings.Contains(word, "/") && r.usable("scripts/"+word)
}

var (
	shellWord  = lazy.Regexp(`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.?|[^\s"'\\])+|["']`)
	shellQuote = lazy.Regexp(`"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)`)
)

// shellWords splits a command up to its comment. One with an open quote is a fragment of a string, and has no words.
func shellWords(command string) (words []string) {
	for _, word := range shellWord().FindAllString(command, -1) {
		switch {
		case word == `"` || word == `'`:
			return nil
		case word[0] == '#':
			return words
		}
		words = append(words, shellQuote().ReplaceAllString(word, "$1$2$3"))
	}
	return words
}
