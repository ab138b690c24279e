package fakegithub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
)

const (
	logStore    = "/log-store/" // stands for the other host that serves logs
	firstJobRun = 1_000_000     // above the ids that tests give to runs
)

// suite is the id of a check run's suite. A job's is also the id of its workflow run.
func (c checkRun) suite() int {
	if c.workflow == "" {
		return firstJobRun
	}
	return firstJobRun + c.id
}

func (s *Server) doJob(args []string) (string, error) {
	commit, err := s.commitArg(args[0])
	if err != nil {
		return "", err
	}
	if known := []string{"success", "failure", "pending", "cancelled", "skipped"}; !slices.Contains(known, args[3]) {
		return "", fmt.Errorf("a job is never %q; use one of %v", args[3], known)
	}
	log := strings.ReplaceAll(append(args, "")[4], `\n`, "\n")
	s.addCheck(checkRun{commit: commit, workflow: args[1], name: args[2], state: args[3], log: log})
	return "", nil
}

func (s *Server) jobRuns() []run {
	var runs []run
	for _, c := range slices.Backward(s.checks) {
		if c.workflow == "" {
			continue
		}
		r := run{id: c.suite(), attempt: 1, status: "in_progress", commit: c.commit, workflow: c.workflow}
		if c.state != "pending" {
			r.status = "completed"
			r.conclusion = c.state
		}
		runs = append(runs, r)
	}
	return runs
}

func (s *Server) job(id int) (checkRun, bool) {
	if id < 1 || id > len(s.checks) {
		return checkRun{}, false
	}
	return s.checks[id-1], s.checks[id-1].workflow != ""
}

func (s *Server) listJobs(r *http.Request) reply {
	s.modelled(r, "")
	id, _ := strconv.Atoi(r.PathValue("id"))
	c, ok := s.job(id - firstJobRun)
	if !ok {
		return notFound()
	}
	check := s.checkRunJSON(c)
	job := object{
		"id":            c.id,
		"node_id":       check["node_id"],
		"run_id":        id,
		"run_url":       fmt.Sprint(s.apiURL(), "/actions/runs/", id),
		"check_run_url": check["url"],
		"url":           fmt.Sprint(s.apiURL(), "/actions/jobs/", c.id),
		"html_url":      check["html_url"],
		"name":          c.name,
		"workflow_name": c.workflow,
		"head_sha":      c.commit,
		"status":        check["status"],
		"conclusion":    check["conclusion"],
		"completed_at":  check["completed_at"],
		"labels":        []string{"ubuntu-latest"},
	}.
		fill(timestamp(c.started), "created_at started_at").
		fill(nil, "head_branch runner_id runner_name runner_group_id runner_group_name")
	return found(object{"total_count": 1, "jobs": []object{job}})
}

func (s *Server) redirectToLog(r *http.Request) reply {
	id, _ := strconv.Atoi(r.PathValue("id"))
	if _, ok := s.job(id); !ok {
		return notFound()
	}
	return reply{status: http.StatusFound}.with("Location", fmt.Sprint(s.URL(), logStore, id))
}

// serveLog gives a log as the runner stores it: a byte order mark, and the time before each line.
func (s *Server) serveLog(out *httptest.ResponseRecorder, r *http.Request, _ []byte) (lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Header.Get("Authorization") != "" {
		s.fault(r, "a token was sent to the store of logs")
	}
	id, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, logStore))
	c, ok := s.job(id)
	if !ok {
		http.NotFound(out, r)
		return false
	}
	fmt.Fprint(out, "\uFEFF")
	for line := range strings.Lines(c.log) {
		fmt.Fprint(out, c.started.UTC().Format("2006-01-02T15:04:05.0000000Z "), line)
	}
	return false
}

func (s *Server) actionsAppJSON() object {
	return object{
		"id":          15368,
		"node_id":     "A_15368",
		"slug":        "github-actions",
		"name":        "GitHub Actions",
		"description": nil,
		"owner":       s.userJSON("github"),
		"permissions": object{},
		"events":      []string{},
	}.
		fill(s.URL()+"/apps/github-actions", "external_url html_url").
		fill(longAgo, "created_at updated_at")
}
