package engine

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
)

func TestServersThatAreRefused(t *testing.T) {
	const address = "https://mcp.example.invalid/mcp"
	e := &Engine{environ: environ{"SET=value", "BLANK= ", "OPENAI_API_KEY=" + realKey, "COPY=Bearer " + realKey, "GH_TOKEN=the-github-token", "PAT=the-github-token"}}
	for want, server := range map[string]config.Server{
		"ABSENT is not set":                         {Command: "x", Env: []string{"SET", "ABSENT"}},
		"BLANK is not set":                          {URL: address, TokenEnv: "BLANK"},
		"COPY would hand over the credential in OP": {Command: "x", Env: []string{"COPY"}},
		"PAT would hand over the credential in GH_": {URL: address, TokenEnv: "PAT"},
		"CLAUDE_CODE_OAUTH_TOKEN would hand over":   {Command: "x", Env: []string{"CLAUDE_CODE_OAUTH_TOKEN"}},
		"env holds something that is not the name":  {Command: "x", Env: []string{"SET=value"}},
		"token_env is for a url":                    {Command: "x", TokenEnv: "SET"},
		"env and args are for a command":            {URL: address, Env: []string{"SET"}},
		"the url is not a web address":              {URL: "mcp.example.invalid/mcp"},
		"the url holds a user":                      {URL: "https://me:value@mcp.example.invalid"},
	} {
		err := e.Connect(map[string]config.Server{"s": server})
		failsWith(t, err, "mcp.s: "+want)
		equal(t, "a value is shown", strings.Contains(err.Error(), "value") || strings.Contains(err.Error(), realKey), false)
	}
}

// relayed starts a relay to a server that answers with the given status, and with what it was asked.
func relayed(t *testing.T, status int) connector {
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, r.URL, " ", r.Header["Authorization"])
	}))
	t.Cleanup(remote.Close)
	c, err := startRelay(config.Server{URL: remote.URL + "/v1/mcp?team=a", TokenEnv: "TOKEN"}, environ{"TOKEN=bearer-value\n"})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// ask gives the status and the body, or "" if nothing listens.
func ask(method, url string) string {
	request, _ := http.NewRequest(method, url, nil)
	request.Header.Set("Authorization", "Bearer the-agent's")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestTheRelayAddsTheTokenForOneAddressAndOneCall(t *testing.T) {
	c := relayed(t, http.StatusOK)
	equal(t, "answer", ask(http.MethodPost, c.url+"?team=b"), "200 /v1/mcp?team=a [Bearer bearer-value]")
	contains(t, ask(http.MethodPost, c.url+"/other"), "404 ")
	contains(t, ask(http.MethodPut, c.url), "405 ")
	equal(t, "trouble", c.close(), "")
	equal(t, "answer afterwards", ask(http.MethodPost, c.url), "")
}

func TestTheRelaySaysWhatWentWrong(t *testing.T) {
	for status, want := range map[int]string{401: "check the token in TOKEN", 307: "has moved", 404: "Streamable HTTP", 503: "503"} {
		c := relayed(t, status)
		ask(http.MethodPost, c.url)
		contains(t, c.close(), want)
	}
	c := relayed(t, http.StatusMethodNotAllowed)
	contains(t, ask(http.MethodGet, c.url), "405 ")
	equal(t, "trouble from a server that offers no stream", c.close(), "")
}
