package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/shell"
	"github.com/loopbeat/loopbeat/spine"
)

var (
	builtins = strings.Fields(`: bg break continue echo false fg getopts jobs kill local printf pwd read readonly
		return set shift times trap true ulimit umask unset wait`)
	// After one of these there is no telling what a name means, or whether it is reached.
	opaqueBuiltins = strings.Fields(`. source eval alias function export exit command type which hash test [`)
)

// MissingTool reports a program that the command plainly starts and that the sandbox
// cannot find. The worktree must be checked out. It is silent where it cannot tell.
func MissingTool(box *proc.Sandbox, c spine.Command) error {
	dir := box.Work()
	untouched := true // until a program has run, which may build another
	for _, call := range shell.Calls(c.Run) {
		words := unwrapped(call.Words)
		if call.SetsPath || len(words) > 0 && slices.Contains(opaqueBuiltins, words[0]) {
			return nil
		}
		if len(words) == 0 || slices.Contains(builtins, words[0]) {
			continue
		}
		if words[0] == "cd" {
			dir = changeDir(dir, words)
			untouched = untouched && call.Certain
			continue
		}
		if err := findProgram(box, words, dir, untouched); err != nil && call.Certain {
			return fmt.Errorf("the command %q cannot run: %w", c.Name, err)
		}
		if slices.ContainsFunc(words, mayInstall) {
			return nil
		}
		untouched = false
	}
	return nil
}

func mayInstall(word string) bool {
	return strings.Contains(word, "install") || word == "-g" || word == "--global"
}

func isWrapper(word string) bool {
	return slices.Contains([]string{"exec", "time", "env"}, word) || strings.Contains(word, "=")
}

// unwrapped drops a leading exec, time or env that has no options.
func unwrapped(words []string) []string {
	for len(words) > 1 && isWrapper(words[0]) && !strings.HasPrefix(words[1], "-") {
		words = words[1:]
		if strings.HasPrefix(words[0], "PATH=") {
			return nil
		}
	}
	if len(words) > 0 && words[0] == "exec" {
		return nil
	}
	return words
}

func changeDir(dir string, words []string) string {
	if len(words) != 2 || !filepath.IsLocal(words[1]) {
		return shell.Unknown
	}
	return filepath.Join(dir, words[1])
}

func plain(word string) bool {
	return word != "" && !strings.ContainsAny(word, shell.Unknown+`*?[{~\=`)
}

func findProgram(box *proc.Sandbox, words []string, dir string, untouched bool) error {
	name := words[0]
	local := untouched && !strings.Contains(dir, shell.Unknown)
	switch {
	case !plain(name), strings.Contains(name, "/") && !local:
		return nil
	case strings.Contains(name, "/") && !filepath.IsAbs(name):
		return findScript(dir, name, true)
	}
	if _, err := box.LookPath(name); err != nil {
		return err
	}
	if local && runsLocalScript(words) {
		return findScript(dir, words[1], false)
	}
	return nil
}

// runsLocalScript reports whether the words start a shell on a file of the worktree.
func runsLocalScript(words []string) bool {
	isShell := words[0] == "sh" || words[0] == "bash"
	if !isShell || len(words) < 2 {
		return false
	}
	script := words[1]
	isOption := strings.HasPrefix(script, "-") || strings.HasPrefix(script, "+")
	return !isOption && plain(script) && filepath.IsLocal(script)
}

func findScript(dir, name string, executable bool) error {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil {
		return fmt.Errorf("%s is not in the worktree; commit it, or make it in `setup`", name)
	}
	if executable && info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s is not executable; commit it after `chmod +x`", name)
	}
	return nil
}
