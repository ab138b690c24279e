package ghclient

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
)

// A CreatedCommit is a commit that GitHub has made. No ref points to it yet.
type CreatedCommit struct {
	ID       string
	Verified bool
	Reason   string // GitHub's word for why it is verified or not, such as valid or unsigned
}

// CreateCommit has GitHub commit a tree that it already holds, as the token's account.
// GitHub signs that commit for an App or a workflow's job, and not for a personal token.
func (c *Client) CreateCommit(ctx context.Context, message, tree string, parents []string) (CreatedCommit, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return CreatedCommit{}, err
	}
	// With an author or a committer in the request, GitHub would not sign.
	wanted := &github.Commit{Message: &message, Tree: &github.Tree{SHA: &tree}}
	for _, parent := range parents {
		wanted.Parents = append(wanted.Parents, &github.Commit{SHA: &parent})
	}
	var made *github.Commit
	err = c.retry.repeat(ctx, func() (err error) {
		made, _, err = c.api.Git.CreateCommit(ctx, repo.owner, repo.name, wanted, nil)
		return err
	})
	if err != nil {
		return CreatedCommit{}, explain(fmt.Sprintf("commit the tree %.7s", tree), "contents: write", err)
	}
	verification := made.GetVerification()
	return CreatedCommit{ID: made.GetSHA(), Verified: verification.GetVerified(), Reason: verification.GetReason()}, nil
}

// RequiresSignatures reports whether a ruleset or classic protection wants signed commits on a branch.
// It does not see what is hidden from the token, nor the classic protection of a branch that does not exist.
func (c *Client) RequiresSignatures(ctx context.Context, branch string) (bool, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return false, err
	}
	rules, err := c.ruleTypes(ctx, repo, branch)
	if err != nil && !hidden(err) {
		return false, explain("read the rules of branch "+branch, "contents: read", err)
	}
	if slices.Contains(rules, "required_signatures") {
		return true, nil
	}
	required, err := c.protectionRequiresSignatures(ctx, repo, branch)
	return required, explain("read the protection of branch "+branch, "contents: read", err)
}

// REST shows classic protection only to administrators. Here refUpdateRule has what binds the caller,
// and branchProtectionRule has the rule for an administrator, whom it may not bind.
// The viewer comes along, which saves a working beat its call for that.
const protectionQuery = `query($owner: String!, $name: String!, $ref: String!) { viewer { login } ` +
	`repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { ` +
	`refUpdateRule { requiresSignatures } branchProtectionRule { requiresCommitSignatures } } } }`

// protectionRequiresSignatures passes over the reply's errors, since most tokens may read only one of the two fields.
func (c *Client) protectionRequiresSignatures(ctx context.Context, repo *repository, branch string) (bool, error) {
	var answer struct {
		Data struct {
			Viewer     struct{ Login string }
			Repository struct {
				Ref struct {
					RefUpdateRule        struct{ RequiresSignatures bool }
					BranchProtectionRule struct{ RequiresCommitSignatures bool }
				}
			}
		}
	}
	variables := map[string]string{"owner": repo.owner, "name": repo.name, "ref": "refs/heads/" + branch}
	err := c.retry.repeat(ctx, func() error { return c.postGraphQL(ctx, protectionQuery, variables, &answer) })
	if hidden(err) {
		return false, nil
	}
	if login := answer.Data.Viewer.Login; login != "" {
		c.viewer.Store(&login)
	}
	ref := answer.Data.Repository.Ref
	return ref.RefUpdateRule.RequiresSignatures || ref.BranchProtectionRule.RequiresCommitSignatures, err
}

// ruleTypes gives the types of the rulesets' active rules for a branch, sorted.
func (c *Client) ruleTypes(ctx context.Context, repo *repository, branch string) (types []string, err error) {
	// go-github's own type fails on a rule that it does not know.
	address := repo.path("rules/branches/%s?per_page=100", url.PathEscape(branch))
	rules, err := all[struct{ Type string }](ctx, c, address)
	for _, rule := range rules {
		types = append(types, rule.Type)
	}
	slices.Sort(types)
	return slices.Compact(types), err
}
