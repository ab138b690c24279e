package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
)

const lfsPath = "/info/lfs/"

func isLFS(r *http.Request) bool { return strings.Contains(r.URL.Path, lfsPath) }

// lfsBatch is a request of LFS's batch API.
type lfsBatch struct {
	Operation string
	Objects   []struct {
		OID  string
		Size int64
	}
}

// serveLFS serves the batch API and the basic transfer. As on GitHub, the
// address of a transfer is signed, so that it needs no token.
func (s *Server) serveLFS(out *httptest.ResponseRecorder, r *http.Request, body []byte) (lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	out.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	if m := s.trouble.next(r); m.status != 0 {
		refuseLFS(out, m.status, http.StatusText(m.status))
		return false
	}
	oid := path.Base(r.URL.Path)
	switch {
	case !s.settings[allowLFS]:
		refuseLFS(out, http.StatusForbidden, "Git LFS is disabled for this repository.")
	case oid == "batch":
		s.answerBatch(out, r, body)
	case r.Method == http.MethodPut && fmt.Sprintf("%x", sha256.Sum256(body)) == oid:
		s.lfsObjects[oid] = body
	case r.Method == http.MethodGet && s.lfsObjects[oid] != nil:
		_, _ = out.Write(s.lfsObjects[oid])
	default:
		refuseLFS(out, http.StatusNotFound, "Not Found")
	}
	return false
}

func refuseLFS(out http.ResponseWriter, status int, why string) {
	out.WriteHeader(status)
	_ = json.NewEncoder(out).Encode(object{"message": why})
}

func (s *Server) answerBatch(out http.ResponseWriter, r *http.Request, body []byte) {
	var batch lfsBatch
	if err := json.Unmarshal(body, &batch); err != nil {
		refuseLFS(out, http.StatusUnprocessableEntity, err.Error())
		return
	}
	uploads := batch.Operation == "upload"
	_, _, known := s.cutRepository(strings.TrimPrefix(r.URL.Path, "/"))
	if status, why := gitRefusal(r, known, uploads); status != 0 {
		refuseLFS(out, status, why)
		return
	}
	var answers []object
	for _, wanted := range batch.Objects {
		answer := object{"oid": wanted.OID, "size": wanted.Size, "authenticated": true}
		isStored := s.lfsObjects[wanted.OID] != nil
		switch {
		case uploads != isStored:
			answer["actions"] = object{batch.Operation: object{"href": s.RemoteURL() + lfsPath + wanted.OID}}
		case !uploads:
			answer["error"] = object{"code": http.StatusNotFound, "message": "Object does not exist on the server"}
		}
		answers = append(answers, answer)
	}
	_ = json.NewEncoder(out).Encode(object{"transfer": "basic", "objects": answers})
}
