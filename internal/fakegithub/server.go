package fakegithub

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/routers"
)

// A Server is one fake GitHub. It is safe for concurrent use.
type Server struct {
	http *httptest.Server
	mux  *http.ServeMux
	git  *bareRepo

	mu           sync.Mutex // guards the rest, and is held for the whole of an API call
	names        []string   // every owner/name it has had, the current one last
	settings     map[string]bool
	protected    protections
	copies       map[string]string // other repositories, by owner/name: public, or else their Access setting
	workflows    map[string]string // the states that were set, by the file's name
	issues       []*issue          // pull requests too; number N is at N-1
	comments     []*comment        // oldest first
	lastID       int               // of a comment or a review
	justReviewed bool              // no API call has come since the last review
	statuses     []status
	checks       []checkRun
	unapproved   []run
	variables    map[string]string
	runs         map[string]run
	lfsObjects   map[string][]byte // by oid
	trouble      trouble
	description  routers.Router
	calls        []string
	faults       []string
	watcher      Watcher
}

// New creates the bare repository under dir and starts to serve it.
func New(dir string) (*Server, error) {
	git, err := initBare(filepath.Join(dir, "o", "r.git"))
	if err != nil {
		return nil, fmt.Errorf("create the fake GitHub's repository: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the fake GitHub: %w", err)
	}
	s := &Server{
		git:   git,
		names: []string{"o/r"},
		settings: map[string]bool{
			allowActionsPulls: true,
			allowIssues:       true,
			allowDrafts:       true,
			allowLFS:          true,
			knowMergeability:  true,
			enterprise:        false,
			private:           false,
			inOrganisation:    false,

			organisationAllowsPulls: true,
		},
		protected:  protections{},
		copies:     map[string]string{},
		workflows:  map[string]string{},
		variables:  map[string]string{},
		lfsObjects: map[string][]byte{},
		runs:       map[string]run{},
	}
	s.mux = s.routes()
	s.http = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(s.serve)}}
	s.http.Start()
	return s, nil
}

// URL is both GITHUB_API_URL and GITHUB_SERVER_URL.
func (s *Server) URL() string { return "http://" + s.http.Listener.Addr().String() }

// RemoteURL is the repository's address for git. It still works after a rename.
func (s *Server) RemoteURL() string { return s.URL() + "/o/r.git" }

// GitDir is the bare repository. What is done to it directly meets no rule or fault.
func (s *Server) GitDir() string { return s.git.dir }

// Close stops the server, after the requests in hand. The repository stays.
func (s *Server) Close() { s.http.Close() }

// Faults lists what should fail the test: unknown routes and breaches of the API's description.
func (s *Server) Faults() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.faults)
}

func (s *Server) fault(r *http.Request, what any) {
	s.faults = append(s.faults, fmt.Sprintf("%s %s: %v", r.Method, r.RequestURI, what))
}

// serve builds each reply in full first, so that it can be lost after its work is done.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has gone.
	}
	handle := s.serveAPI
	switch {
	case isGit(r):
		handle = s.serveGit
	case isLFS(r):
		handle = s.serveLFS
	case strings.HasPrefix(r.URL.Path, logStore):
		handle = s.serveLog
	}
	out := httptest.NewRecorder()
	goOn := s.watching(r, body)
	if !goOn(false) || handle(out, r, body) || !goOn(true) {
		breakOff(w)
	}
	for name, values := range out.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(out.Code)
	_, _ = out.Body.WriteTo(w)
}

// breakOff starts a reply before it hangs up: on a silent connection, curl
// would send the request again by itself.
func breakOff(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "1")
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

// cutRepository parts "owner/name/rest" into a name that the repository has had and "/rest".
func (s *Server) cutRepository(path string) (name, rest string, ok bool) {
	parts := strings.SplitN(path, "/", 3)
	name = strings.Join(parts[:min(2, len(parts))], "/")
	rest = path[len(name):]
	name = strings.TrimSuffix(name, ".git")
	return name, rest, slices.ContainsFunc(s.names, func(had string) bool { return strings.EqualFold(had, name) })
}
