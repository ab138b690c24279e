package fakegithub

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var placedAnnotation = regexp.MustCompile(`^([^\s:]+):(\d+): (.*)$`)

type checkRun struct {
	id                  int
	commit, name, state string
	annotations         []string
	started             time.Time
	workflow, log       string // of a job of Actions
}

func (s *Server) commitArg(ref string) (string, error) {
	commit := s.git.commit(ref)
	if commit == "" {
		return "", fmt.Errorf("%q names no commit", ref)
	}
	return commit, nil
}

func (s *Server) withCommit(handle func(*http.Request, string) reply) func(*http.Request) reply {
	return func(r *http.Request) reply {
		s.modelled(r, "")
		if commit := s.git.commit(r.PathValue("ref")); commit != "" {
			return handle(r, commit)
		}
		return refusal(http.StatusUnprocessableEntity, "No commit found for SHA: "+r.PathValue("ref"))
	}
}

func (s *Server) doCheck(args []string) (string, error) {
	commit, err := s.commitArg(args[0])
	if err != nil {
		return "", err
	}
	if known := []string{"success", "failure", "pending", "cancelled"}; !slices.Contains(known, args[2]) {
		return "", fmt.Errorf("a check is never %q; use one of %v", args[2], known)
	}
	lines := strings.FieldsFunc(append(args, "")[3], func(c rune) bool { return c == '\n' })
	s.addCheck(checkRun{commit: commit, name: args[1], state: args[2], annotations: lines})
	return "", nil
}

func (s *Server) addCheck(c checkRun) {
	c.id = len(s.checks) + 1
	c.started = time.Now()
	s.checks = append(s.checks, c)
	s.unapproved = slices.DeleteFunc(s.unapproved, func(run run) bool { return run.commit == c.commit })
}

// listCheckRuns shows the latest of each name in each suite, newest first.
func (s *Server) listCheckRuns(r *http.Request, commit string) reply {
	var latest []checkRun
	for _, c := range slices.Backward(s.checks) {
		replaces := func(later checkRun) bool { return later.name == c.name && later.suite() == c.suite() }
		if c.commit == commit && !slices.ContainsFunc(latest, replaces) {
			latest = append(latest, c)
		}
	}
	runs, more := page(latest, r, 30, 100)
	return s.paged(r, object{"total_count": len(latest), "check_runs": render(runs, s.checkRunJSON)}, more)
}

func (s *Server) checkRunJSON(c checkRun) object {
	url := fmt.Sprint(s.apiURL(), "/check-runs/", c.id)
	output := object{"annotations_count": len(c.annotations)}.fill(nil, "title summary text").links(url, "annotations")
	o := object{
		"id":            c.id,
		"node_id":       fmt.Sprint("CR_", c.id),
		"name":          c.name,
		"head_sha":      c.commit,
		"url":           url,
		"output":        output,
		"status":        "completed",
		"conclusion":    c.state,
		"check_suite":   object{"id": c.suite()},
		"pull_requests": []object{},
	}.
		fill(fmt.Sprint(s.htmlURL(), "/runs/", c.id), "html_url details_url").
		fill(timestamp(c.started), "started_at completed_at").
		fill(nil, "app external_id")
	if c.workflow != "" {
		o["app"] = s.actionsAppJSON()
	}
	if c.state == "pending" {
		o.fill("in_progress", "status").fill(nil, "conclusion completed_at")
	}
	return o
}

func (s *Server) listAnnotations(r *http.Request) reply {
	id, err := positive(r.PathValue("id"))
	if err != nil || id > len(s.checks) {
		return notFound()
	}
	return listed(s, r, s.checks[id-1].annotations, s.annotationJSON)
}

// annotationJSON puts one that names no file on .github, as Actions does.
func (s *Server) annotationJSON(text string) object {
	path := ".github"
	line := 1
	if m := placedAnnotation.FindStringSubmatch(text); m != nil {
		path = m[1]
		text = m[3]
		line, _ = strconv.Atoi(m[2])
	}
	return object{
		"path":             path,
		"message":          text,
		"annotation_level": "failure",
		"blob_href":        s.htmlURL() + "/blob/HEAD/" + path,
	}.
		fill(line, "start_line end_line").
		fill(nil, "start_column end_column title raw_details")
}
