package beat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Options say which loop to open, and how.
type Options struct {
	Dir      string // a folder of the checkout; empty fetches the repository that GitHub's variables name
	Local    bool   // nothing leaves the checkout
	ReadOnly bool   // for status and log: without a remote, the files are read as they lie
	Environ  []string
	Token    string            // over the environment's
	Vars     map[string]string // repository variables, named in capitals

	Loop, Item     string
	Engine, Model  string // over the config's
	DryRun         bool
	Issue          int
	Event          Event
	InstallEngines bool

	Log      io.Writer             // a safe line at a time
	Progress func(render.Progress) // optional
}

// Session is an open loop.
type Session struct {
	Options
	env      map[string]string
	held     []string // the values behind secrets
	secrets  *secret.Set
	scratch  string
	removals sync.WaitGroup
	checkout *gitrepo.Checkout // nil in the Action, and without git
	store    *store.Store
	location string
	project  string
	holder   spine.Holder

	cannotWork error // why the session can read and steer but not run a beat
	forge      *forge.Forge
	outside    outside
	engines    work.Engines
	enginesFor config.Loop
}

func envMap(environ []string) map[string]string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// newSession gives a session without a store, as a check needs: it must work where the spine is broken.
func newSession(options Options) *Session {
	s := &Session{Options: options, env: envMap(options.Environ)}
	s.hold(append(Secrets(s.Environ), s.Token)...)
	return s
}

// Open finds the spine and GitHub. The caller closes the session.
func Open(ctx context.Context, options Options) (_ *Session, err error) {
	s := newSession(options)
	if s.Progress == nil {
		s.Progress = func(render.Progress) {}
	}
	self := proc.Self()
	s.holder = spine.Holder{Host: self.Host, PID: self.PID, Start: self.Start}
	s.holder.Run, _ = strconv.ParseInt(s.env["GITHUB_RUN_ID"], 10, 64)
	s.holder.Attempt, _ = strconv.Atoi(s.env["GITHUB_RUN_ATTEMPT"])
	if s.Dir == "" {
		err = s.openHosted(ctx)
	} else {
		err = s.openDir(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) openDir(ctx context.Context) (err error) {
	s.Dir, err = filepath.Abs(s.Dir)
	if err != nil {
		return err
	}
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return Usage(fmt.Errorf("%s is not a folder; check the path after -C", s.Dir))
	}
	s.checkout, err = gitrepo.Discover(ctx, s.Dir, s.Environ)
	switch {
	case errors.Is(err, gitrepo.ErrNoRepository):
		s.openFolder(s.Dir, fmt.Errorf("a beat needs git: %w; run git init and commit your files", err))
	case err != nil:
		return err
	case s.Dir != s.checkout.Root && hasSpine(s.Dir) && !hasSpine(s.checkout.Root):
		s.openFolder(s.Dir, fmt.Errorf("this spine is below the repository's root, %s; move it there, or name its files under spine: in the config there", s.checkout.Root))
	case !s.Local && s.checkout.Origin.URL != "":
		return s.openOrigin(ctx)
	case s.ReadOnly:
		s.openFolder(s.checkout.Root, nil)
	case !s.checkout.Has(ctx, "HEAD"):
		s.openFolder(s.checkout.Root, errors.New("the repository has no commits; commit your files first"))
	default:
		s.location, s.project = s.checkout.Root, filepath.Base(s.checkout.Root)
		err = s.makeScratch()
		if err == nil {
			s.store, err = store.InCheckout(ctx, s.checkout, s.scratch, s.Environ)
		}
		return Usage(err)
	}
	return nil
}

func (s *Session) openFolder(dir string, cannotWork error) {
	s.store, s.location, s.project, s.cannotWork = store.InFolder(dir), dir, filepath.Base(dir), cannotWork
}

func hasSpine(dir string) bool {
	files := os.DirFS(dir)
	settings, _ := config.Load(files)
	return spine.Read(files, files, settings.Spine.Paths, time.Now()).Found
}

func (s *Session) openOrigin(ctx context.Context) error {
	remote := s.checkout.Origin
	if err := s.findGitHub(ctx, &remote); err != nil {
		return err
	}
	err := s.openRemote(ctx, remote)
	if (errors.Is(err, gitrepo.ErrEmpty) || err == nil && !s.store.HasSpine()) && hasSpine(s.checkout.Root) {
		// A second spine on the remote would clash with this one when it is pushed.
		s.Close()
		s.forge = nil
		s.openFolder(s.checkout.Root, errors.New("the spine is in this checkout but not on origin; commit and push it, or use --local"))
		return nil
	}
	return err
}

func (s *Session) openRemote(ctx context.Context, remote gitrepo.Remote) (err error) {
	s.project = strings.TrimSuffix(path.Base(filepath.ToSlash(remote.URL)), ".git")
	err = s.makeScratch()
	if err == nil {
		s.store, err = store.OnRemote(ctx, remote, s.scratch, s.Environ)
	}
	return err
}

// locate says where the spine lives.
func (s *Session) locate(snapshot *store.Snapshot) string {
	return cmp.Or(s.location, "origin/"+snapshot.StateBranch)
}

func (s *Session) canWork() error {
	if s.cannotWork == nil && s.Issue != 0 && s.forge == nil {
		return Usage(errors.New("--issue needs a repository on GitHub; use --item for an item of the queue"))
	}
	return Usage(s.cannotWork)
}

func (s *Session) say(format string, args ...any) {
	fmt.Fprintln(s.Log, safetext.Terminal(s.secrets.Scrub(fmt.Sprintf(format, args...))))
}

func (s *Session) worker() work.Host {
	hidden := []string{s.env["RUNNER_TEMP"], s.env["GITHUB_WORKSPACE"], s.env["GITHUB_EVENT_PATH"], filepath.Join(s.scratch, "git")}
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"} {
		hidden = append(hidden, s.env[name])
	}
	if s.env["GITHUB_WORKSPACE"] == "/github/workspace" {
		// In a container the runner mounts parts of RUNNER_TEMP again, as HOME and for every step's file commands.
		hidden = append(hidden, "/github")
	}
	if s.checkout != nil {
		hidden = append(hidden, s.checkout.Root, s.checkout.GitDir)
	}
	hidden = slices.DeleteFunc(hidden, func(name string) bool { return name == "" })
	return work.Host{
		Repo: s.store.Repo(), Scratch: s.scratch, Environ: s.Environ, Hidden: hidden,
		Secrets: s.secrets, Log: s.Log, Removals: &s.removals, Engines: s.engines,
		Progress: func(p work.Progress) { s.Progress(render.Progress(p)) },
	}
}

// Close leaves no folder or process behind.
func (s *Session) Close() {
	if s.store != nil {
		s.store.Close()
	}
	s.removals.Wait()
	if s.scratch != "" {
		removeScratch(s.scratch)
	}
}
