package fakegithub

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

func (s *Server) routes() *http.ServeMux {
	const repo = " /repos/{owner}/{repo}"
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*http.Request) reply{
		"/":         s.unknownRoute,
		"GET /user": s.getUser,

		"GET" + repo: s.getRepository,
		"GET" + repo + "/collaborators/{login}/permission": s.getPermission,

		"GET" + repo + "/actions/variables": s.listVariables,
		"GET" + repo + "/actions/runs/{id}": s.getRun,

		"GET" + repo + "/issues":                  s.listIssues,
		"POST" + repo + "/issues":                 s.createIssue,
		"GET" + repo + "/issues/{number}":         s.withIssue(s.getIssue),
		"PATCH" + repo + "/issues/{number}":       s.withIssue(s.updateIssue),
		"POST" + repo + "/issues/{number}/labels": s.withIssue(s.addLabels),

		"GET" + repo + "/pulls":            s.listPulls,
		"POST" + repo + "/pulls":           s.createPull,
		"GET" + repo + "/pulls/{number}":   s.withPull(s.getPull),
		"PATCH" + repo + "/pulls/{number}": s.withPull(s.updatePull),

		"GET" + repo + "/commits/{ref}/statuses": s.listStatuses,
		"POST" + repo + "/statuses/{sha}":        s.createStatus,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handle(r).write(w, r) })
	}
	return mux
}

func (s *Server) unknownRoute(r *http.Request) reply {
	s.fault(r, "unknown route")
	return notFound()
}

// broken reports a failure of the fake itself.
func (s *Server) broken(r *http.Request, err error) reply {
	s.fault(r, err)
	return refusal(http.StatusInternalServerError, err.Error())
}

func (s *Server) serveAPI(out *httptest.ResponseRecorder, r *http.Request, body []byte) (lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.trouble.next(r)
	if m == (mishap{}) {
		m = s.trouble.roll()
	}
	if refused, ok := s.admit(r, m); !ok {
		refused.write(out, r)
	} else {
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mux.ServeHTTP(out, r)
		s.check(r, body, out)
	}
	result := strconv.Itoa(out.Code)
	if m.lost {
		result = "lost"
	}
	s.calls = append(s.calls, r.Method+" "+r.RequestURI+" "+result)
	return m.lost
}

// admit gives the reply to a request that reaches no route. Otherwise it puts
// the repository's current name in the path.
func (s *Server) admit(r *http.Request, m mishap) (reply, bool) {
	if m.status != 0 {
		return m.reply(), false
	}
	if caller(r) == "" {
		return refusal(http.StatusUnauthorized, "Bad credentials"), false
	}
	if rest, ok := strings.CutPrefix(r.URL.Path+"/", byID+"/"); ok {
		r.URL.Path = strings.TrimSuffix("/repos/"+s.name()+"/"+rest, "/")
	} else if path, ok := strings.CutPrefix(r.URL.Path, "/repos/"); ok {
		name, rest, known := s.cutRepository(path)
		if !known {
			return notFound(), false
		}
		if !strings.EqualFold(name, s.name()) {
			return s.moved(r, rest), false
		}
	}
	return reply{}, true
}

func (s *Server) moved(r *http.Request, rest string) reply {
	to := *r.URL
	to.Path = byID + rest
	moved := refusal(http.StatusTemporaryRedirect, "Moved Permanently")
	if r.Method == http.MethodGet {
		moved.status = http.StatusMovedPermanently
	}
	return moved.with("Location", s.URL()+to.RequestURI())
}

// An object is JSON. GitHub's have up to 75 required fields, most of no interest here.
type object map[string]any

// fill gives each of the space-separated fields the same value.
func (o object) fill(value any, fields string) object {
	for field := range strings.FieldsSeq(fields) {
		o[field] = value
	}
	return o
}

// links adds FIELD_url under base for each of the space-separated fields.
func (o object) links(base, fields string) object {
	for field := range strings.FieldsSeq(fields) {
		o[field+"_url"] = base + "/" + field
	}
	return o
}

func timestamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}

// orNull gives JSON's null for an empty string, as GitHub does.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

type reply struct {
	status  int
	body    any
	headers [][2]string
}

func found(body any) reply   { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func notFound() reply        { return refusal(http.StatusNotFound, "Not Found") }
func unreadable() reply      { return refusal(http.StatusBadRequest, "Problems parsing JSON") }

func refusal(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

func forbidden() reply {
	return refusal(http.StatusForbidden, "Resource not accessible by integration")
}

func invalid(resource string, why error) reply {
	r := refusal(http.StatusUnprocessableEntity, "Validation Failed")
	r.body.(object)["errors"] = []object{{"resource": resource, "code": "custom", "message": why.Error()}}
	return r
}

// A breach is a broken rule, in GitHub's words.
type breach string

func (b breach) Error() string { return string(b) }

func (p reply) with(name, value string) reply {
	p.headers = append(p.headers, [2]string{name, value})
	return p
}

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	body, err := json.Marshal(p.body)
	if err != nil {
		panic(err) // Replies hold only strings, numbers, lists and objects.
	}
	h := w.Header()
	h.Set("Content-Type", "application/json; charset=utf-8")
	for _, pair := range p.headers {
		h.Set(pair[0], pair[1])
	}
	if r.Method == http.MethodGet && p.status == http.StatusOK {
		h.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)))
		if r.Header.Get("If-None-Match") == h.Get("ETag") {
			p.status, body = http.StatusNotModified, nil
		}
	}
	w.WriteHeader(p.status)
	_, _ = w.Write(body)
}

func decode(r *http.Request, into any) bool {
	return json.NewDecoder(r.Body).Decode(into) == nil
}
