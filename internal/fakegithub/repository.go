package fakegithub

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	repositoryID  = 1
	forkID        = 2
	copyID        = 3
	byID          = "/repositories/1"
	defaultBranch = "main"
	longAgo       = "2020-01-01T00:00:00Z"
)

// The names of the settings.
const (
	allowActionsPulls = "actions-pull-requests"
	allowIssues       = "issues"
	allowDrafts       = "drafts"
	allowLFS          = "lfs"
	knowMergeability  = "mergeability"
	enterprise        = "enterprise"
	private           = "private"
	inOrganisation    = "organisation"

	organisationAllowsPulls = "organisation-pull-requests"
)

var fullName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

func (s *Server) name() string    { return s.names[len(s.names)-1] }
func (s *Server) apiURL() string  { return s.URL() + "/repos/" + s.name() }
func (s *Server) htmlURL() string { return s.URL() + "/" + s.name() }

func (s *Server) owner() string {
	owner, _, _ := strings.Cut(s.name(), "/")
	return owner
}

func (s *Server) getRepository(r *http.Request) reply {
	if access, isCopy := s.copies[nameIn(r)]; isCopy {
		return found(s.repositoryJSON(copyID, nameIn(r)).fill(access != public, "private"))
	}
	repository := s.repositoryJSON(repositoryID, s.name()).fill(s.settings[private], "private")
	if s.settings[inOrganisation] {
		repository["owner"] = s.userJSON(s.owner()).fill("Organization", "type")
	}
	return found(repository)
}

func (s *Server) repositoryJSON(id int, full string) object {
	owner, name, _ := strings.Cut(full, "/")
	api := s.URL() + "/repos/" + full
	html := s.URL() + "/" + full
	return object{
		"id": id, "node_id": fmt.Sprint("R_", id), "name": name, "full_name": full, "owner": s.userJSON(owner),
		"url": api, "html_url": html, "default_branch": defaultBranch, "fork": id != repositoryID,
		"has_issues": s.settings[allowIssues],
	}.
		fill(html+".git", "clone_url git_url ssh_url svn_url").
		fill(nil, "description homepage language license mirror_url").
		fill(false, "private archived disabled has_discussions has_downloads has_pages has_projects has_wiki").
		fill(0, "forks forks_count network_count open_issues open_issues_count size").
		fill(0, "stargazers_count subscribers_count watchers watchers_count").
		fill(longAgo, "created_at pushed_at updated_at").
		links(api, `archive assignees blobs branches collaborators comments commits compare contents contributors
			deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues
			keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers
			subscription tags teams trees`)
}

func (s *Server) doRename(args []string) (string, error) {
	name := args[0]
	if !strings.Contains(name, "/") {
		name = s.owner() + "/" + name
	}
	if !fullName.MatchString(name) {
		return "", fmt.Errorf("%q is not a repository's name; give NAME or OWNER/NAME", args[0])
	}
	s.names = append(s.names, name)
	return "", nil
}

func (s *Server) doSetting(args []string) (string, error) {
	if _, ok := s.settings[args[0]]; !ok {
		return "", fmt.Errorf("there is no setting %q; use one of %v", args[0], slices.Sorted(maps.Keys(s.settings)))
	}
	if args[1] != "on" && args[1] != "off" {
		return "", errors.New("a setting is on or off")
	}
	s.settings[args[0]] = args[1] == "on"
	return "", nil
}
