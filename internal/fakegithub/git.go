package fakegithub

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const noCommit = "0000000000000000000000000000000000000000"

const gitConfig = `[core]
	fsync = none
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
[receive]
	autogc = false
	fsckObjects = true
	denyDeleteCurrent = refuse
	hideRefs = refs/pull
[maintenance]
	auto = false
[user]
	name = GitHub
	email = noreply@github.invalid
`

// A bareRepo runs git with none of the machine's configuration.
type bareRepo struct{ dir, binary string }

func initBare(dir string) (*bareRepo, error) {
	binary, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "hooks"), 0o755); err != nil {
		return nil, err
	}
	g := &bareRepo{dir, binary}
	if _, err := g.run("init", "--bare", "--template=", "--initial-branch="+defaultBranch); err != nil {
		return nil, err
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if err != nil {
		return nil, err
	}
	return g, os.WriteFile(filepath.Join(dir, "config"), append(config, gitConfig...), 0o644)
}

func (g *bareRepo) env() []string {
	path := strings.Join([]string{filepath.Dir(g.binary), "/usr/bin", "/bin"}, string(os.PathListSeparator))
	return []string{"PATH=" + path, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

func (g *bareRepo) run(args ...string) (string, error) { return g.runIn(g.dir, args...) }

func (g *bareRepo) runIn(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(g.binary, args...)
	cmd.Dir = dir
	cmd.Env = g.env()
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s%s", args[0], err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// branches maps each branch to its commit.
func (g *bareRepo) branches() (map[string]string, error) {
	out, err := g.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		name, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		branches[name] = commit
	}
	return branches, err
}

// commit resolves a ref, or gives "" if it names no commit.
func (g *bareRepo) commit(ref string) string {
	commit, _ := g.run("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	return commit
}
