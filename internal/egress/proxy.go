// Package egress is the way out of a sandbox whose network is closed or watched: a proxy on loopback
// that decides by a host's name, and keeps a log. It sees where a connection goes, and not what it carries.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// mostConnections keeps commands from using up the program's open files. Further ones wait.
const mostConnections = 1024

// Options describe a proxy.
type Options struct {
	Rules
	Watch   bool     // let through what the rules refuse
	Environ []string // the program's own, which may name the machine's proxy
	Secrets *secret.Set
	Log     *Log
}

// Proxy serves one sandbox.
type Proxy struct {
	options  Options
	address  netip.AddrPort
	network  network
	upstream func(*url.URL) (*url.URL, error) // gives nil where the machine's proxy is not to be used
	forward  *httputil.ReverseProxy
	life     context.Context // ends with Close
	close    func()

	mu   sync.Mutex
	loan Loan
}

// network is the machine's. Tests give their own.
type network struct {
	resolve func(ctx context.Context, network, name string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Start opens a proxy on a loopback port.
func Start(o Options) (*Proxy, error) {
	dialer := &net.Dialer{Timeout: 20 * time.Second}
	return start(o, network{resolve: net.DefaultResolver.LookupNetIP, dial: dialer.DialContext})
}

func start(o Options, n network) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	p := &Proxy{
		options:  o,
		address:  netip.MustParseAddrPort(listener.Addr().String()),
		network:  n,
		upstream: machineProxy(o.Environ),
	}
	quiet := log.New(io.Discard, "", 0)
	transport := p.newTransport()
	p.forward = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  p.answerError,
	}
	life, end := context.WithCancel(context.Background())
	p.life = life
	server := &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		BaseContext:       func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          quiet,
	}
	go server.Serve(netutil.LimitListener(listener, mostConnections)) //nolint:errcheck // It ends when it is closed.
	p.close = func() {
		end()
		server.Close()
		listener.Close() // Serve may not have begun.
		transport.CloseIdleConnections()
	}
	return p, nil
}

// Close ends the proxy, if there is one, and its connections.
func (p *Proxy) Close() {
	if p != nil {
		p.close()
	}
}

// Address is where the proxy listens.
func (p *Proxy) Address() netip.AddrPort { return p.address }

// Loan is what an agent's CLI is allowed beyond the rules, while it runs.
type Loan struct {
	Named, Known []Host // as in Rules
}

// Lend makes a loan, in place of the last one.
func (p *Proxy) Lend(loan Loan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loan = loan
}

// rules gives those that hold now.
func (p *Proxy) rules() Rules {
	p.mu.Lock()
	defer p.mu.Unlock()
	rules := p.options.Rules
	rules.Named = slices.Concat(rules.Named, p.loan.Named)
	rules.Known = slices.Concat(rules.Known, p.loan.Known)
	return rules
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	isTunnel := r.Method == http.MethodConnect
	host, err := hostOf(r.URL)
	isWebRequest := r.URL.Scheme == "http" || r.URL.Scheme == "https"
	isUnderstood := err == nil && (isTunnel || isWebRequest)
	if !isUnderstood {
		const text = "loopbeat's proxy takes CONNECT, or a whole web address, with a valid host"
		http.Error(w, text, http.StatusBadRequest)
		return
	}
	way, err := p.findRoute(r.Context(), schemeOf(r, host), host)
	_, isRefused := errors.AsType[refusal](err)
	p.record(r.URL.Hostname(), host, isRefused || way.onlyWatched)
	switch {
	case err != nil:
		p.answerError(w, r, err)
	case isTunnel:
		p.tunnel(w, r, way)
	default:
		p.forward.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
	}
}

// schemeOf decides between the machine's HTTP_PROXY and HTTPS_PROXY. Some clients tunnel plain HTTP too.
func schemeOf(r *http.Request, host Host) string {
	if r.URL.Scheme == "http" || host.Port == httpPort {
		return "http"
	}
	return "https"
}

// record needs the name as the client spelt it, since a secret in small letters would not be recognised.
func (p *Proxy) record(spelt string, host Host, isRefused bool) {
	entry := []Host{host.asEntry()}
	switch {
	case p.options.Secrets.Scrub(spelt) != spelt:
		p.options.Log.Add(Traffic{More: true})
	case isRefused:
		p.options.Log.Add(Traffic{Refused: entry})
	default:
		p.options.Log.Add(Traffic{Allowed: entry})
	}
}

// refusal is the error for a host that the rules do not allow.
type refusal struct {
	host      Host
	isPrivate bool // its name is allowed, but not its address
	listed    []Host
}

func (r refusal) Error() string {
	what := r.host.String()
	if r.isPrivate {
		what += ", which has a private address"
	}
	const text = "loopbeat's closed network refuses %s; a maintainer can allow it with %s"
	return fmt.Sprintf(text, what, AllowLine(r.listed, []Host{r.host}))
}

// answerError gives the cause in the body. For CONNECT it is in the status line too, which is all that clients show.
func (p *Proxy) answerError(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusForbidden
	text := err.Error()
	if _, isRefused := errors.AsType[refusal](err); !isRefused {
		status = http.StatusBadGateway
		text = safetext.OneLine(p.options.Secrets.Scrub("loopbeat's proxy cannot connect: " + text))
	}
	if r.Method != http.MethodConnect {
		http.Error(w, text, status)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprintf(client, "HTTP/1.1 %d %s: %s\r\n", status, http.StatusText(status), text)
	fmt.Fprintf(client, "Content-Length: %d\r\nConnection: close\r\n\r\n%s\n", len(text)+1, text)
}
