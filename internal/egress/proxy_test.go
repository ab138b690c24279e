package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/loopbeat/loopbeat/internal/secret"
)

// rig is a proxy on a made-up network: whatever it dials, it gets one of the test's own servers.
type rig struct {
	*testing.T
	*Proxy
	log Log

	mu     sync.Mutex
	events []string
}

func newRig(t *testing.T, o Options, others map[string]string) *rig {
	r := &rig{T: t}
	page := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprint(w, "page ", request.Host, request.URL.RequestURI(), request.Header.Get("Proxy-Authorization"))
	})
	plain := httptest.NewServer(page)
	secure := httptest.NewUnstartedServer(page)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	made := network{
		resolve: func(_ context.Context, _, name string) ([]netip.Addr, error) {
			r.note("resolve " + name)
			switch name {
			case "inner.test":
				return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
			case "gone.test":
				return nil, errors.New("no such host")
			}
			return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.1")}, nil
		},
		dial: func(_ context.Context, _, address string) (net.Conn, error) {
			r.note("dial " + address)
			switch {
			case others[address] != "":
				return net.Dial("tcp", others[address])
			case strings.HasSuffix(address, ":443"):
				return net.Dial("tcp", secure.Listener.Addr().String())
			}
			return net.Dial("tcp", plain.Listener.Addr().String())
		},
	}
	o.Log = &r.log
	o.Secrets = secret.NewSet("Very-Secret-Value")
	var err error
	if r.Proxy, err = start(o, made); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close(); plain.Close(); secure.Close() })
	return r
}

func (r *rig) note(event string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
}

// did checks all that the proxy has done on the network since the last call.
func (r *rig) did(want string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(r.events, ", "); got != want {
		r.Errorf("it did %q, want %q", got, want)
	}
	r.events = nil
}

// gets checks the page, or else the error, that a client sees.
func (r *rig) gets(address, want string) { r.Helper(); r.getsAs("", address, want) }

func (r *rig) getsAs(serverName, address, want string) {
	r.Helper()
	client := http.Client{Transport: &http.Transport{
		Proxy:             http.ProxyURL(&url.URL{Scheme: "http", Host: r.Address().String()}),
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true, ServerName: serverName},
		DisableKeepAlives: true,
	}}
	answer, err := client.Get(address)
	got := fmt.Sprint("error: ", err)
	if err == nil {
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		got = fmt.Sprint(answer.StatusCode, " ", string(body))
	}
	if !strings.Contains(got, want) {
		r.Errorf("%s gives %q, want %q", address, got, want)
	}
}

func (r *rig) logged(want string) {
	r.Helper()
	if got := fmt.Sprint(r.log.Traffic()); got != want {
		r.Errorf("the log is %s, want %s", got, want)
	}
}

// write sends raw bytes to the proxy.
func (r *rig) write(text string) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(r.Address()))
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, text)
	return conn
}

func readAll(conn io.Reader) string {
	text, _ := io.ReadAll(conn)
	return string(text)
}

func TestItConnectsToTheAddressThatItChecked(t *testing.T) {
	r := newRig(t, Options{Rules: Rules{Known: entries("a.test", "gone.test")}}, nil)
	r.gets("https://A.test/x", "200 page A.test/x")
	r.did("resolve a.test, dial 192.0.2.1:443")
	r.gets("http://a.test/x%2fy?a;b", "200 page a.test/x%2fy?a;b")
	r.did("resolve a.test, dial 192.0.2.1:80")
	r.gets("https://gone.test", "cannot connect: no such host")
	r.logged("{[a.test gone.test] [] [] false}")
}

func TestARefusedNameIsNeverResolved(t *testing.T) {
	r := newRig(t, Options{Rules: Rules{Listed: entries("a.test")}}, nil)
	r.gets("https://b.test", "refuses b.test; a maintainer can allow it with allow_hosts: [a.test, b.test]")
	r.gets("http://a.test:8080", `403 loopbeat's closed network refuses a.test:8080`)
	r.gets("https://192.0.2.1", "allow_hosts: [a.test, \"192.0.2.1\"]")
	r.did("")
	r.logged("{[] [b.test a.test:8080 192.0.2.1] [] false}")
}

