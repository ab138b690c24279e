package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
)

const (
	installTime = 10 * time.Minute
	versionTime = time.Minute

	// What npm and its install scripts may see. An address that holds a password is left out.
	toolVariables = `PATH LANG SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS NPM_CONFIG_REGISTRY npm_config_registry
		HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy`
)

var (
	exactVersion = lazy.Regexp(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	userInURL    = lazy.Regexp(`(?i)^\w*(proxy|registry)=.*@`)
)

// findOrInstall finds the CLI on PATH, in the version asked for if there is one. Failing
// that it installs that version, or the pinned one, under folder.
func (c *cli) findOrInstall(ctx context.Context, asked string, env environ, folder string) (string, error) {
	pkg := c.Package
	version := cmp.Or(asked, c.Version)
	if !exactVersion().MatchString(version) {
		return "", errorOfKind(ErrMisconfigured,
			"engine.version %q is not an exact version; write it like %s", asked, c.Version)
	}
	program := env.lookPath(c.Name)
	if program != "" && (asked == "" || isVersion(ctx, program, asked, env)) {
		return program, nil
	}
	if folder == "" {
		fix := fmt.Sprintf("run `npm install --global %s@%s`, in your shell or in an earlier step of the workflow",
			pkg, version)
		if program == "" {
			return "", errorOfKind(ErrNotInstalled, "%s is not installed; %s", c.Name, fix)
		}
		return "", fmt.Errorf("%s at %s is not version %s; %s", c.Name, program, asked, fix)
	}
	prefix, err := filepath.Abs(filepath.Join(folder, c.Name+"-"+version))
	if err == nil && !isProgram(filepath.Join(prefix, "bin", c.Name)) {
		err = c.install(ctx, version, env, prefix)
	}
	if err != nil {
		return "", fmt.Errorf("install %s@%s: %w", pkg, version, err)
	}
	return filepath.Join(prefix, "bin", c.Name), nil
}

// install fills prefix in one step, so that an interrupted or parallel install leaves no half.
func (c *cli) install(ctx context.Context, version string, env environ, prefix string) error {
	if env.lookPath("npm") == "" {
		return fmt.Errorf("npm is not on PATH; install Node.js 20 or later "+
			"(in a workflow, with actions/setup-node), or put %s on PATH", c.Name)
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(prefix), ".install-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	said, err := runTool(ctx, installTime, env, "npm", "install", "--global", "--prefix", draft,
		"--allow-scripts="+c.Package, "--no-audit", "--no-fund", "--no-update-notifier", c.Package+"@"+version)
	if err != nil {
		return fmt.Errorf("npm failed (%w); check the network and engine.version, "+
			"or set NPM_CONFIG_REGISTRY to a mirror\n%s", err, said)
	}
	err = cmp.Or(os.Chmod(draft, 0o755), os.Rename(draft, prefix))
	if isProgram(filepath.Join(prefix, "bin", c.Name)) {
		return nil
	}
	if err == nil {
		err = fmt.Errorf("npm left no program %s", c.Name)
	}
	return fmt.Errorf("%w; remove %s and try again", err, prefix)
}

func isVersion(ctx context.Context, program, version string, env environ) bool {
	said, err := runTool(ctx, versionTime, env, program, "--version")
	return err == nil && slices.Contains(strings.Fields(said), version)
}

// runTool runs a program in a scratch home with no credential, and gives the end of its output.
func runTool(ctx context.Context, limit time.Duration, env environ, args ...string) (string, error) {
	home, err := os.MkdirTemp(proc.TempDir(env), "loopbeat-tool-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(home)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took over %v", limit))
	defer cancel()
	var said tail
	output := &sharedWriter{to: &said}
	variables := slices.DeleteFunc(env.only(strings.Fields(toolVariables)), userInURL().MatchString)
	variables = append(variables, "HOME="+home)
	err = proc.Run(ctx, proc.Command{Args: args, Dir: home, Env: variables, Stdout: output, Stderr: output})
	return said.String(), err
}

// lookPath passes over relative entries of PATH, which would lead into a repository.
func (e environ) lookPath(name string) string {
	for _, folder := range filepath.SplitList(e.get("PATH")) {
		if path := filepath.Join(folder, name); filepath.IsAbs(path) && isProgram(path) {
			return path
		}
	}
	return ""
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// installedIn is what a program needs to read of itself: its npm packages, or its one file.
func installedIn(program string) string {
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	if above, _, ok := strings.Cut(program, "/node_modules/"); ok {
		return above + "/node_modules"
	}
	return program
}
