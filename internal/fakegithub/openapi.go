package fakegithub

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// descriptions holds a loader for each path. A description is slow to load and
// never changes once loaded, so the servers of one process share it.
var descriptions sync.Map

// CheckAgainst makes a fault of every later request or reply that breaks the
// OpenAPI description at path. Each path is loaded once in a process.
func (s *Server) CheckAgainst(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	loadOnce := sync.OnceValues(func() (routers.Router, error) { return loadDescription(path) })
	load, _ := descriptions.LoadOrStore(path, loadOnce)
	description, err := load.(func() (routers.Router, error))()
	if err != nil {
		return fmt.Errorf("load the OpenAPI description %s: %w", path, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.description = description
	return nil
}

func loadDescription(path string) (routers.Router, error) {
	doc, err := openapi3.NewLoader().LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(doc)
}

// undescribed names the routes that a subset of GitHub's description may lack. One that has them holds them too.
func undescribed() []string {
	return []string{
		"POST " + graphQLPath,
		"GET /repos/{owner}/{repo}/actions/runs",
		"GET /repos/{owner}/{repo}/actions/runs/{id}/jobs",
		"GET /repos/{owner}/{repo}/actions/jobs/{id}/logs",
		"GET /repos/{owner}/{repo}/issues/{number}/dependencies/blocked_by",
		"GET /repos/{owner}/{repo}/actions/permissions/workflow",
		"GET /repos/{owner}/{repo}/actions/permissions/access",
		"GET /repos/{owner}/{repo}/actions/workflows/{file}",
		"GET /orgs/{org}/actions/permissions/workflow",
		"POST /repos/{owner}/{repo}/issues/{number}/assignees",
		"DELETE /repos/{owner}/{repo}/issues/comments/{id}",
		"DELETE /repos/{owner}/{repo}/labels/{name}",
		"PUT /repos/{owner}/{repo}/pulls/{number}/merge",
	}
}

func (s *Server) check(r *http.Request, body []byte, out *httptest.ResponseRecorder) {
	if s.description == nil || r.Pattern == "/" { // An unknown route is a fault already.
		return
	}
	route, params, err := s.description.FindRoute(r)
	if err != nil {
		if !slices.Contains(undescribed(), r.Pattern) {
			s.fault(r, "not in the OpenAPI description")
		}
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: params, Route: route, Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	s.faultIfInvalid(r, openapi3filter.ValidateRequest(r.Context(), request))
	s.faultIfInvalid(r, openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request,
		Status:                 out.Code,
		Header:                 out.Header(),
		Body:                   io.NopCloser(bytes.NewReader(out.Body.Bytes())),
		// The description leaves out many of the refusals that GitHub gives.
		Options: &openapi3filter.Options{IncludeResponseStatus: out.Code < http.StatusMultipleChoices},
	}))
}

// faultIfInvalid keeps the first line: the rest is the whole schema.
func (s *Server) faultIfInvalid(r *http.Request, err error) {
	if err != nil {
		line, _, _ := strings.Cut(err.Error(), "\n")
		s.fault(r, line)
	}
}
