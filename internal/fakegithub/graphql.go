package fakegithub

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	graphQLPath = "/graphql"
	markReady   = "markPullRequestReadyForReview"

	protectionFields = "ref(qualifiedName: $ref) { " +
		"refUpdateRule { requiresSignatures } branchProtectionRule { requiresCommitSignatures } }"
)

func pullNode(i *issue) string { return fmt.Sprint("PR_", i.number) }

// graphQL knows the viewer, the classic protection of the variable ref,
// and one mutation whose pull request is the variable id.
func (s *Server) graphQL(r *http.Request) reply {
	var request struct {
		Query     string
		Variables struct{ ID, Ref string }
	}
	if !decode(r, &request) {
		return unreadable()
	}
	i := s.numbered(strings.TrimPrefix(request.Variables.ID, "PR_"))
	switch {
	case request.Query == "query { viewer { login } }":
		return found(object{"data": object{"viewer": object{"login": caller(r)}}})
	case strings.Contains(request.Query, protectionFields):
		return s.classicProtection(r, request.Variables.Ref)
	case !strings.Contains(request.Query, markReady+"(input: {pullRequestId: $id})"):
		s.fault(r, "the fake does not model "+request.Query)
		return unreadable()
	case i == nil || i.pull == nil || pullNode(i) != request.Variables.ID:
		message := fmt.Sprintf("Could not resolve to a node with the global id of '%s'", request.Variables.ID)
		return graphQLError("NOT_FOUND", message)
	case readOnly(r) || !canPush(caller(r)):
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	case !i.open():
		return graphQLError("UNPROCESSABLE", "Pull request is closed")
	}
	i.pull.draft = false
	i.updated = time.Now()
	return found(object{"data": object{markReady: object{"pullRequest": object{"isDraft": false}}}})
}

// graphQLError has the status of a success, as GitHub's has.
func graphQLError(kind, message string) reply {
	return found(object{"data": object{markReady: nil}, "errors": []object{{"type": kind, "message": message}}})
}

// classicProtection shows an administrator the rule, which does not bind them. Others see what binds them,
// and an error in place of the rule.
func (s *Server) classicProtection(r *http.Request, ref string) reply {
	branch := strings.TrimPrefix(ref, "refs/heads/")
	repository := object{"ref": nil}
	answer := object{"data": object{"viewer": object{"login": caller(r)}, "repository": repository}}
	if _, err := s.commitArg("refs/heads/" + branch); err != nil {
		return found(answer)
	}
	rules := object{}.fill(nil, "refUpdateRule branchProtectionRule")
	repository["ref"] = rules
	wantsSignatures := s.protected.of(branch) == classicSignatures
	switch {
	case !s.protected.isClassic(branch):
	case caller(r) == maintainer:
		rules["branchProtectionRule"] = object{"requiresCommitSignatures": wantsSignatures}
	default:
		rules["refUpdateRule"] = object{"requiresSignatures": wantsSignatures}
		answer["errors"] = []object{{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}}
	}
	return found(answer)
}
