package egress

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// direct is what a command reaches without the proxy: its own servers, the meter and the listed ports.
// A server that listens on all addresses gives one of the last two as its own, and tests connect to that.
const direct = "localhost,.localhost,127.0.0.1,::1,0.0.0.0,::"

// Overrides gives those of Variables that env, which a command gets besides its sandbox's, would replace.
// A nil proxy has none.
func (p *Proxy) Overrides(env []string) []string {
	if p == nil {
		return nil
	}
	return slices.DeleteFunc(p.Variables(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		isSet := slices.ContainsFunc(env, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		return !isSet
	})
}

// Variables gives the entries that send a command's tools to the proxy. They must follow env, which the command has.
func (p *Proxy) Variables(env []string) []string {
	address := "http://" + p.address.String()
	entries := []string{"NO_PROXY=" + direct, "no_proxy=" + direct, "NODE_USE_ENV_PROXY=1"}
	// Yarn reads only its own two.
	const names = "HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY"
	for name := range strings.FieldsSeq(names) {
		entries = append(entries, name+"="+address)
	}
	// Java leaves loopback out by itself. Maven heeds Java's properties only when it is told to.
	const properties = " -Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]d" +
		" -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d -Daether.connector.http.useSystemProperties=true"
	java := proc.Getenv(env, "JAVA_TOOL_OPTIONS") + fmt.Sprintf(properties, p.address.Addr(), p.address.Port())
	return append(entries, "JAVA_TOOL_OPTIONS="+strings.TrimSpace(java))
}
