package fakegithub

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const (
	receivePack = "git-receive-pack"
	uploadPack  = "git-upload-pack"
	flushPacket = "0000"
)

func isGit(r *http.Request) bool {
	for _, suffix := range []string{"/info/refs", "/" + uploadPack, "/" + receivePack} {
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
	if err := s.follow(); err != nil {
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

// backend answers as git http-backend would. It starts the service itself, since processes are most of a test's time.
func (g *bareRepo) backend(w http.ResponseWriter, r *http.Request, path string, body []byte, protected string) {
	service := strings.TrimPrefix(path, "/")
	listsRefs := path == "/info/refs"
	if listsRefs {
		service = r.URL.Query().Get("service")
	}
	if service != receivePack && service != uploadPack {
		http.Error(w, "Only the smart protocol is served.", http.StatusForbidden)
		return
	}
	var input io.Reader = bytes.NewReader(body)
	if r.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(input)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		input = unzipped
	}

	protocol := r.Header.Get("Git-Protocol")
	args := []string{strings.TrimPrefix(service, "git-"), "--stateless-rpc"}
	if listsRefs {
		args = append(args, "--advertise-refs")
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		// Version 2, which only fetches have, begins with a line of its own.
		if service == receivePack || !strings.Contains(protocol, "version=2") {
			line := "# service=" + service + "\n"
			fmt.Fprintf(w, "%04x%s%s", len(line)+4, line, flushPacket)
		}
	} else {
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
	}
	cmd := exec.Command(g.binary, append(args, ".")...)
	cmd.Dir = g.dir
	cmd.Env = append(g.env(), "GIT_PROTOCOL="+protocol, "PROTECTIONS="+protected)
	cmd.Stdin = input
	cmd.Stdout = w
	_ = cmd.Run() // The client learns of a failure from the packets.
}
