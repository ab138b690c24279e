package fakegithub

import (
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxVariable = 48 << 10

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// A run is the latest attempt of a workflow run.
type run struct {
	id, attempt        int
	status             string
	commit, conclusion string
	workflow           string
}

func (s *Server) listVariables(r *http.Request) reply {
	if caller(r) != maintainer {
		return forbidden()
	}
	names, more := page(slices.Sorted(maps.Keys(s.variables)), r, 10, 30)
	variables := render(names, func(name string) object {
		return object{"name": name, "value": s.variables[name]}.fill(longAgo, "created_at updated_at")
	})
	return s.paged(r, object{"total_count": len(s.variables), "variables": variables}, more)
}

func (s *Server) getRun(r *http.Request) reply {
	run, ok := s.runs[r.PathValue("id")]
	if !ok {
		return notFound()
	}
	return found(s.runJSON(run))
}

// listRuns shows those that await approval and those of jobs: the others belong to no commit.
func (s *Server) listRuns(r *http.Request) reply {
	s.modelled(r, "head_sha")
	commit := r.URL.Query().Get("head_sha")
	list := slices.Concat(s.unapproved, s.jobRuns())
	list = slices.DeleteFunc(list, func(run run) bool { return run.commit != commit })
	runs, more := page(list, r, 30, 100)
	return s.paged(r, object{"total_count": len(list), "workflow_runs": render(runs, s.runJSON)}, more)
}

func (s *Server) runJSON(run run) object {
	path := fmt.Sprint("/actions/runs/", run.id)
	return object{
		"id":             run.id,
		"node_id":        fmt.Sprint("WFR_", run.id),
		"run_attempt":    run.attempt,
		"status":         run.status,
		"display_title":  "loop",
		"name":           run.workflow,
		"workflow_id":    crc32.ChecksumIEEE([]byte(run.workflow)),
		"check_suite_id": run.id,
		"event":          "schedule",
		"path":           ".github/workflows/loop.yml",
		"pull_requests":  []object{},
		"head_branch":    defaultBranch,
		"head_sha":       run.commit,
		"conclusion":     orNull(run.conclusion),
		"url":            s.apiURL() + path,
		"html_url":       s.htmlURL() + path,
	}.
		fill(1, "run_number").
		fill(nil, "head_commit").
		fill(longAgo, "created_at updated_at").
		fill(s.repositoryJSON(repositoryID, s.name()), "repository head_repository").
		links(s.apiURL()+path, "artifacts cancel check_suite jobs logs rerun workflow")
}

func (s *Server) doVariable(args []string) (string, error) {
	name := strings.ToUpper(args[0])
	if !variableName.MatchString(name) || strings.HasPrefix(name, "GITHUB_") || len(args[1]) > maxVariable {
		return "", fmt.Errorf("GitHub would refuse %q; "+
			"use letters, digits and _, no leading digit or GITHUB_, and a value up to 48 KB", args[0])
	}
	s.variables[name] = args[1]
	return "", nil
}

func (s *Server) doRun(args []string) (string, error) {
	id, err := positive(args[0])
	if err != nil {
		return "", err
	}
	attempt, err := positive(args[1])
	if err != nil {
		return "", err
	}
	if known := []string{"queued", "in_progress", "waiting", "completed"}; !slices.Contains(known, args[2]) {
		return "", fmt.Errorf("a run is never %q; use one of %v", args[2], known)
	}
	s.runs[strconv.Itoa(id)] = run{id: id, attempt: attempt, status: args[2], commit: noCommit}
	return "", nil
}

func (s *Server) doAwaitApproval(args []string) (string, error) {
	commit, err := s.commitArg(args[0])
	if err == nil {
		waiting := run{id: len(s.unapproved) + 1, attempt: 1, status: "completed", commit: commit}
		waiting.conclusion = "action_required"
		s.unapproved = append(s.unapproved, waiting)
	}
	return "", err
}
