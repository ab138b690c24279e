package fakegithub

import (
	"cmp"
	"net/http"
	"strconv"
)

// This file has the routes that only a person's token uses. loopbeat itself calls none of them.

// mergePull refuses a draft, which the command merge does not.
func (s *Server) mergePull(r *http.Request, i *issue) reply {
	var request struct {
		Method string `json:"merge_method"`
	}
	switch {
	case !decode(r, &request):
		return unreadable()
	case !canPush(caller(r)):
		return notFound()
	case i.pull.draft:
		return refusal(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	}
	if _, err := s.doMerge([]string{strconv.Itoa(i.number), cmp.Or(request.Method, "merge")}); err != nil {
		return refusal(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	return found(object{"sha": i.pull.mergeCommit, "merged": true, "message": "Pull Request successfully merged"})
}

func (s *Server) createReview(r *http.Request, i *issue) reply {
	var request struct {
		Event, Body string
		Comments    []struct{ Path, Body string }
	}
	if !decode(r, &request) {
		return unreadable()
	}
	if request.Event != "COMMENT" || len(request.Comments) != 1 {
		s.fault(r, "the fake models only a review that comments, on one line")
		return unreadable()
	}
	onLine := request.Comments[0]
	v := review{author: caller(r), state: "COMMENTED", body: request.Body, path: onLine.Path, remark: onLine.Body}
	if err := s.submit(strconv.Itoa(i.number), v); err != nil {
		return s.broken(r, err)
	}
	v = i.pull.reviews[len(i.pull.reviews)-1]
	return found(s.reviewJSON(v, v.body).fill(v.state, "state").fill(timestamp(v.submitted), "submitted_at"))
}

// deleteLabel takes it off every issue. Here a label exists only while an issue has it.
func (s *Server) deleteLabel(r *http.Request) reply {
	answer := notFound()
	if !canPush(caller(r)) {
		return answer
	}
	for _, i := range s.issues {
		if i.unlabel(r.PathValue("name")) == nil {
			answer = reply{status: http.StatusNoContent}
		}
	}
	return answer
}
