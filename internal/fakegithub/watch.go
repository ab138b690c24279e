package fakegithub

import (
	"bytes"
	"net/http"
	"strings"
)

// A Watcher is asked before each push or API write, and again when it is done. The request
// waits for the answer. False hangs up: the write is then dropped, or its reply lost.
type Watcher func(r *http.Request, done bool) (goOn bool)

// Watch sets the one watcher.
func (s *Server) Watch(watcher Watcher) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watcher = watcher
}

func (s *Server) watching(r *http.Request, body []byte) func(done bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	watcher := s.watcher
	fetches := strings.HasSuffix(r.URL.Path, "/"+uploadPack)
	queries := strings.HasSuffix(r.URL.Path, graphQLPath) && !bytes.Contains(body, []byte("mutation"))
	reads := r.Method == http.MethodGet || fetches || queries || string(body) == flushPacket
	return func(done bool) bool { return watcher == nil || reads || watcher(r, done) }
}
