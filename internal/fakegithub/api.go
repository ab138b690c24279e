package fakegithub

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
)

func (s *Server) routes() *http.ServeMux {
	const repo = " /repos/{owner}/{repo}"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) reply{
		"/":                   s.unknownRoute,
		"GET /user":           s.getUser,
		"POST " + graphQLPath: s.graphQL,

		"GET" + repo: s.getRepository,
		"GET" + repo + "/collaborators/{login}/permission": s.getPermission,

		"GET" + repo + "/actions/variables": s.listVariables,
		"GET" + repo + "/actions/runs":      s.listRuns,
		"GET" + repo + "/actions/runs/{id}": s.getRun,

		"GET" + repo + "/actions/runs/{id}/jobs": s.listJobs,
		"GET" + repo + "/actions/jobs/{id}/logs": s.redirectToLog,

		"GET /orgs/{org}/actions/permissions/workflow": s.getOrganisationSettings,
		"GET" + repo + "/actions/permissions/access":   s.getAccess,
		"GET" + repo + "/git/ref/{ref}":                s.getRef,
		"GET" + repo + "/actions/workflows/{file}":     s.getWorkflow,

		"GET" + repo + "/actions/permissions/workflow": s.getWorkflowSettings,
		"GET" + repo + "/branches/{branch}":            s.getBranch,
		"GET" + repo + "/rules/branches/{branch}":      s.listRules,

		"GET" + repo + "/issues":                  s.listIssues,
		"POST" + repo + "/issues":                 s.createIssue,
		"GET" + repo + "/issues/{number}":         s.withIssue(s.getIssue),
		"PATCH" + repo + "/issues/{number}":       s.withIssue(s.updateIssue),
		"POST" + repo + "/issues/{number}/labels": s.withIssue(s.addLabels),

		"GET" + repo + "/issues/{number}/dependencies/blocked_by": s.withIssue(s.listBlockers),

		"GET" + repo + "/issues/{number}/timeline":  s.withIssue(s.listTimeline),
		"GET" + repo + "/issues/{number}/comments":  s.withIssue(s.listComments),
		"POST" + repo + "/issues/{number}/comments": s.withIssue(s.createComment),
		"GET" + repo + "/issues/comments":           s.listAllComments,
		"PATCH" + repo + "/issues/comments/{id}":    s.withComment(s.updateComment),
		"DELETE" + repo + "/issues/comments/{id}":   s.withComment(s.deleteComment),

		"GET" + repo + "/pulls":            s.listPulls,
		"POST" + repo + "/pulls":           s.createPull,
		"GET" + repo + "/pulls/{number}":   s.withPull(s.getPull),
		"PATCH" + repo + "/pulls/{number}": s.withPull(s.updatePull),

		"POST" + repo + "/issues/{number}/assignees":          s.withIssue(s.addAssignees),
		"POST" + repo + "/pulls/{number}/requested_reviewers": s.withPull(s.requestReviewers),

		"GET" + repo + "/pulls/{number}/reviews":  s.withPull(s.listReviews),
		"GET" + repo + "/pulls/{number}/comments": s.withPull(s.listReviewComments),

		"GET" + repo + "/commits/{ref}/check-runs":    s.withCommit(s.listCheckRuns),
		"GET" + repo + "/check-runs/{id}/annotations": s.listAnnotations,
		"GET" + repo + "/commits/{ref}/status":        s.withCommit(s.getCombinedStatus),

		"PUT" + repo + "/pulls/{number}/merge":    s.withPull(s.mergePull),
		"POST" + repo + "/pulls/{number}/reviews": s.withPull(s.createReview),
		"DELETE" + repo + "/labels/{name}":        s.deleteLabel,

		"POST" + repo + "/git/commits": s.createCommit,

		"GET" + repo + "/commits/{ref}/statuses": s.listStatuses,
		"POST" + repo + "/statuses/{sha}":        s.createStatus,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handle(r).write(w, r) })
	}
	return mux
}

func (s *Server) unknownRoute(r *http.Request) reply {
	s.fault(r, "unknown route")
	return notFound()
}

// broken reports a failure of the fake itself.
func (s *Server) broken(r *http.Request, err error) reply {
	s.fault(r, err)
	return refusal(http.StatusInternalServerError, err.Error())
}

func (s *Server) serveAPI(out *httptest.ResponseRecorder, r *http.Request, body []byte) (lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.justReviewed = false
	m := s.trouble.next(r)
	if m == (failure{}) {
		m = s.trouble.roll()
	}
	if refused, ok := s.admit(r, m); !ok {
		refused.write(out, r)
	} else {
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mux.ServeHTTP(out, r)
		s.check(r, body, out)
	}
	result := strconv.Itoa(out.Code)
	if m.lost {
		result = "lost"
	}
	s.calls = append(s.calls, r.Method+" "+r.RequestURI+" "+result)
	return m.lost
}

// admit gives the reply to a request that reaches no route. Otherwise it puts
// the repository's current name in the path.
func (s *Server) admit(r *http.Request, m failure) (reply, bool) {
	if m.status != 0 {
		return m.reply(), false
	}
	if caller(r) == "" {
		return refusal(http.StatusUnauthorized, "Bad credentials"), false
	}
	if s.settings[enterprise] {
		rebase(r.URL, "/api"+graphQLPath, graphQLPath)
		rebase(r.URL, "/api/v3/user", "/user")
		rebase(r.URL, "/api/v3/repos", "/repos")
		rebase(r.URL, "/api/v3"+byID, byID)
	}
	if readOnly(r) && r.Method != http.MethodGet && r.URL.Path != graphQLPath {
		return forbidden(), false
	}
	rebase(r.URL, byID, "/repos/"+s.name())
	if path, ok := strings.CutPrefix(r.URL.Path, "/repos/"); ok {
		name, rest, known := s.cutRepository(path)
		if s.showsCopy(r, name, rest) {
			return reply{}, true
		}
		if !known {
			return notFound(), false
		}
		if !strings.EqualFold(name, s.name()) {
			return s.moved(r, rest), false
		}
	}
	return reply{}, true
}

// rebase replaces the leading segments of a path, if they are these.
func rebase(u *url.URL, from, to string) {
	if strings.HasPrefix(u.Path+"/", from+"/") {
		// EscapedPath reads Path, so that changes last.
		u.RawPath = to + strings.TrimPrefix(u.EscapedPath(), from)
		u.Path = to + u.Path[len(from):]
	}
}

func (s *Server) moved(r *http.Request, rest string) reply {
	to := *r.URL
	to.Path = byID + rest
	moved := refusal(http.StatusTemporaryRedirect, "Moved Permanently")
	if r.Method == http.MethodGet {
		moved.status = http.StatusMovedPermanently
	}
	return moved.with("Location", s.URL()+to.RequestURI())
}
