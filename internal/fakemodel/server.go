// Package fakemodel is a scripted model server for tests. It speaks Anthropic
// Messages, OpenAI Responses and Chat Completions, and Gemini. It shares no
// code with the meter, so that its figures are an independent check.
package fakemodel

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Counts is the usage of a call. Input excludes both cache counts.
type Counts struct{ Input, Output, CacheRead, CacheWrite int64 }

func (c Counts) plus(d Counts) Counts {
	return Counts{c.Input + d.Input, c.Output + d.Output, c.CacheRead + d.CacheRead, c.CacheWrite + d.CacheWrite}
}

func (c Counts) prompt() int64 { return c.Input + c.CacheRead + c.CacheWrite }

// File is a file to write. Path is relative to the agent's working directory.
type File struct{ Path, Content string }

// Step is one answer of the model. One that calls no tool ends the agent's run.
type Step struct {
	Text   string
	Read   string // a file, relative to the working directory
	Write  *File
	Run    string // a shell command
	Tool   string // any other tool, by its own name
	Server string // the MCP server that has Tool, if one does
	Args   json.RawMessage
	Also   []Step        // further tool calls of the same answer
	Takes  time.Duration // before the answer starts
	Usage  Counts        // 100 in and 20 out if zero

	Status int  // answer this HTTP error instead, with Text as its message
	Late   bool // with Status: answer 200, open the stream, and send the error in place of any output
	Hang   bool // start the stream and never end it
	Cut    bool // break the connection mid-stream
}

// Server is a model provider on the loopback interface.
type Server struct {
	key  string
	http *httptest.Server
	stop func()
	done chan struct{}

	mu       sync.Mutex
	steps    []Step
	rest     func(Request) Step
	tokens   func(body []byte) int64
	counts   int
	usage    Counts // for the steps that Do adds
	served   Counts
	requests []Request
}

// New starts a server that accepts only the given key.
func New(key string) *Server {
	s := &Server{key: key, done: make(chan struct{})}
	s.rest = func(Request) Step { return Step{Text: "Done."} }
	s.tokens = func(body []byte) int64 { return int64(len(body) / 4) }
	s.stop = sync.OnceFunc(func() { close(s.done) })
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// URL is the server's root, without /v1.
func (s *Server) URL() string { return s.http.URL }

// Close ends the server and any call that hangs.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

// Script appends steps. A request that offers tools takes the next one.
// A request without is a side call, served with 7 tokens in and 3 out.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, steps...)
}

// Improvise sets what follows the script, which is otherwise a plain final
// text. The function must not call the server.
func (s *Server) Improvise(step func(Request) Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rest = step
}

// CountWith sets how the free token count is worked out, which is otherwise a token for four bytes.
func (s *Server) CountWith(tokens func(body []byte) int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = tokens
}

// Counted is the number of token counts that were answered.
func (s *Server) Counted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// Served is the total usage reported. A call that hung or was cut reported none.
func (s *Server) Served() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.served
}

// Requests lists the model calls that came with the right key, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	wire := wireOf(r.URL.Path)
	body, err := io.ReadAll(r.Body)
	switch {
	case wire == nil || r.Method != http.MethodPost || err != nil:
		http.NotFound(w, r)
	case keyOf(r) != s.key:
		fail(w, wire, http.StatusUnauthorized, "the API key is not valid")
	case strings.HasSuffix(r.URL.Path, "/count_tokens"):
		s.count(w, wire, body, "input_tokens", anthropicCountFields)
	case strings.HasSuffix(r.URL.Path, ":countTokens"):
		s.count(w, wire, body, "totalTokens", geminiCountFields)
	default:
		request, err := readRequest(r, body)
		if err != nil {
			fail(w, wire, http.StatusBadRequest, err.Error())
			return
		}
		s.play(w, r, wire, s.next(request))
	}
}

// The fields that the providers' token counts take. They refuse any other.
const (
	anthropicCountFields = "model system messages tools tool_choice thinking output_config output_format " +
		"context_management cache_control mcp_servers speed"
	geminiCountFields = "contents generateContentRequest"
)

func (s *Server) count(w http.ResponseWriter, wire wire, body []byte, answerKey, allowed string) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		fail(w, wire, http.StatusBadRequest, err.Error())
		return
	}
	for name := range fields {
		if !slices.Contains(strings.Fields(allowed), name) {
			fail(w, wire, http.StatusBadRequest, name+": Extra inputs are not permitted")
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts++
	send(w, http.StatusOK, object{answerKey: s.tokens(body)})
}

func keyOf(r *http.Request) string {
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	return cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), bearer)
}

// next picks the answer to a request and records both.
func (s *Server) next(r Request) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := newAnswer(len(s.requests)+1, r, s.take(r))
	r.Billed = a.billed()
	if !a.Hang && !a.Cut {
		s.served = s.served.plus(r.Billed)
	}
	s.requests = append(s.requests, r)
	return a
}

func (s *Server) take(r Request) Step {
	if len(r.Tools) == 0 {
		return sideCall(r)
	}
	if len(s.steps) == 0 {
		return s.rest(r)
	}
	step := s.steps[0]
	s.steps = s.steps[1:]
	return step
}

func sideCall(r Request) Step {
	step := Step{Text: "A side call", Usage: Counts{Input: 7, Output: 3}}
	if r.wantsJSON { // Gemini CLI asks which model to use, and who speaks next.
		step.Text = `{"complexity_reasoning":"scripted","complexity_score":1,` +
			`"reasoning":"scripted","next_speaker":"user"}`
	}
	return step
}

func (s *Server) play(w http.ResponseWriter, r *http.Request, wire wire, a answer) {
	time.Sleep(a.Takes)
	switch {
	case a.failsInStream():
		stream(w, wire.lateFailure(a))
	case a.Status != 0:
		fail(w, wire, a.Status, a.errorMessage())
	case a.Hang || a.Cut:
		if a.request.Stream {
			stream(w, wire.events(a)[:1])
		}
		if a.Hang {
			select {
			case <-r.Context().Done():
			case <-s.done:
			}
		}
		panic(http.ErrAbortHandler)
	case a.request.Stream:
		stream(w, wire.events(a))
	default:
		send(w, http.StatusOK, wire.whole(a))
	}
}
