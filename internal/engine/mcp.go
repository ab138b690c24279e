package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// serverStartSeconds leaves time for a server that npx or uvx has to fetch first.
const serverStartSeconds = 120

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Connect gives the engine MCP servers for all its calls. It checks them and starts nothing.
func (e *Engine) Connect(servers map[string]config.Server) error {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if err := e.environ.checkServer(servers[name]); err != nil {
			return fmt.Errorf("mcp.%s: %w", name, err)
		}
	}
	e.servers = servers
	return nil
}

func (e environ) checkServer(server config.Server) error {
	address, err := url.Parse(server.URL)
	switch {
	case server.URL == "" && server.TokenEnv != "":
		return fmt.Errorf("token_env is for a url; give a command its variables like `env: [%s]`", server.TokenEnv)
	case server.URL == "":
	case len(server.Env)+len(server.Args) > 0:
		return errors.New("env and args are for a command; give a url its bearer token like `token_env: NAME`")
	case err != nil || !isWebAddress(address):
		return errors.New("the url is not a web address; write it like https://mcp.linear.app/mcp")
	case address.User != nil:
		return errors.New("the url holds a user or a password; remove that, and name a bearer token with token_env")
	case server.TokenEnv != "":
		return e.checkServerVariable(server.TokenEnv)
	}
	for _, name := range server.Env {
		if err := e.checkServerVariable(name); err != nil {
			return err
		}
	}
	return nil
}

func isWebAddress(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

// checkServerVariable refuses a variable that a server must not have, or cannot.
func (e environ) checkServerVariable(name string) error {
	if !variableName().MatchString(name) { // It is not shown, as it may be a value.
		return errors.New("env holds something that is not the name of a variable; " +
			"list names alone, like `env: [MY_TOKEN]`")
	}
	credentials := append(catalog.ModelCredentials(), secret.GitHubVariables()...)
	if credential := e.credentialIn(name, credentials); credential != "" {
		return fmt.Errorf("%s would hand over the credential in %s, which only loopbeat may hold; "+
			"give the server a token of its own, under another name", name, credential)
	}
	if e.get(name) == "" {
		return &MissingKeyError{
			Problem:     name + " is not set",
			WorkflowFix: addSecretAdvice(name),
			ShellFix:    fmt.Sprintf("`export %s=...`", name),
		}
	}
	return nil
}

// connector is a server as the agent is told of it for one call: a command or an address,
// neither of which holds a secret.
type connector struct {
	name    string
	command []string
	url     string
	close   func() (trouble string)
}

// connect readies the servers. The caller must disconnect, whatever the error.
func (inv *invocation) connect(ctx context.Context, servers map[string]config.Server) error {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		var c connector
		var err error
		if server := servers[name]; server.URL != "" {
			c, err = startRelay(server, inv.environ)
		} else {
			c, err = inv.launcher(ctx, "mcp/"+name, server)
		}
		if err != nil {
			return fmt.Errorf("mcp.%s: %w", name, err)
		}
		c.name = name
		inv.connectors = append(inv.connectors, c)
	}
	return nil
}

// disconnect says which servers failed, since most CLIs carry on without a word.
func (inv *invocation) disconnect() (warnings []string) {
	for _, c := range inv.connectors {
		if trouble := c.close(); trouble != "" {
			warnings = append(warnings, fmt.Sprintf("The MCP server %s failed: %s", c.name, trouble))
		}
	}
	return warnings
}

// launch leaves a note if the server fails, but not if it is ended by a signal, as CLIs do when they finish.
const launch = `cd %s && %s 2>%s.log
status=$?
case $status in
0 | 129 | 130 | 137 | 143) ;;
*) { echo "exit status $status:"; tail -c 500 %[3]s.log; } >%[3]s.failed ;;
esac
exit $status
`

// launcher writes a script that starts a server from an empty environment. Left to itself, a CLI
// would pass its own variables on, and would expand whatever looks like one in an argument or a value.
func (inv *invocation) launcher(ctx context.Context, name string, server config.Server) (connector, error) {
	if _, err := inv.Sandbox.LookPath(server.Command); err != nil {
		return connector{}, err
	}
	var script strings.Builder
	listVariables := proc.Command{
		Args:   []string{"/bin/sh", "-c", "export -p"},
		Env:    []string{"HOME=" + inv.Sandbox.Home()},
		Stdout: &script,
	}
	if err := inv.Sandbox.Run(ctx, listVariables); err != nil {
		return connector{}, fmt.Errorf("read the sandbox's environment: %w", err)
	}
	for _, variable := range server.Env {
		fmt.Fprintf(&script, "export %s=%s\n", variable, shellWords(inv.environ.get(variable)))
	}
	path := filepath.Join(inv.folder, name)
	command := append([]string{server.Command}, server.Args...)
	fmt.Fprintf(&script, launch, shellWords(inv.Sandbox.Work()), shellWords(command...), shellWords(path))
	if err := inv.write(name+".sh", script.String()); err != nil {
		return connector{}, err
	}
	readFailure := func() string {
		said, _ := inv.Sandbox.ReadFile(path+".failed", 1<<10)
		return strings.ToValidUTF8(strings.TrimSuffix(strings.Join(strings.Fields(string(said)), " "), ":"), "")
	}
	return connector{command: []string{"/usr/bin/env", "-i", "/bin/sh", path + ".sh"}, close: readFailure}, nil
}

func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// mcpServers lists the connectors in the shape that most clients read.
func (inv *invocation) mcpServers() object {
	servers := object{}
	for _, c := range inv.connectors {
		if c.url != "" {
			servers[c.name] = object{"type": "http", "url": c.url}
		} else {
			servers[c.name] = object{"command": c.command[0], "args": c.command[1:]}
		}
	}
	return servers
}
