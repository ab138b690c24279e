package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"
)

// internet gives a script's machine a proxy that answers for every host itself, over plain HTTP.
// So a script can name hosts, and nothing is resolved or leaves loopback. $INTERNET is its host and port.
func internet(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "page of", r.Host)
	}))
	ts.Defer(server.Close)
	ts.Setenv("INTERNET", server.Listener.Addr().String())
	ts.Setenv("HTTP_PROXY", server.URL)
	ts.Setenv("HTTPS_PROXY", server.URL)
	ts.Setenv("NO_PROXY", "127.0.0.1")
}
