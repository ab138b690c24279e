package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// BranchPattern names an item's branch, with {loop} and {item} filled in. Empty is the default.
type BranchPattern string

const defaultBranchPattern BranchPattern = WorkBranchPrefix + "{loop}/{item}"

// Name gives an item's branch.
func (p BranchPattern) Name(key spine.Key) string {
	return strings.ReplaceAll(p.forLoop(key.Loop), "{item}", spine.Slug(key.ID))
}

func (p BranchPattern) forLoop(loop string) string {
	return strings.ReplaceAll(string(cmp.Or(p, defaultBranchPattern)), "{loop}", spine.Slug(loop))
}

// Matches reports whether a branch could be one of a loop's. A person's branch may match too, as feature/x does.
func (p BranchPattern) Matches(loop, branch string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(p.forLoop(loop)), `\{item\}`, `[^/]+`)
	return regexp.MustCompile("^" + expression + "$").MatchString(branch)
}

// notInBranch finds what git check-ref-format refuses, and names that would be taken for a ref or an option.
var notInBranch = lazy.Regexp(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|//|(?:^|/)\.|\.lock(?:/|$)|^[/-]|[/.]$|^refs/`)

// whyInvalid gives "" for a pattern that gives each item a branch of its own, other than the reserved ones.
func (p BranchPattern) whyInvalid(loop string, reserved []string) string {
	example := p.Name(spine.Key{Loop: loop, ID: "T1"})
	clash := slices.IndexFunc(reserved, func(branch string) bool {
		return p.Matches(loop, branch) || strings.HasPrefix(example, branch+"/")
	})
	switch {
	case strings.ContainsAny(example, "{}"):
		return "only {loop} and {item} are filled in; remove the other braces"
	case !strings.Contains(p.forLoop(loop), "{item}"):
		return "all items would share one branch; add {item}"
	case notInBranch().MatchString(example):
		return fmt.Sprintf("git does not allow %q in that place in a branch's name; remove it",
			notInBranch().FindString(example))
	case clash >= 0:
		return "it could clash with the branch " + reserved[clash] + `; start it with a folder, as in "bot/{item}"`
	}
	return ""
}

// checkBranches refuses a pull_requests.branch that does not give each item of each loop a branch of its own.
func checkBranches(config Config, root *yaml.Node) (problems spine.Problems) {
	reserved := []string{cmp.Or(config.Base, "main"), AutoStateBranch, "loopbeat-review"}
	if config.Spine.Branch != "auto" {
		reserved = append(reserved, config.Spine.Branch)
	}
	owners := map[string]string{}
	for _, loop := range config.Loops() {
		pattern := loop.PullRequests.Branch
		if pattern == "" {
			continue
		}
		why := pattern.whyInvalid(loop.Name, reserved)
		if other, shared := owners[pattern.forLoop(loop.Name)]; shared && why == "" {
			why = fmt.Sprintf("the loops %s and %s would share branches; add {loop}", other, loop.Name)
		}
		owners[pattern.forLoop(loop.Name)] = loop.Name
		if why == "" {
			continue
		}
		line := cmp.Or(lineAt(root, []string{"loops", loop.Name, "pull_requests", "branch"}),
			lineAt(root, []string{"pull_requests", "branch"}))
		message := fmt.Sprintf("pull_requests.branch cannot be %q: %s", pattern, why)
		found := problem(config.Path, line, "invalid_value", message)
		if !slices.Contains(problems, found) { // named loops inherit the top level's
			problems = append(problems, found)
		}
	}
	return problems
}
