package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
)

// onlyTeam is the one team that has access to the repository.
const onlyTeam = "core"

func (s *Server) isCollaborator(login string) bool { return s.association(login) != "NONE" }

// addAssignees passes over those who cannot be assigned without a word, as GitHub does.
func (s *Server) addAssignees(r *http.Request, i *issue) reply {
	var request struct{ Assignees []string }
	if !decode(r, &request) {
		return unreadable()
	}
	for _, login := range request.Assignees {
		if canPush(caller(r)) && s.isCollaborator(login) && !slices.Contains(i.assignees, login) {
			i.assignees = append(i.assignees, login)
		}
	}
	return created(s.issueJSON(i))
}

// requestReviewers asks nobody if one of them cannot be asked.
func (s *Server) requestReviewers(r *http.Request, i *issue) reply {
	var request struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	if !decode(r, &request) {
		return unreadable()
	}
	isStranger := func(login string) bool { return !s.isCollaborator(login) }
	isOtherTeam := func(team string) bool { return team != onlyTeam }
	switch {
	case slices.Contains(request.Reviewers, i.author):
		return refusal(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
	case slices.ContainsFunc(request.Reviewers, isStranger), slices.ContainsFunc(request.Teams, isOtherTeam):
		return refusal(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators. "+
			"One or more of the users or teams you specified is not a collaborator of the "+s.name()+" repository.")
	}
	asked := slices.Concat(i.pull.reviewers, request.Reviewers)
	for _, team := range request.Teams {
		asked = append(asked, s.owner()+"/"+team)
	}
	slices.Sort(asked)
	i.pull.reviewers = slices.Compact(asked)
	return created(s.pullJSON(i))
}

func (s *Server) doTriage(args []string) (string, error) {
	i := s.numbered(args[0])
	if i == nil || i.pull == nil {
		return "", fmt.Errorf("there is no pull request %s", args[0])
	}
	return fmt.Sprintln("labels", i.labels, "reviewers", i.pull.reviewers, "assignees", i.assignees), nil
}
