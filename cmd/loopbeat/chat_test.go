package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// chat is a webhook on loopback for a script:
//
//	chat start VARIABLE   starts one, and puts its address in the variable
//	chat down VARIABLE    has it answer 500, until `chat up VARIABLE`
//	chat drop VARIABLE    has it hang up without an answer, until then too
//	chat read VARIABLE    prints the posts that it took since the last read, one a line
func chat(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: chat start|down|drop|up|read VARIABLE")
	}
	if args[0] == "start" {
		server := httptest.NewServer(&webhook{})
		ts.Defer(server.Close)
		ts.Setenv(args[1], server.URL+"/hooks/private-path")
		return
	}
	response, err := http.Get(ts.Getenv(args[1]) + "?" + args[0])
	ts.Check(err)
	defer response.Body.Close()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
}

// webhook takes posts by POST, and the script's orders by GET.
type webhook struct {
	mu    sync.Mutex
	state string
	posts strings.Builder
}

func (h *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch body, _ := io.ReadAll(r.Body); {
	case r.Method == http.MethodGet && r.URL.RawQuery == "read":
		fmt.Fprint(w, h.posts.String())
		h.posts.Reset()
	case r.Method == http.MethodGet:
		h.state = r.URL.RawQuery
	case h.state == "down":
		http.Error(w, "no "+r.URL.Path, http.StatusInternalServerError)
	case h.state == "drop":
		panic(http.ErrAbortHandler)
	default:
		fmt.Fprintf(&h.posts, "%s\n", body)
	}
}