func TestAPrivateAddressMustBeListed(t *testing.T) {
	r := newRig(t, Options{Rules: Rules{Learning: true}}, nil)
	r.gets("https://inner.test", "inner.test, which has a private address; a maintainer can allow it with allow_hosts: [inner.test]")
	r.did("resolve inner.test")
	r.logged("{[] [inner.test] [] false}")
	newRig(t, Options{Rules: Rules{Listed: entries("inner.test")}}, nil).gets("https://inner.test", "200 page")
}

func TestTheNameInsideMustBeTheOneAllowed(t *testing.T) {
	r := newRig(t, Options{Rules: Rules{Known: entries("a.test", "b.test", "c.test")}}, nil)
	r.getsAs("other.test", "https://a.test", "error: ")
	r.getsAs("192.0.2.1", "https://b.test", "error: ") // which sends no name
	plain := r.write("CONNECT c.test:443 HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\n")
	if got := readAll(plain); got != "HTTP/1.1 200 OK\r\n\r\n" {
		t.Errorf("plain text on the port of HTTPS got %q", got)
	}
	r.logged("{[a.test b.test c.test] [] [a.test b.test c.test] false}")

	otherHost := r.write("GET http://a.test/ HTTP/1.1\r\nHost: other.test\r\nConnection: close\r\n\r\n")
	if got := readAll(otherHost); !strings.Contains(got, "page a.test/") {
		t.Errorf("another Host header got %q", got)
	}
}

func TestWatchLetsAllThroughAndTellsWhatIsUnlisted(t *testing.T) {
	r := newRig(t, Options{Watch: true, Rules: Rules{Known: entries("a.test", "inner.test")}}, nil)
	r.getsAs("other.test", "https://a.test", "200 page")
	r.gets("https://inner.test", "200 page")
	r.gets("http://b.test", "200 page")
	r.logged("{[a.test] [inner.test b.test] [] false}")
}

func TestALoanEnds(t *testing.T) {
	r := newRig(t, Options{}, nil)
	r.Lend(Loan{Known: entries("model.test"), Named: entries("inner.test")})
	r.gets("http://model.test", "200 page")
	r.gets("https://inner.test", "200 page")
	r.Lend(Loan{})
	r.gets("http://model.test", "refuses")
	r.logged("{[model.test inner.test] [model.test] [] false}")
}

func TestNamesFromCommandsAreCheckedAndBounded(t *testing.T) {
	r := newRig(t, Options{}, nil)
	for _, target := range []string{"CONNECT a(b).test:443", "CONNECT 2130706433:80", "CONNECT a.test:0", "GET /", "GET ftp://a.test/"} {
		status, _ := bufio.NewReader(r.write(target + " HTTP/1.1\r\nHost: a.test\r\n\r\n")).ReadString('\n')
		if !strings.Contains(status, " 400 ") {
			t.Errorf("%s got %q", target, status)
		}
	}
	r.logged("{[] [] [] false}")
	r.gets("https://Very-Secret-Value.test", "refuses")
	r.logged("{[] [] [] true}")

	r = newRig(t, Options{}, nil)
	for i := range mostRefused + 1 {
		r.gets(fmt.Sprintf("https://h%d.test", i), "refuses")
	}
	if traffic := r.log.Traffic(); len(traffic.Refused) != mostRefused || !traffic.More {
		t.Errorf("the log is %v", traffic)
	}
}

func TestItChainsToTheMachinesProxy(t *testing.T) {
	outer := newRig(t, Options{Rules: Rules{Known: entries("a.test")}}, nil)
	const address = "http://proxy.test:3128"
	r := newRig(t, Options{
		Rules:   Rules{Known: entries("a.test", "blocked.test", "near.test")},
		Environ: []string{"https_proxy=" + address, "HTTP_PROXY=" + address, "NO_PROXY=near.test"},
	}, map[string]string{"proxy.test:3128": outer.Address().String()})
	r.gets("https://a.test", "200 page")
	r.gets("http://a.test", "200 page")
	r.did("dial proxy.test:3128, dial proxy.test:3128")
	r.gets("https://b.test", "refuses b.test")
	r.did("")
	r.gets("https://near.test", "200 page")
	r.did("resolve near.test, dial 192.0.2.1:443")
	r.gets("https://blocked.test", "the machine's proxy: it answered 403 Forbidden for blocked.test:443")
}

