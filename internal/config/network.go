package config

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Network is what a loop's commands may connect to. Any other value than these, such as none at all, leaves it open.
type Network string

// The values under which commands get a proxy.
const (
	ClosedNetwork  Network = "closed"
	WatchedNetwork Network = "watch"
)

// IsOpen reports whether commands are neither limited nor watched.
func (n Network) IsOpen() bool { return n != ClosedNetwork && n != WatchedNetwork }

// NetworkTemplate follows Template in a config that init writes.
const NetworkTemplate = `
# Commands reach only the hosts that setup and the checks need, the project's registries, and those in allow_hosts.
network: closed # or watch, which only reports, or open
`

// ListedHosts gives the entries of allow_hosts.
func (l Loop) ListedHosts() []egress.Host { return egress.ParseEntries(l.AllowHosts) }

// checkHosts refuses the entries of allow_hosts that name no host.
func checkHosts(config Config, root *yaml.Node) (problems spine.Problems) {
	for _, loop := range config.Loops() {
		for _, entry := range loop.AllowHosts {
			_, err := egress.ParseEntry(entry)
			if err == nil {
				continue
			}
			message := fmt.Sprintf("allow_hosts cannot list %q; %v", shownHost(entry), err)
			found := problem(config.Path, lineOfKey(root, loop.Name, "allow_hosts"), "invalid_value", message)
			if !slices.Contains(problems, found) { // named loops inherit the top level's
				problems = append(problems, found)
			}
		}
	}
	return problems
}

// shownHost hides the password of an address that was pasted whole.
func shownHost(entry string) string {
	if at := strings.LastIndex(entry, "@"); at >= 0 {
		entry = "***" + entry[at:]
	}
	return secret.NewSet().Scrub(entry)
}
