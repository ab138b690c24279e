package fakegithub

import (
	"bytes"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	receivePack = "git-receive-pack"
	flushPacket = "0000"
)

func isGit(r *http.Request) bool {
	for _, suffix := range []string{"/info/refs", "/git-upload-pack", "/" + receivePack} {
		if strings.HasSuffix(r.URL.Path, suffix) {
			return true
		}
	}
	return false
}

// serveGit does not hold the lock while git runs, so pushes really race.
func (s *Server) serveGit(out *httptest.ResponseRecorder, r *http.Request, body []byte) (lost bool) {
	var m failure
	s.mu.Lock()
	name, rest, known := s.cutRepository(strings.TrimPrefix(r.URL.Path, "/"))
	push := strings.HasSuffix(r.URL.Path, receivePack) || r.URL.Query().Get("service") == receivePack
	status, why := gitRefusal(r, known, push)
	repo := s.git
	if private := s.privateRepo(name); private != nil && !known {
		repo = private
		status, why = privateRefusal(r)
	}
	if status == 0 && string(body) != flushPacket { // Git probes with an empty request before a large one.
		m = s.trouble.next(r)
		status = m.status
		why = http.StatusText(m.status)
	}
	protected := maps.Clone(s.protected)
	s.mu.Unlock()

	if status != 0 {
		out.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(out, why, status)
		return false
	}
	repo.backend(out, r, rest, body, protected.String())
	if rest == "/"+receivePack {
		out.Body = bytes.NewBuffer(protected.reword(out.Body.Bytes()))
		s.afterPush(r)
	}
	return m.lost
}

func (s *Server) afterPush(r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.follow(); err != nil {
		s.fault(r, err)
	}
}

// gitRefusal gives a status of 0 if the request may go ahead.
func gitRefusal(r *http.Request, known, push bool) (status int, why string) {
	credentials := len(r.Header.Values("Authorization"))
	_, _, basic := r.BasicAuth()
	loggedIn := basic && caller(r) != ""
	switch {
	case credentials > 1:
		return http.StatusBadRequest, `Duplicate header: "Authorization"`
	case (push || credentials > 0) && !loggedIn:
		return http.StatusUnauthorized, "Invalid username or token."
	case !known:
		return http.StatusNotFound, "Repository not found."
	case push && (!canPush(caller(r)) || readOnly(r)):
		return http.StatusForbidden, "Permission denied to " + caller(r) + "."
	}
	return 0, ""
}

// privateRepo gives the bare repository of that name that a test has put beside the server's own, or nil.
func (s *Server) privateRepo(name string) *bareRepo {
	dir := filepath.Join(filepath.Dir(s.git.dir), path.Base(name)+".git")
	if _, err := os.Stat(dir); err != nil || path.Dir(name) != "o" {
		return nil
	}
	return &bareRepo{dir: dir, binary: s.git.binary}
}

// privateRefusal hides a repository from a job's token, which is for one repository only.
func privateRefusal(r *http.Request) (status int, why string) {
	if caller(r) == "" {
		return http.StatusUnauthorized, "Invalid username or token."
	}
	return gitRefusal(r, caller(r) != actionsBot, false)
}

// backend hands a request to git http-backend, which unzips a body but, like
// any CGI program, cannot take a chunked one.
func (g *bareRepo) backend(w http.ResponseWriter, r *http.Request, path string, body []byte, protected string) {
	r = r.Clone(r.Context())
	r.URL.Path = path
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	handler := cgi.Handler{
		Path: g.binary, Args: []string{"http-backend"}, Dir: g.dir,
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(g.env(), "GIT_PROJECT_ROOT="+g.dir, "GIT_HTTP_EXPORT_ALL=1",
			"GIT_PROTOCOL="+r.Header.Get("Git-Protocol"), "PROTECTIONS="+protected),
	}
	handler.ServeHTTP(w, r)
}
