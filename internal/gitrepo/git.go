// Package gitrepo drives the git binary. A Repo is the program's private, shallow and
// blobless copy of a remote; a Worktree is a folder in which untrusted commands can work.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// Setting is one key of git's configuration.
type Setting struct{ Key, Value string }

// git starts the binary in one folder with one environment.
type git struct {
	dir string
	env []string
}

// newGit drops the variables with which a caller such as a hook points git at its own
// repository. Settings travel in the environment: arguments can be read by every user.
func newGit(dir string, environ []string, settings []Setting) git {
	count := 0
	env := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if name == "GIT_CONFIG_COUNT" {
			count, _ = strconv.Atoi(value)
		}
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NO_LAZY_FETCH",
			"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_CONFIG_COUNT", "GIT_TERMINAL_PROMPT", "LC_ALL",
		}, name)
	})
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.Key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.Value))
		count++
	}
	return git{dir: dir, env: append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")}
}

func (g git) with(env ...string) git { return git{dir: g.dir, env: slices.Concat(g.env, env)} }

// run gives git's output without its last newline, also when git fails.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, nil, args...)
}

func (g git) feed(ctx context.Context, input []byte, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Command{
		Args: append([]string{"git"}, args...), Dir: g.dir, Env: g.env,
		Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr, EntersSandboxes: true,
	})
	output := strings.TrimSuffix(stdout.String(), "\n")
	var exit *proc.ExitError
	switch {
	case errors.As(err, &exit):
		return output, &failure{verb: args[0], code: exit.Code, stderr: stderr.String()}
	case errors.Is(err, exec.ErrNotFound):
		return output, errors.New("git is not on PATH; install git 2.34 or later")
	}
	return output, err
}

// failure keeps git's status and what it said.
type failure struct {
	verb   string
	code   int
	stderr string
}

var (
	userInfo = lazy.Regexp(`://[^/@\s]+@`)
	noSpace  = lazy.Regexp(`(?m)^(error|fatal): .*` +
		`(No space left on device|Out of diskspace|quota exceeded|unable to write)`)
)

func (f *failure) Error() string {
	text := strings.Join(strings.Fields(userInfo().ReplaceAllString(f.stderr, "://")), " ")
	if noSpace().MatchString(f.stderr) {
		text += "; the disk seems full, so free some space, or set TMPDIR to a larger one"
	}
	return fmt.Sprintf("git %s exited %d: %s", f.verb, f.code, text)
}

// answeredNo reports whether git exited 1, which is how it answers a question with no.
func answeredNo(err error) bool {
	var failed *failure
	return errors.As(err, &failed) && failed.code == 1
}

func fields(nulSeparated string) []string {
	return strings.FieldsFunc(nulSeparated, func(r rune) bool { return r == 0 })
}