func TestTheMachinesProxyGetsItsPassword(t *testing.T) {
	logins := make(chan string, 2)
	outer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logins <- r.Header.Get("Proxy-Authorization")
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer outer.Close()
	r := newRig(t, Options{Rules: Rules{Learning: true}, Environ: []string{"ALL_PROXY=http://me:word@proxy.test:1"}},
		map[string]string{"proxy.test:1": outer.Listener.Addr().String()})
	r.gets("https://a.test", "407")
	r.gets("http://a.test", "407")
	if got := <-logins + <-logins; got != strings.Repeat("Basic bWU6d29yZA==", 2) {
		t.Errorf("it got %q", got)
	}
	if variables := strings.Join(r.Variables(nil), " "); strings.Contains(variables, "word") {
		t.Errorf("a command gets %s", variables)
	}
}

func TestATunnelCarriesOtherProtocolsUntilTheProxyCloses(t *testing.T) {
	greeter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer greeter.Close()
	go func() {
		for conn, err := greeter.Accept(); err == nil; conn, err = greeter.Accept() {
			fmt.Fprintln(conn, "hello")
			fmt.Fprint(conn, "you said ", readAll(conn))
			conn.Close()
		}
	}()
	r := newRig(t, Options{Rules: Rules{Known: entries("db.test:22")}}, map[string]string{"192.0.2.1:22": greeter.Addr().String()})
	greeted := func() *net.TCPConn {
		conn := r.write("CONNECT db.test:22 HTTP/1.1\r\n\r\n")
		greeting := make([]byte, len("HTTP/1.1 200 OK\r\n\r\nhello\n"))
		if _, err := io.ReadFull(conn, greeting); err != nil {
			t.Fatal(err)
		}
		return conn
	}
	conn := greeted()
	fmt.Fprint(conn, "bye")
	_ = conn.CloseWrite()
	if got := readAll(conn); got != "you said bye" {
		t.Errorf("after half a close it got %q", got)
	}
	conn = greeted()
	r.Close()
	if got := readAll(conn); got != "" {
		t.Errorf("after the proxy closed it got %q", got)
	}
}

func TestVariablesKeepJavasOwnOptions(t *testing.T) {
	r := newRig(t, Options{}, nil)
	if got := r.Overrides([]string{"A=1", "NO_PROXY=*"}); len(got) != 1 || got[0] != "NO_PROXY="+direct {
		t.Errorf("the overrides are %q", got)
	}
	got := strings.Join(r.Variables([]string{"JAVA_TOOL_OPTIONS=-Xmx1g"}), "\n")
	for _, want := range []string{
		"\nHTTPS_PROXY=http://" + r.Address().String(), "\nhttp_proxy=http://" + r.Address().String(), "NODE_USE_ENV_PROXY=1",
		"JAVA_TOOL_OPTIONS=-Xmx1g -Dhttp.proxyHost=127.0.0.1", fmt.Sprint("-Dhttps.proxyPort=", r.Address().Port()),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not among\n%s", want, got)
		}
	}
}

// Go's tests commonly connect to the address that their listener gives, whatever that is.
func TestACommandsOwnServersAreReachedDirectly(t *testing.T) {
	proxyFor := machineProxy(newRig(t, Options{}, nil).Variables(nil))
	for host, want := range map[string]bool{
		"[::]:8080": true, "0.0.0.0:8080": true, "[::1]:8080": true, "app.localhost:8080": true, "example.com": false,
	} {
		if proxy, err := proxyFor(&url.URL{Scheme: "http", Host: host}); err != nil || (proxy == nil) != want {
			t.Errorf("%s goes through %v, %v", host, proxy, err)
		}
	}
}
