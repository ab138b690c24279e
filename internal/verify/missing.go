package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	builtins = `: bg break continue echo false fg getopts jobs kill local printf pwd read readonly return set shift
		times trap true ulimit umask unset wait`
	// After one of these there is no telling what a name means, or whether it is reached.
	opaqueBuiltins = `. source eval alias function export exit command type which hash test [`
)

// MissingTool reports a program that the command plainly starts and that the sandbox
// cannot find. The worktree must be checked out. It is silent where it cannot tell.
func MissingTool(box *proc.Sandbox, c spine.Command) error {
	dir := box.Work()
	untouched := true // until a program has run, which may build another
	for _, call := range calls(c.Run) {
		words := unwrapped(call.words)
		if call.setsPath || len(words) > 0 && among(words[0], opaqueBuiltins) {
			return nil
		}
		if len(words) == 0 || among(words[0], builtins) {
			continue
		}
		if words[0] == "cd" {
			dir = changeDir(dir, words)
			untouched = untouched && call.certain
			continue
		}
		if err := findProgram(box, words, dir, untouched); err != nil && call.certain {
			return fmt.Errorf("the command %q cannot run: %w", c.Name, err)
		}
		if slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, "install") || among(w, "-g --global") }) {
			return nil
		}
		untouched = false
	}
	return nil
}

// unwrapped drops a leading exec, time or env that has no options.
func unwrapped(words []string) []string {
	for len(words) > 1 && (among(words[0], "exec time env") || strings.Contains(words[0], "=")) && !strings.HasPrefix(words[1], "-") {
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
		return unknown
	}
	return filepath.Join(dir, words[1])
}

func plain(word string) bool { return word != "" && !strings.ContainsAny(word, unknown+`*?[{~\=`) }

func findProgram(box *proc.Sandbox, words []string, dir string, untouched bool) error {
	name := words[0]
	local := untouched && !strings.Contains(dir, unknown)
	switch {
	case !plain(name), strings.Contains(name, "/") && !local:
		return nil
	case strings.Contains(name, "/") && !filepath.IsAbs(name):
		return findScript(dir, name, true)
	}
	if _, err := box.LookPath(name); err != nil {
		return err
	}
	if local && among(name, "sh bash") && len(words) > 1 && plain(words[1]) && filepath.IsLocal(words[1]) && !strings.ContainsAny(words[1][:1], "-+") {
		return findScript(dir, words[1], false)
	}
	return nil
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
