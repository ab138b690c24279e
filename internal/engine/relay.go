package engine

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
)

// relay stands for a remote MCP server on loopback and adds its token, which so stays outside the sandbox.
type relay struct {
	target          *url.URL
	token, tokenEnv string
	trouble         atomic.Pointer[string] // the first
}

// startRelay listens at a path that cannot be guessed, and forwards to the server's exact address and no other.
func startRelay(server config.Server, env environ) (connector, error) {
	target, _ := url.Parse(server.URL) // Connect has checked it.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return connector{}, fmt.Errorf("listen on loopback: %w", err)
	}
	r := &relay{target: target, token: env.get(server.TokenEnv), tokenEnv: server.TokenEnv}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{
		Rewrite:        r.rewrite,
		ModifyResponse: r.check,
		ErrorHandler:   r.fail,
		Transport:      transport,
		FlushInterval:  -1,
		ErrorLog:       quiet,
	}
	path := "/" + rand.Text() + "/mcp"
	routes := http.NewServeMux()
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		routes.Handle(method+" "+path, proxy)
	}
	front := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	go front.Serve(listener) //nolint:errcheck // It ends when it is closed.
	return connector{url: "http://" + listener.Addr().String() + path, close: func() string {
		front.Close()
		listener.Close() // Serve may not have begun.
		transport.CloseIdleConnections()
		return *cmp.Or(r.trouble.Load(), new(string))
	}}, nil
}

func (r *relay) rewrite(request *httputil.ProxyRequest) {
	target := *r.target
	request.Out.URL = &target
	request.Out.Host = ""
	request.Out.Header.Del("Authorization")
	if r.token != "" {
		request.Out.Header.Set("Authorization", "Bearer "+r.token)
	}
}

// check keeps a refusal or a redirect from the CLI, which would begin a sign-in or leave the relay.
// A server may turn down a stream or the end of a session and still work, so only a POST counts.
func (r *relay) check(response *http.Response) error {
	code := response.StatusCode
	status := fmt.Sprintf("it answered %d %s", code, http.StatusText(code))
	refused := code == http.StatusUnauthorized || code == http.StatusForbidden
	switch {
	case refused && r.token == "":
		return fmt.Errorf("%s; name a bearer token with token_env", status)
	case refused:
		return fmt.Errorf("%s; check the token in %s", status, r.tokenEnv)
	case code/100 == 3:
		return fmt.Errorf("%s; set url to where the server has moved", status)
	case code == http.StatusNotFound || code == http.StatusMethodNotAllowed || code >= http.StatusInternalServerError:
		r.note(response.Request, status+"; check that url is its Streamable HTTP address, and that it is up")
	}
	response.Header.Del("Set-Cookie")
	return nil
}

func (r *relay) fail(w http.ResponseWriter, request *http.Request, err error) {
	r.note(request, err.Error())
	http.Error(w, "the MCP server failed: "+err.Error(), http.StatusBadGateway)
}

func (r *relay) note(request *http.Request, trouble string) {
	if request.Method == http.MethodPost && request.Context().Err() == nil {
		r.trouble.CompareAndSwap(nil, &trouble)
	}
}
