package audit

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// guardPaths holds a loop's pull request to the paths that the base lets the loop change.
func (c *check) guardPaths() {
	if !c.isLoopWork() || len(c.Changes) == 0 {
		return
	}
	paths := c.base.Spine.Paths
	readable := c.base.configured && c.base.canRead(paths.Budget, paths.Constraints, "gate.yaml")
	var fewest []diffrule.Violation
	for i, name := range c.possibleLoops() {
		rules, err := c.Rules(c.base.Snapshot, c.base.loops[name])
		if err != nil || !readable {
			c.fault("", 0, "unreadable_policy",
				"the base's policy cannot be read, so the loop's work cannot be held to it; "+
					"correct what loopbeat status shows on the base")
			return
		}
		// The limits are for one item, and a pull request can hold several.
		rules.MaxFiles = 0
		rules.MaxBytes = 0
		rules.Forbidden = nil
		if found := rules.Diff(c.Changes, nil); i == 0 || len(found) < len(fewest) {
			fewest = found
		}
	}
	for _, violation := range fewest {
		c.fault(violation.Path, 1, "denied_path", "the loop's pull request touches this file, which "+
			violation.Message+"; a person can make that change in a pull request of their own")
	}
}

// isLoopWork is false for the pull request that brings the spine to the base: its branch is loopbeat-review.
func (c *check) isLoopWork() bool {
	return c.HasLoopCommit || turn.IsWorkBranch(c.base.Spine.Ledger, c.Branch)
}

// possibleLoops gives the loop that the branch names. Where it names none, as in a merge queue, it may be any.
func (c *check) possibleLoops() []string {
	names := keysOf(c.base.loops)
	for _, name := range names {
		if strings.HasPrefix(c.Branch, config.WorkBranchPrefix+spine.Slug(name)+"/") {
			return []string{name}
		}
	}
	if loop := turn.LoopOfBranch(c.base.Spine.Ledger, c.Branch); slices.Contains(names, loop) {
		return []string{loop}
	}
	for _, name := range names {
		if c.base.loops[name].PullRequests.Branch.Matches(name, c.Branch) {
			return []string{name}
		}
	}
	return names
}

// touch is a changed file that steers the loop or records it.
type touch struct {
	gitrepo.Change
	kind string
}

const spineFile, skillFile = "spine file", "skill file"

func (c *check) touched() (touched []touch) {
	for _, change := range c.Changes {
		if kind := c.kindOf(pathOf(change)); kind != "" {
			touched = append(touched, touch{change, kind})
		}
	}
	return touched
}

var (
	workflowFile = lazy.Regexp(`^\.github/workflows/[^/]+\.ya?ml$`)
	notOurs      = lazy.Regexp(`(^|/)(node_modules|vendor|testdata)/`)
)

func (c *check) kindOf(name string) string {
	switch {
	case c.base.isRubric(name) || c.after.isRubric(name):
		return "rubric"
	case c.base.Spine.Owns(name) || c.before.Spine.Owns(name) || c.after.Spine.Owns(name):
		return spineFile
	case notOurs().MatchString(name):
		return ""
	case engine.IsRules(name):
		return "rules file"
	case inSkill(c.Before, name) || inSkill(c.After, name):
		return skillFile
	case workflowFile().MatchString(name) && namesLoopbeat(name+c.text(c.Before, name)+c.text(c.After, name)):
		return "workflow"
	}
	return ""
}

func (v version) isRubric(name string) bool {
	return slices.ContainsFunc(keysOf(v.loops), func(loop string) bool { return v.loops[loop].Rubric == name })
}

// inSkill reports whether a file is a SKILL.md, or in a folder with one. The root is no such folder.
func inSkill(files fs.FS, name string) bool {
	for dir := path.Dir(name); dir != path.Dir(dir); dir = path.Dir(dir) {
		if _, err := fs.Stat(files, path.Join(dir, "SKILL.md")); err == nil {
			return true
		}
	}
	return strings.EqualFold(path.Base(name), "SKILL.md")
}
