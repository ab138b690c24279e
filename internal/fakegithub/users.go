package fakegithub

import (
	"hash/crc32"
	"net/http"
	"strings"
)

// The tokens that the server accepts.
const (
	// ActionsToken acts as github-actions[bot], and may not read /user or variables.
	ActionsToken = "ghs_dummy-actions-token-of-the-fake"
	// MaintainerToken is a personal access token of maintainer, who has write access.
	MaintainerToken = "ghp_dummy-maintainer-token-of-the-fake"
	// TriagerToken is a personal access token of triager, who may not push.
	TriagerToken = "ghp_dummy-triager-token-of-the-fake"
	// AppToken acts as loop-app[bot], which the Actions settings do not bind.
	AppToken = "ghs_dummy-app-token-of-the-fake"
	// ReadOnlyToken is ActionsToken as a fork's pull request gets it: every write is refused.
	ReadOnlyToken = "ghs_dummy-read-only-token-of-the-fake"
)

const (
	actionsBot = "github-actions[bot]"
	appBot     = "loop-app[bot]"
	maintainer = "maintainer"
	triager    = "triager"
)

func tokenOf(r *http.Request) string {
	_, token, basic := r.BasicAuth()
	if !basic {
		_, token, _ = strings.Cut(r.Header.Get("Authorization"), " ")
	}
	return token
}

// caller gives the user whose token the request carries, or "".
func caller(r *http.Request) string {
	return map[string]string{
		ActionsToken:    actionsBot,
		ReadOnlyToken:   actionsBot,
		AppToken:        appBot,
		MaintainerToken: maintainer,
		TriagerToken:    triager,
	}[tokenOf(r)]
}

func readOnly(r *http.Request) bool { return tokenOf(r) == ReadOnlyToken }

func canPush(login string) bool { return login == actionsBot || login == appBot || login == maintainer }

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func (s *Server) getUser(r *http.Request) reply {
	if isBot(caller(r)) {
		return forbidden()
	}
	return found(s.userJSON(caller(r)).
		fill("public", "user_view_type").
		fill(nil, "bio blog company email hireable location name").
		fill(0, "followers following public_gists public_repos").
		fill(longAgo, "created_at updated_at"))
}

// getPermission shows triage as read, which anyone has of a public repository.
func (s *Server) getPermission(r *http.Request) reply {
	login := r.PathValue("login")
	if !canPush(caller(r)) {
		return refusal(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	if isBot(login) {
		return refusal(http.StatusNotFound, login+" is not a user")
	}
	permission := "read"
	role := "read"
	switch login {
	case s.owner():
		permission = "admin"
		role = "admin"
	case maintainer:
		permission = "write"
		role = "write"
	case triager:
		role = "triage"
	}
	return found(object{"permission": permission, "role_name": role, "user": s.userJSON(login).fill(role, "role_name")})
}

func (s *Server) association(login string) string {
	if login == s.owner() {
		return "OWNER"
	}
	if login == maintainer || login == triager {
		return "COLLABORATOR"
	}
	return "NONE"
}

func (s *Server) userJSON(login string) object {
	kind := "User"
	if isBot(login) {
		kind = "Bot"
	}
	url := s.URL() + "/users/" + login
	return object{
		"login": login, "id": crc32.ChecksumIEEE([]byte(login)), "node_id": "U_" + login, "type": kind,
		"url": url, "html_url": s.URL() + "/" + login, "gravatar_id": "", "site_admin": false,
	}.links(url, "avatar events followers following gists organizations received_events repos starred subscriptions")
}
