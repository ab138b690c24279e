//go:build unix

package engine

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

func TestOnlyTheAgentReachesItsProvider(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("it needs curl")
	}
	machine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "page of "+r.Host)
	}))
	defer machine.Close()
	const fetch = "curl -s model.test"
	r := newRig(t, config.Engine{Name: catalog.Command, Run: fetch, Env: []string{"MY_BASE_URL", "http_proxy"}})
	r.set("MY_BASE_URL=http://model.test/v1", "http_proxy="+machine.URL)
	var log egress.Log
	var err error
	r.proxy, err = egress.Start(egress.Options{Environ: r.env, Secrets: secret.NewSet(), Log: &log})
	r.must(err)
	defer r.proxy.Close()

	r.succeed(Make)
	contains(t, r.output.String(), "page of model.test")
	equal(t, "what went through the proxy", egress.Join(log.Traffic().Allowed), "model.test")

	var later strings.Builder
	r.must(r.sandbox.Run(t.Context(), proc.Command{Args: strings.Fields(fetch), Stdout: &later}))
	contains(t, later.String(), "refuses model.test")
}
