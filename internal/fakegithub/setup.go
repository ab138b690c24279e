package fakegithub

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
)

const public = "public"

func nameIn(r *http.Request) string { return r.PathValue("owner") + "/" + r.PathValue("repo") }

func (s *Server) doCopy(args []string) (string, error) {
	known := []string{public, "none", "user", "organization"}
	if !fullName.MatchString(args[0]) || !slices.Contains(known, args[1]) {
		return "", fmt.Errorf("give OWNER/NAME and one of %v", known)
	}
	s.copies[args[0]] = args[1]
	return "", nil
}

// showsCopy reports whether a request is for one of the routes that a copy has, and may see that copy.
// A job's token and an App's reach no other private repository.
func (s *Server) showsCopy(r *http.Request, name, rest string) bool {
	access, isCopy := s.copies[name]
	hasRoute := rest == "" || rest == "/actions/permissions/access" || strings.HasPrefix(rest, "/git/ref/")
	return isCopy && hasRoute && (access == public || !isBot(caller(r)))
}

// getRef knows only the refs of a copy.
func (s *Server) getRef(r *http.Request) reply {
	ref := r.PathValue("ref")
	if _, isCopy := s.copies[nameIn(r)]; !isCopy {
		return s.unknownRoute(r)
	}
	if ref != "tags/v1" && ref != "heads/main" {
		return notFound()
	}
	target := object{"type": "commit", "sha": strings.Repeat("1", 40)}.fill(s.htmlURL(), "url")
	return found(object{"ref": "refs/" + ref, "node_id": "REF_1", "object": target}.fill(s.htmlURL(), "url"))
}

func (s *Server) getAccess(r *http.Request) reply {
	access := cmp.Or(s.copies[nameIn(r)], public)
	switch {
	case caller(r) != maintainer:
		return forbidden()
	case access == public:
		return refusal(http.StatusUnprocessableEntity, "This endpoint only applies to private repositories.")
	}
	return found(object{"access_level": access})
}

func (s *Server) actionsMayOpenPulls() bool {
	return s.settings[allowActionsPulls] && s.settings[organisationAllowsPulls]
}

func (s *Server) getOrganisationSettings(r *http.Request) reply {
	switch {
	case !s.settings[inOrganisation] || r.PathValue("org") != s.owner():
		return notFound()
	case caller(r) != maintainer:
		return forbidden()
	}
	return found(object{
		"default_workflow_permissions":     "read",
		"can_approve_pull_request_reviews": s.settings[organisationAllowsPulls],
	})
}

func (s *Server) doWorkflow(args []string) (string, error) {
	known := []string{"active", "disabled_inactivity", "disabled_manually", "disabled_fork"}
	if !slices.Contains(known, args[1]) {
		return "", fmt.Errorf("a workflow is never %q; use one of %v", args[1], known)
	}
	s.workflows[args[0]] = args[1]
	return "", nil
}

// getWorkflow knows the files on the default branch.
func (s *Server) getWorkflow(r *http.Request) reply {
	file := r.PathValue("file")
	path := ".github/workflows/" + file
	if _, err := s.git.run("cat-file", "-e", defaultBranch+":"+path); err != nil {
		return notFound()
	}
	return found(object{
		"id":      crc32.ChecksumIEEE([]byte(file)),
		"node_id": "W_" + file,
		"name":    file,
		"path":    path,
		"state":   cmp.Or(s.workflows[file], "active"),
	}.
		fill(s.htmlURL()+"/actions/workflows/"+file, "url html_url badge_url").
		fill(longAgo, "created_at updated_at"))
}
