package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxDescription = 140
	maxStatuses    = 1000 // for a commit and context
)

type status struct {
	Context, State, Description string
	TargetURL                   string `json:"target_url"`

	id             int
	commit, author string
	created        time.Time
}

func (st status) sameContext(other status) bool { return strings.EqualFold(st.Context, other.Context) }

func (s *Server) createStatus(r *http.Request) reply {
	st := status{id: len(s.statuses) + 1, commit: r.PathValue("sha"), author: caller(r), created: time.Now()}
	switch {
	case !decode(r, &st):
		return unreadable()
	case !canPush(st.author):
		return notFound()
	case s.git.commit(st.commit) != st.commit:
		return refusal(http.StatusUnprocessableEntity, "No commit found for SHA: "+st.commit)
	}
	st.Context = cmp.Or(st.Context, "default")
	if err := s.checkStatus(st); err != nil {
		return invalid("Status", err)
	}
	s.statuses = append(s.statuses, st)
	return created(s.statusJSON(st))
}

func (s *Server) checkStatus(st status) error {
	earlier := slices.DeleteFunc(s.statusesOf(st.commit), func(other status) bool { return !st.sameContext(other) })
	switch {
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, st.State):
		return validationError("state is not included in the list")
	case utf8.RuneCountInString(st.Description) > maxDescription:
		return validationError("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(st.Description, func(c rune) bool { return utf8.RuneLen(c) == 4 }):
		return validationError("description doesn't accept 4-byte Unicode")
	case len(earlier) >= maxStatuses:
		return validationError("This SHA and context has reached the maximum number of statuses.")
	}
	return nil
}

func (s *Server) listStatuses(r *http.Request) reply {
	statuses, more := page(s.statusesOf(s.git.commit(r.PathValue("ref"))), r, 30, 100)
	return s.paged(r, render(statuses, s.statusJSON), more)
}

// getCombinedStatus shows the latest of each context. With none, its state is pending.
func (s *Server) getCombinedStatus(r *http.Request, commit string) reply {
	var latest []status
	states := map[string]bool{}
	for _, st := range s.statusesOf(commit) {
		if !slices.ContainsFunc(latest, st.sameContext) {
			latest = append(latest, st)
			states[st.State] = true
		}
	}
	state := "success"
	if states["failure"] || states["error"] {
		state = "failure"
	} else if states["pending"] || len(latest) == 0 {
		state = "pending"
	}
	statuses, more := page(latest, r, 30, 100)
	return s.paged(r, object{
		"state": state, "sha": commit, "total_count": len(latest), "statuses": render(statuses, s.statusJSON),
		"repository": s.repositoryJSON(repositoryID, s.name()),
	}.fill(s.apiURL()+"/commits/"+commit, "url commit_url"), more)
}

// statusesOf lists the newest first.
func (s *Server) statusesOf(commit string) []status {
	list := slices.DeleteFunc(slices.Clone(s.statuses), func(st status) bool { return st.commit != commit })
	slices.Reverse(list)
	return list
}

func (s *Server) statusJSON(st status) object {
	return object{
		"id":          st.id,
		"node_id":     fmt.Sprint("SC_", st.id),
		"url":         s.apiURL() + "/statuses/" + st.commit,
		"avatar_url":  nil,
		"context":     st.Context,
		"state":       st.State,
		"description": orNull(st.Description),
		"target_url":  orNull(st.TargetURL),
		"creator":     s.userJSON(st.author),
	}.fill(timestamp(st.created), "created_at updated_at")
}

func (s *Server) doStatuses([]string) (string, error) {
	var out strings.Builder
	for _, st := range s.statuses {
		line := fmt.Sprintf("%.7s %s %s %s", st.commit, st.Context, st.State, st.Description)
		fmt.Fprintln(&out, strings.TrimSpace(line))
	}
	return out.String(), nil
}
