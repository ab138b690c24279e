package ghclient

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
)

// ErrIssuesDisabled is wrapped by errors from a repository that has no issues, as a new fork has none.
var ErrIssuesDisabled = errors.New("issues are switched off in this repository; " +
	"switch them on under Settings > General > Features, or set `mirror: off`")

var errNotGitHub = errors.New("the reply is not from GitHub's API; check GITHUB_API_URL")

// explain gives err the name of the operation and a remedy. permission is the
// line of a workflow's `permissions:` that the operation needs.
func explain(op, permission string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", op, withRemedy(err, permission))
}

func withRemedy(err error, permission string) error {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusalRemedy(refusal, permission)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errNotGitHub
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; if the server has a private certificate authority, name its file in SSL_CERT_FILE", cert)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

func refusalRemedy(r *github.ErrorResponse, permission string) error {
	switch {
	case statusOf(r) == http.StatusUnauthorized:
		return errors.New("GitHub rejected the token as wrong or expired; " +
			"put a current one in GITHUB_TOKEN or the github-token input")
	case refused(r, http.StatusForbidden, "not permitted to create"):
		return errors.New("GitHub Actions may not create pull requests; " +
			`switch on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General` +
			", which an organisation must allow in its own settings first")
	case refused(r, http.StatusForbidden, "not accessible"):
		return errors.New("the token lacks a permission; " + grant(permission))
	case refused(r, http.StatusGone, "disabled"):
		return ErrIssuesDisabled
	case statusOf(r) == http.StatusNotFound:
		return errors.New("not found, or hidden from the token; if it exists, " + grant(permission))
	}
	return fmt.Errorf("GitHub answered %d: %s", statusOf(r), reasons(r))
}

func grant(permission string) string {
	return fmt.Sprintf("add `%s` under `permissions:` in the workflow, or give the token that permission", permission)
}

// statusOf gives the HTTP status with which GitHub refused a call, or 0.
// Rate limits and outages are not refusals.
func statusOf(err error) int {
	if r, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return r.Response.StatusCode
	}
	return 0
}

// refused reports whether GitHub answered with this status and lower-case phrase.
func refused(err error, status int, phrase string) bool {
	r, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && r.Response.StatusCode == status && strings.Contains(strings.ToLower(reasons(r)), phrase)
}

// hidden reports whether the token may not look: GitHub says so with 403 or 404.
func hidden(err error) bool {
	return statusOf(err) == http.StatusForbidden || statusOf(err) == http.StatusNotFound
}

func reasons(r *github.ErrorResponse) string {
	parts := []string{r.Message}
	if r.Message == "" {
		parts[0] = http.StatusText(r.Response.StatusCode)
	}
	for _, e := range r.Errors {
		if e.Message == "" {
			e.Message = e.Field + " " + e.Code
		}
		parts = append(parts, e.Message)
	}
	return strings.Join(parts, ": ")
}
