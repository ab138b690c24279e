package ghclient

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Setup is what GitHub shows of the settings that can keep a workflow from starting or from opening pull requests.
// What the token may not read is left empty.
type Setup struct {
	IsPublic        bool
	Owner           string
	InOrganisation  bool
	OrganisationBan bool              // the organisation lets no repository's Actions open pull requests
	States          map[string]string // of the workflows that GitHub knows, by path: active, or why it is disabled
	Sources         []ActionSource
}

// ActionSource is another repository, from which a workflow takes an action.
type ActionSource struct {
	Name        string // as the workflow has it
	IsVisible   bool
	IsPrivate   bool
	Owner       string
	Access      string   // who may use a private one: none, user, organization or enterprise
	MissingRefs []string // those that were asked about, and are neither a tag nor a branch
}

// Setup looks at the repository, at the workflows with these paths, and at the sources of their actions.
// Each source, as owner/name, comes with the tags and branches that the workflows name.
func (c *Client) Setup(ctx context.Context, workflows []string, sources map[string][]string) (Setup, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return Setup{}, err
	}
	setup := Setup{
		IsPublic:       !repo.isPrivate,
		Owner:          repo.owner,
		InOrganisation: repo.inOrganisation,
		States:         map[string]string{},
	}
	if setup.InOrganisation {
		var settings github.DefaultWorkflowPermissionOrganization
		found, err := c.readIfShown(ctx, "orgs/"+repo.owner+"/actions/permissions/workflow", &settings)
		if err != nil {
			return Setup{}, err
		}
		setup.OrganisationBan = found && !settings.GetCanApprovePullRequestReviews()
	}
	for _, file := range workflows {
		var workflow github.Workflow
		address := repo.path("actions/workflows/%s", url.PathEscape(path.Base(file)))
		if _, err := c.readIfShown(ctx, address, &workflow); err != nil {
			return Setup{}, err
		}
		setup.States[file] = workflow.GetState()
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if strings.EqualFold(name, repo.fullName) {
			continue
		}
		source, err := c.actionSource(ctx, name, sources[name])
		if err != nil {
			return Setup{}, err
		}
		setup.Sources = append(setup.Sources, source)
	}
	return setup, nil
}

func (c *Client) actionSource(ctx context.Context, name string, refs []string) (ActionSource, error) {
	var repository github.Repository
	isVisible, err := c.readIfShown(ctx, "repos/"+name, &repository)
	source := ActionSource{
		Name:      name,
		IsVisible: isVisible,
		IsPrivate: repository.GetPrivate(),
		Owner:     repository.GetOwner().GetLogin(),
	}
	if !isVisible {
		return source, err
	}
	for _, ref := range refs {
		isMissing, err := c.lacksRef(ctx, name, ref)
		if err != nil {
			return source, err
		}
		if isMissing {
			source.MissingRefs = append(source.MissingRefs, ref)
		}
	}
	if !source.IsPrivate {
		return source, nil
	}
	var access github.RepositoryActionsAccessLevel
	_, err = c.readIfShown(ctx, "repos/"+name+"/actions/permissions/access", &access)
	source.Access = access.GetAccessLevel()
	return source, err
}

// lacksRef gives false where the token may not read the repository's contents.
func (c *Client) lacksRef(ctx context.Context, repository, ref string) (bool, error) {
	for _, kind := range []string{"tags", "heads"} {
		address := "repos/" + repository + "/git/ref/" + url.PathEscape(kind+"/"+ref)
		_, err := c.readPage(ctx, address, new(github.Reference))
		if statusOf(err) == http.StatusNotFound {
			continue
		}
		if hidden(err) {
			return false, nil
		}
		return false, explain("read "+address, "", err)
	}
	return true, nil
}

// readIfShown gives false where the token may not look, or there is no such thing.
func (c *Client) readIfShown(ctx context.Context, address string, into any) (found bool, err error) {
	_, err = c.readPage(ctx, address, into)
	if hidden(err) {
		return false, nil
	}
	return err == nil, explain("read "+address, "", err)
}
