package fakegithub

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func (s *Server) doMerge(args []string) (string, error) {
	i, err := s.pullArg(args[0])
	if err != nil {
		return "", err
	}
	p := i.pull
	if !i.open() || p.fork != "" {
		return "", fmt.Errorf("#%d is not an open pull request from a real branch", i.number)
	}
	if err := s.checkSignatures(p); err != nil {
		return "", err
	}
	method := append(args, "merge")[1]
	steps, err := s.mergeSteps(i, method)
	if err != nil {
		return "", err
	}
	p.mergeCommit, err = s.git.advance(p.base, p.baseCommit, steps)
	if err == nil && method != "rebase" { // GitHub signs the commit that it adds.
		err = s.git.markVerified(p.mergeCommit)
	}
	if err != nil {
		return "", err
	}
	p.merged = time.Now()
	p.draft = false
	i.close("")
	return "", s.closeFixed(i)
}

// closeFixed acts on the closing keywords in a merged pull request and its commits.
func (s *Server) closeFixed(merged *issue) error {
	p := merged.pull
	if p.base != defaultBranch {
		return nil
	}
	messages, err := s.git.run("log", "--format=%B", p.baseCommit+".."+p.mergeCommit)
	for _, ref := range append(s.references(prose(merged.body)), s.references(messages)...) {
		if ref.closes && ref.to.pull == nil {
			ref.to.close("completed")
		}
	}
	return err
}

// mergesCleanly tries the merge without a worktree, which takes git 2.38.
func (g *bareRepo) mergesCleanly(base, head string) (bool, error) {
	_, err := g.run("merge-tree", "--write-tree", "--allow-unrelated-histories", base, head)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

// mergeSteps gives the git commands that lead from the base to the merged commit.
func (s *Server) mergeSteps(i *issue, method string) ([][]string, error) {
	p := i.pull
	switch method {
	case "merge":
		message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", i.number, s.owner(), p.branch, i.title)
		return [][]string{{"merge", "--no-ff", "-m", message, p.head}}, nil
	case "squash":
		message := fmt.Sprintf("%s (#%d)", i.title, i.number)
		return [][]string{{"merge", "--squash", p.head}, {"commit", "--allow-empty", "-m", message}}, nil
	case "rebase":
		return [][]string{{"rebase", "--force-rebase", p.baseCommit, p.head}}, nil
	}
	return nil, fmt.Errorf("there is no method %q; use merge, squash or rebase", method)
}

// advance runs the steps in a scratch worktree at from, and moves the branch to
// the result unless it has moved meanwhile.
func (g *bareRepo) advance(branch, from string, steps [][]string) (commit string, err error) {
	tree := filepath.Join(filepath.Dir(g.dir), "merging")
	if _, err := g.run("worktree", "add", "--detach", tree, from); err != nil {
		return "", err
	}
	defer func() {
		_ = os.RemoveAll(tree)
		_, _ = g.run("worktree", "prune")
	}()
	for _, step := range append(steps, []string{"update-ref", "refs/heads/" + branch, "HEAD", from}) {
		if _, err := g.runIn(tree, step...); err != nil {
			return "", err
		}
	}
	return g.runIn(tree, "rev-parse", "HEAD")
}
