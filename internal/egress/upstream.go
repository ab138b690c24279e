package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// machineProxy reads the usual variables. A password in one stays here, outside the sandbox.
func machineProxy(environ []string) func(*url.URL) (*url.URL, error) {
	get := func(upper, lower string) string {
		return cmp.Or(proc.Getenv(environ, upper), proc.Getenv(environ, lower))
	}
	forAll := get("ALL_PROXY", "all_proxy")
	config := httpproxy.Config{
		HTTPProxy:  cmp.Or(get("HTTP_PROXY", "http_proxy"), forAll),
		HTTPSProxy: cmp.Or(get("HTTPS_PROXY", "https_proxy"), forAll),
		NoProxy:    get("NO_PROXY", "no_proxy"),
	}
	return config.ProxyFunc()
}

// dialUpstream has the machine's proxy open a tunnel.
func (p *Proxy) dialUpstream(ctx context.Context, way route) (net.Conn, error) {
	upstream := way.upstream
	if upstream.Scheme != "http" && upstream.Scheme != "https" {
		socks, err := proxy.FromURL(upstream, proxy.Direct)
		if err != nil {
			return nil, fmt.Errorf("the machine's proxy: %w", err)
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", way.host.String())
	}
	address := net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), upstream.Scheme))
	conn, err := p.network.dial(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the machine's proxy: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	tunnel, err := askForTunnel(conn, way)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the machine's proxy: %w", err)
	}
	return tunnel, nil
}

func askForTunnel(conn net.Conn, way route) (net.Conn, error) {
	target := way.host.String()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target}
	request.Header = http.Header{}
	if user := way.upstream.User; user != nil {
		password, _ := user.Password()
		login := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(conn)
	answer, err := http.ReadResponse(buffered, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		code := answer.StatusCode
		return nil, fmt.Errorf("it answered %d %s for %s", code, http.StatusText(code), target)
	}
	return bufferedConn{Conn: conn, reader: buffered}, nil
}

// bufferedConn is a connection of which something has been read ahead.
type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c bufferedConn) CloseWrite() error { return closeWrite(c.Conn) }
