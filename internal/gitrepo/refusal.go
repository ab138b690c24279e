package gitrepo

import (
	"errors"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Refusal is a push that the remote turned down. It is an ErrRefused.
type Refusal struct {
	// Branches are those at fault. A host that does not say which refuses them all.
	Branches []string
	// Rule is what the host said, if it was branch protection that refused.
	Rule string

	cause    error
	ofLFS    bool
	withheld bool // the remote was not asked
}

func (r *Refusal) Error() string {
	if r.withheld {
		return r.cause.Error()
	}
	if r.Rule == "" {
		return ErrRefused.Error() + ": " + r.cause.Error()
	}
	return "a branch rule refuses pushes to " + strings.Join(r.Branches, " or ") + " (" + r.Rule + ")"
}

// Unwrap gives ErrRefused and git's own failure.
func (r *Refusal) Unwrap() []error { return []error{ErrRefused, r.cause} }

var (
	// The wordings of GitHub, of GitLab and Gitea, of Bitbucket's two products, and of Azure Repos.
	protectedText = lazy.Regexp(`(?i)GH006|GH013|protected branch|Permission denied to update branch` +
		`|only be modified through pull requests|TF402455`)
	namedBranch = lazy.Regexp(`GH0(?:06|13): [^\n]*? for refs/heads/(\S+?)\.?(?:\s|$)`)
	remoteLine  = lazy.Regexp(`(?m)^remote:(?: error:| GitLab:)?[ \t-]*(.*?)\s*$`)
	noRule      = lazy.Regexp(`^$|^Review all|^hook declined|^Resolving deltas|^[0-9a-f]{40}$|^Found \d+ violation`)
)

func holdsSecret(err error) bool {
	return mentions(err, "PUSH PROTECTION", "cannot contain secrets", "GH009", "Secrets detected")
}

// protection gives the refusal if a branch rule caused it, and otherwise nil.
func protection(said error, rejected []string) *Refusal {
	var failed *failure
	if !errors.As(said, &failed) || len(rejected) == 0 {
		return nil
	}
	if holdsSecret(said) || !protectedText().MatchString(said.Error()) {
		return nil
	}
	var named, rule []string
	for _, found := range namedBranch().FindAllStringSubmatch(failed.stderr, -1) {
		named = append(named, found[1])
	}
	for line := range strings.Lines(failed.stderr) {
		found := remoteLine().FindStringSubmatch(line)
		if found != nil && !noRule().MatchString(found[1]) && !slices.Contains(rule, found[1]) {
			rule = append(rule, found[1])
		}
	}
	if named == nil {
		named = rejected
	}
	if rule == nil {
		rule = []string{said.Error()}
	}
	return &Refusal{Branches: slices.Compact(named), Rule: strings.Join(rule, " "), cause: said}
}
