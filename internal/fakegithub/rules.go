package fakegithub

import (
	"cmp"
	"net/http"
)

func (p protections) of(branch string) string { return cmp.Or(p[branch], p[everyBranch]) }

func (s *Server) getBranch(r *http.Request) reply {
	name := r.PathValue("branch")
	tip, err := s.commitArg("refs/heads/" + name)
	if err != nil {
		return refusal(http.StatusNotFound, "Branch not found")
	}
	address := s.apiURL() + "/commits/" + tip
	tree := object{"sha": noCommit, "url": address}
	content := object{"message": "", "comment_count": 0, "url": address, "tree": tree}.fill(nil, "author committer")
	commit := object{"sha": tip, "node_id": "C_" + tip, "commit": content, "parents": []object{}}.
		fill(address, "url html_url comments_url").
		fill(nil, "author committer")
	return found(object{
		"name":           name,
		"commit":         commit,
		"protected":      s.protected.of(name) != "",
		"protection":     object{},
		"protection_url": s.apiURL() + "/branches/" + name + "/protection",
		"_links":         object{}.fill(s.htmlURL(), "self html"),
	})
}

// listRules leaves out classic protection, as GitHub does. Each ruleset also has a rule that go-github cannot decode.
func (s *Server) listRules(r *http.Request) reply {
	types := map[string][]string{
		"ruleset":    {"pull_request", "copilot_code_review"},
		"signatures": {"required_signatures", "copilot_code_review"},
	}[s.protected.of(r.PathValue("branch"))]
	rules, more := page(types, r, 30, 100)
	return s.paged(r, render(rules, func(rule string) object {
		return object{"type": rule, "ruleset_id": 1, "ruleset_source_type": "Repository", "ruleset_source": s.name()}
	}), more)
}

func (s *Server) getWorkflowSettings(r *http.Request) reply {
	if caller(r) != maintainer {
		return forbidden()
	}
	return found(object{
		"default_workflow_permissions":     "read",
		"can_approve_pull_request_reviews": s.actionsMayOpenPulls(),
	})
}
