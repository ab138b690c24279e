//go:build browser && unix

package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopbeat/loopbeat/internal/audit"
)

// chromium is one tab, driven by the DevTools protocol over a pair of pipes.
type chromium struct {
	*testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	sent     int
	loaded   bool
	requests []string // also those that a policy then refused
}

func startChromium(t *testing.T) *chromium {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	theirIn, commands, _ := os.Pipe()
	replies, theirOut, _ := os.Pipe()
	browser := exec.Command("chromium", args...)
	var log strings.Builder
	browser.ExtraFiles = []*os.File{theirIn, theirOut}
	browser.Stderr = &log
	browser.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "DBUS_SYSTEM_BUS_ADDRESS=disabled:", "DBUS_SESSION_BUS_ADDRESS=disabled:"}
	if err := browser.Start(); err != nil {
		t.Fatalf("%v; install Chromium", err)
	}
	theirOut.Close()
	t.Cleanup(func() {
		commands.Close()
		if browser.Wait() != nil {
			t.Log(&log)
		}
	})
	c := &chromium{T: t, commands: commands, replies: bufio.NewReader(replies)}
	target := c.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	c.session = c.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, target).SessionID
	c.call("Page.enable", `{}`)
	c.call("Network.enable", `{}`)
	return c
}

type result struct {
	TargetID, SessionID string
	Result              struct{ Value string }
	ExceptionDetails    json.RawMessage
}

type message struct {
	ID     int
	Method string
	Params struct{ Request struct{ URL string } }
	Result result
	Error  json.RawMessage
}

func (c *chromium) next() (m message) {
	raw, err := c.replies.ReadBytes(0)
	if err != nil || json.Unmarshal(raw[:len(raw)-1], &m) != nil || m.Error != nil || m.Result.ExceptionDetails != nil {
		c.Fatalf("Chromium said %q: %v", raw, err)
	}
	c.loaded = c.loaded || m.Method == "Page.loadEventFired"
	if m.Method == "Network.requestWillBeSent" {
		c.requests = append(c.requests, m.Params.Request.URL)
	}
	return m
}

func (c *chromium) call(method, params string, args ...any) result {
	c.sent++
	fmt.Fprintf(c.commands, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", c.sent, c.session, method, fmt.Sprintf(params, args...))
	for {
		if m := c.next(); m.ID == c.sent {
			return m.Result
		}
	}
}

func (c *chromium) open(url string) {
	c.loaded = false
	c.requests = nil
	for c.call("Page.navigate", `{"url": %q}`, url); !c.loaded; {
		c.next()
	}
	c.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
}

func (c *chromium) eval(expression string) string {
	return c.call("Runtime.evaluate", `{"expression": %q, "awaitPromise": true, "returnByValue": true}`, "Promise.resolve("+expression+").then(String)").Result.Value
}

// overflow names what sticks out of the window, or out of its card, without being clipped on the way.
const overflow = `[...document.querySelectorAll("body *")].filter(e => {
	const card = e.parentElement.closest("section, .figures > div, body"), box = e.getBoundingClientRect();
	for (let p = e.parentElement; p != card; p = p.parentElement) if (p.matches(".cut, .track")) return false;
	return box.width && (box.left < 0 || box.right > Math.min(document.documentElement.clientWidth, card.getBoundingClientRect().right));
}).slice(0, 3).map(e => e.outerHTML.slice(0, 80)).concat(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls"] : [])`

// contrast gives the page's lightness, and the least contrast of any text with what is behind it.
const contrast = `(() => {
	const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => ((v / 255 + .055) / 1.055) ** 2.4).reduce((sum, v, i) => sum + v * [.2126, .7152, .0722][i], 0);
	const behind = e => (c => c == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : light(c))(getComputedStyle(e).backgroundColor);
	const texts = [...document.querySelectorAll("body *")].filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()));
	return behind(document.body) + " " + Math.min(...texts.map(e => (light(getComputedStyle(e).color) + .05) / (behind(e) + .05)).map(r => Math.max(r, 1 / r)));
})()`

func TestPageInChromium(t *testing.T) {
	var strays atomic.Int32
	pages := map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == nil {
			strays.Add(1)
		}
		_, _ = w.Write(pages[r.URL.Path])
	}))
	defer server.Close()
	const hostile = `"'><img src=/a></title></style><script>ran=1</script><link rel=stylesheet href=/b>" style="background:url(/c)`
	for name, r := range map[string]Report{
		"/plain": sampleReport("T1", 840_000, 30, 20), "/hostile": sampleReport(hostile, 840_000, 30, 20),
		"/wide": sampleReport(strings.Repeat("W", 500), 1<<62, 400, 20), "/empty": {NoSpine: true, Report: audit.Report{Days: make([]audit.DayTotal, 1)}},
	} {
		page, err := r.HTML()
		pages[name] = page
		if err != nil {
			t.Fatal(err)
		}
	}
	c := startChromium(t)

	// With the policy out of the way, the escaping has to hold by itself.
	c.call("Page.setBypassCSP", `{"enabled": true}`)
	c.open(server.URL + "/hostile")
	if got := c.eval(`[typeof ran, document.querySelectorAll("script, img, body link, a, [style*=url]").length]`); got != "undefined,0" {
		t.Errorf("text became markup: %s", got)
	}
	if got := c.eval(`document.querySelector(".beat bdi").textContent`); got != hostile {
		t.Errorf("the title reads %q", got)
	}
	if asked := slices.DeleteFunc(c.requests, func(url string) bool { return url == "data:," }); len(asked) != 1 {
		t.Errorf("the page asked for %q", asked)
	}
	c.call("Page.setBypassCSP", `{"enabled": false}`)
	c.open(server.URL + "/plain")
	c.eval(`new Promise(done => Object.assign(new Image, {onerror: done, onload: done, src: "/d"}))`)
	c.eval(`document.body.append(Object.assign(document.createElement("script"), {text: "ran=1"}))`)
	if ran := c.eval(`typeof ran`); ran != "undefined" || strays.Load() > 0 {
		t.Errorf("a planted script left a %s, and %d requests left the page", ran, strays.Load())
	}

	for _, scheme := range []string{"light", "dark"} {
		c.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": %q}]}`, scheme)
		var lightness, least float64
		if _, err := fmt.Sscan(c.eval(contrast), &lightness, &least); err != nil || (lightness > 0.5) != (scheme == "light") || least < 4.5 {
			t.Errorf("in %s the page's lightness is %.2f, and the least contrast %.2f: %v", scheme, lightness, least, err)
		}
	}

	for name := range pages {
		c.open(server.URL + name)
		for _, width := range []int{360, 820, 1280} {
			c.call("Emulation.setDeviceMetricsOverride", `{"width": %d, "height": 800, "deviceScaleFactor": 1, "mobile": false}`, width)
			if wide := c.eval(overflow); wide != "" {
				t.Errorf("%s overflows at %d px: %s", name, width, wide)
			}
		}
	}
}
