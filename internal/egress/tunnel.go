package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
)

// tunnel serves CONNECT.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, way route) {
	dial := p.dialAddresses
	if way.upstream != nil {
		dial = p.dialUpstream
	}
	server, err := dial(r.Context(), way)
	if err != nil {
		p.answerError(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	stop := context.AfterFunc(p.life, func() {
		client.Close()
		server.Close()
	})
	defer stop()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	go p.send(server, buffered.Reader, way.host)
	_, _ = io.Copy(client, server) // A server may speak first, so this does not wait for the client.
}

// send passes on what the client writes, once its first message has been checked.
func (p *Proxy) send(server net.Conn, client *bufio.Reader, host Host) {
	if _, err := client.Peek(1); err != nil {
		_ = closeWrite(server)
		return
	}
	var opening bytes.Buffer
	if !p.options.Watch && !p.opensRightly(client, &opening, host) {
		p.options.Log.Add(Traffic{Misnamed: []Host{host.asEntry()}})
		server.Close()
		return
	}
	if _, err := io.Copy(server, io.MultiReader(&opening, client)); err != nil {
		server.Close()
		return
	}
	_ = closeWrite(server)
}

// opensRightly reports whether TLS names the host that was allowed, since one address can serve many sites.
// What it reads goes into opening. Other protocols pass, but on the port of HTTPS only to a host that a person named.
func (p *Proxy) opensRightly(client *bufio.Reader, opening *bytes.Buffer, host Host) bool {
	const tlsHandshake = 0x16
	isNamed := p.rules().reach(host) > public
	first, _ := client.Peek(1)
	if first[0] != tlsHandshake {
		return host.Port != httpsPort || isNamed
	}
	name, isHello := serverName(io.TeeReader(client, opening))
	if name == "" { // Clients send none for an address, and some none for a name without a dot.
		return isHello && isNamed
	}
	return strings.EqualFold(name, host.Name)
}

// serverName reads a client's first message of TLS.
func serverName(client io.Reader) (name string, isHello bool) {
	config := &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name = hello.ServerName
		isHello = true
		return nil, errors.New("the handshake is the server's")
	}}
	_ = tls.Server(listenOnly{reader: client}, config).Handshake()
	return name, isHello
}

// listenOnly is as much of a connection as that handshake uses.
type listenOnly struct {
	net.Conn
	reader io.Reader
}

func (c listenOnly) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (listenOnly) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }

// closeWrite tells the other side that no more will come, and leaves its answer readable where that can be done.
func closeWrite(conn net.Conn) error {
	if half, can := conn.(interface{ CloseWrite() error }); can {
		return half.CloseWrite()
	}
	return conn.Close()
}
