package proc

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
)

const (
	isolationAdvice = "set `isolation: off` to do without"
	isolationOff    = "Isolation is off, " +
		"so the agent can read and write all that the program can, credentials included."
)

// Options describe a sandbox.
type Options struct {
	Root      string   // a new folder that the sandbox owns
	Environ   []string // the program's environment, to filter
	Variables []string // NAME=value entries that every command gets, unfiltered
	Isolate   bool     // false keeps only the filtered environment and the ending of descendants
	Readable  []string // what it must be able to read, even inside something hidden
	Hidden    []string // files and folders whose contents it must not read
	RealHome  bool     // a logged-in CLI needs the user's HOME, and runs as its owner

	// ClosedNetwork gives the commands only loopback, which they share. NetworkWeaknesses says where it cannot.
	ClosedNetwork bool
	// Reachable lists the TCP services on this machine's loopback that they still reach, at the same addresses.
	Reachable []netip.AddrPort
}

// Sandbox runs commands that are not trusted. docs/security.md says what it protects.
type Sandbox struct {
	options Options
	place   string // where its folder is now; see MoveTo
	files   *os.Root
	user    *user // nil when it is the program's own
	env     []string
	hidden  []string // like open, with symlinks resolved
	open    []string // what is readable whatever is hidden
	view    view
	network network // nil when it is open
}

// job is what a supervisor is told to run.
type job struct {
	Path, Dir string
	Args, Env []string
	Isolate   bool
	User      *user
	Access    access
	View      view
	Network   networkLimits
}

// NewSandbox makes Root with the folders work, home and tmp in it.
func NewSandbox(o Options) (*Sandbox, error) {
	if err := Supported(); err != nil {
		return nil, err
	}
	files, err := makeRoot(o.Root)
	if err != nil {
		return nil, fmt.Errorf("make a sandbox: %w", err)
	}
	o.Root = files.Name()
	s := planSandbox(o)
	s.files = files
	if err := s.prepareFolders(); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("make a sandbox: %w", err)
	}
	if err := s.prepareNetwork(); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("make a sandbox: %w", err)
	}
	s.env = s.environment()
	return s, nil
}

// planSandbox decides who runs the commands and what they can reach. It changes nothing.
func planSandbox(o Options) *Sandbox {
	s := &Sandbox{options: o, place: o.Root, user: chooseUser(o)}
	if o.Isolate {
		s.hidden = resolveAll(slices.Concat(o.Hidden, credentialPlaces(o)))
		s.open = resolveAll(append(slices.Clone(o.Readable), o.Root))
	}
	if s.user != nil && s.user.UID == nobody && borrowsRoot() {
		s.view = s.planView()
	}
	return s
}

// makeRoot refuses a folder with anything in it, since Close will remove it.
func makeRoot(path string) (*os.Root, error) {
	if entries, _ := os.ReadDir(path); path == "" || len(entries) > 0 {
		return nil, fmt.Errorf("%q is not a new folder; name one that is absent or empty", path)
	}
	path, err := filepath.Abs(path)
	if err := cmp.Or(err, os.MkdirAll(path, 0o711)); err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}

func (s *Sandbox) prepareFolders() error {
	if err := s.admitUser(); err != nil {
		return err
	}
	for _, dir := range []string{s.Work(), s.Home(), s.Temp()} {
		if err := cmp.Or(os.Mkdir(dir, 0o755), s.Give(dir)); err != nil {
			return err
		}
	}
	for _, path := range s.open {
		if closed := s.barrier(path); closed != "" {
			return fmt.Errorf("the sandbox's user cannot reach %s, as %s is closed to other users; "+
				"move it (TMPDIR places the program's own folders), or set `isolation: off`", path, closed)
		}
	}
	return nil
}

// Root is the folder that holds Work, Home and Temp.
func (s *Sandbox) Root() string { return s.options.Root }

// Work is the folder for the worktree.
func (s *Sandbox) Work() string { return filepath.Join(s.options.Root, "work") }

// Home is the scratch home. It is HOME unless the options ask for the real one.
func (s *Sandbox) Home() string { return filepath.Join(s.options.Root, "home") }

// Temp is TMPDIR.
func (s *Sandbox) Temp() string { return filepath.Join(s.options.Root, "tmp") }

// Setenv gives the later commands a variable. No command may be running.
func (s *Sandbox) Setenv(name, value string) { s.env = append(s.env, name+"="+value) }

// Run runs c in Work, or in c.Dir, with c.Env added to the sandbox's environment. It
// returns once every descendant is gone. On cancel they get SIGTERM, then SIGKILL
// within two seconds, and the error is the context's cause.
func (s *Sandbox) Run(ctx context.Context, c Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if len(c.Args) == 0 {
		return errNoProgram
	}
	if !filepath.IsAbs(c.Dir) {
		c.Dir = filepath.Join(s.Work(), c.Dir)
	}
	path, err := s.find(c.Args[0], c.Dir, cmp.Or(Getenv(c.Env, "PATH"), s.searchPath()))
	if err != nil {
		return err
	}
	if err := s.reach(c.Reachable); err != nil {
		return err
	}
	j := job{
		Path: path, Dir: c.Dir, Args: c.Args, Env: distinct(slices.Concat(s.env, []string{"PWD=" + c.Dir}, c.Env)),
		Isolate: s.options.Isolate, User: s.user, Access: s.access(), View: s.view,
	}
	if s.network != nil {
		j.Network = s.network.limits()
	}
	return s.supervise(ctx, j, c)
}

// LookPath finds a program as the sandbox would. Its errors wrap exec.ErrNotFound.
func (s *Sandbox) LookPath(name string) (string, error) {
	return s.find(name, s.Work(), s.searchPath())
}

func (s *Sandbox) find(name, dir, search string) (string, error) {
	var unreachable error
	for path := range programs(name, dir, search) {
		why := s.obstacle(path)
		if why == "" {
			return path, nil
		}
		unreachable = cmp.Or(unreachable, error(unreachableError{path, why}))
	}
	if unreachable != nil {
		return "", unreachable
	}
	return "", fmt.Errorf("%w; install it in `setup`, or use the host action to reach the runner's tools",
		notFound(name))
}

type unreachableError struct{ path, why string }

func (e unreachableError) Error() string {
	return fmt.Sprintf("%s exists, but the sandbox's user cannot reach it, as %s; "+
		"install it in another place, such as /usr/local, or set `isolation: off`", e.path, e.why)
}

func (e unreachableError) Unwrap() error { return notFound(e.path) }
