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
	exactVersion  = lazy.Regexp(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	versionInText = lazy.Regexp(`\d+\.\d+\.\d+(-[0-9A-Za-z.-]*[0-9A-Za-z])?`)
	userInURL     = lazy.Regexp(`(?i)^\w*(proxy|registry)=.*@`)
)

// findOrInstall finds the CLI on PATH, in the version asked for or else in one that is supported.
// Failing that it installs the version asked for, or the pinned one, under folder.
func (c *cli) findOrInstall(ctx context.Context, asked string, env environ, folder string) (string, error) {
	pkg := c.Package
	version := cmp.Or(asked, c.Version)
	if !exactVersion().MatchString(version) {
		return "", errorOfKind(ErrMisconfigured,
			"engine.version %q is not an exact version; write it like %s", asked, c.Version)
	}
	fix := fmt.Sprintf("run `npm install --global %s@%s`, in your shell or in an earlier step of the workflow",
		pkg, version)
	unusable := errorOfKind(ErrNotInstalled, "%s is not installed; %s", c.Name, fix)
	if program := env.lookPath(c.Name); program != "" {
		misfit := c.misfit(versionsOf(ctx, program, env), asked)
		if misfit == "" {
			return program, nil
		}
		unusable = fmt.Errorf("%s at %s %s; remove it and %s", c.Name, program, misfit, fix)
	}
	if folder == "" {
		return "", unusable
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

// versionsOf gives the versions that a program prints, since a warning may name another than its own.
func versionsOf(ctx context.Context, program string, env environ) []string {
	said, err := runTool(ctx, versionTime, env, program, "--version")
	if err != nil {
		return nil
	}
	return versionInText().FindAllString(said, -1)
}

// misfit says why a program that prints those versions will not do, or "". One that prints none,
// as a wrapper may, will do unless a version is asked for.
func (c *cli) misfit(printed []string, asked string) string {
	switch {
	case asked != "" && !slices.Contains(printed, asked):
		return "is not version " + asked
	case asked == "" && len(printed) > 0 && !slices.ContainsFunc(printed, c.supports):
		return fmt.Sprintf("is version %s, and loopbeat supports only %s.x", printed[0], majorOf(c.Version))
	}
	return ""
}

// supports goes by the major version, which is when a CLI changes its flags and its output.
func (c *cli) supports(version string) bool { return majorOf(version) == majorOf(c.Version) }

func majorOf(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return major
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
