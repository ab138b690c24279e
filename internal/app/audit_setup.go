package app

import (
	"context"
	"net/url"
	"path"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/audit"
)

// lookAtSetup looks at the repository, at some of its workflows, and at the repositories that hold their action.
func lookAtSetup(ctx context.Context, client *ghclient.Client, workflows, copies []string) (audit.Setup, error) {
	var repository github.Repository
	isVisible, err := client.Look(ctx, "repos/{owner}/{repo}", &repository)
	if !isVisible {
		return audit.Setup{}, err
	}
	setup := audit.Setup{
		IsPublic:       !repository.GetPrivate(),
		Owner:          repository.GetOwner().GetLogin(),
		InOrganisation: repository.GetOwner().GetType() == "Organization",
		States:         map[string]string{},
	}
	if setup.InOrganisation {
		var settings github.DefaultWorkflowPermissionOrganization
		found, err := client.Look(ctx, "orgs/{owner}/actions/permissions/workflow", &settings)
		if err != nil {
			return audit.Setup{}, err
		}
		setup.OrganisationBan = found && !settings.GetCanApprovePullRequestReviews()
	}
	for _, file := range workflows {
		var workflow github.Workflow
		address := "repos/{owner}/{repo}/actions/workflows/" + url.PathEscape(path.Base(file))
		if _, err := client.Look(ctx, address, &workflow); err != nil {
			return audit.Setup{}, err
		}
		setup.States[file] = workflow.GetState()
	}
	for _, name := range copies {
		if strings.EqualFold(name, repository.GetFullName()) {
			continue
		}
		source, err := lookAtCopy(ctx, client, name)
		if err != nil {
			return audit.Setup{}, err
		}
		setup.Copies = append(setup.Copies, source)
	}
	return setup, nil
}

func lookAtCopy(ctx context.Context, client *ghclient.Client, name string) (audit.Copy, error) {
	var repository github.Repository
	isVisible, err := client.Look(ctx, "repos/"+name, &repository)
	source := audit.Copy{
		Name:      name,
		IsVisible: isVisible,
		IsPrivate: repository.GetPrivate(),
		Owner:     repository.GetOwner().GetLogin(),
	}
	if !source.IsPrivate {
		return source, err
	}
	var access github.RepositoryActionsAccessLevel
	_, err = client.Look(ctx, "repos/"+name+"/actions/permissions/access", &access)
	source.Access = access.GetAccessLevel()
	return source, err
}
