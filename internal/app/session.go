// Package app opens a loop, and is what the CLI and the Action call: it finds the environment's token, the
// repository and the spine, and then runs beats, shows the status, steers, and wires up the audits.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/store"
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
	Event          beat.Event
	InstallEngines bool
	WorkUntil      time.Time // when all work must have ended; zero for no limit

	Log      io.Writer             // a safe line at a time
	Progress func(render.Progress) // optional
}

// Session is an open loop.
type Session struct {
	Options
	env      map[string]string
	secrets  *secret.Keeper
	scratch  string
	removals sync.WaitGroup    // of workspaces in scratch
	checkout *gitrepo.Checkout // nil in the Action, and without git
	store    *store.Store
	forge    *forge.Forge // nil without GitHub
	location string       // the folder that holds the spine; empty if that is on a remote
	project  string
	holder   spine.Holder

	cannotWork error // why the session can read and steer but not run a beat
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
	secrets := secret.NewKeeper(append(Secrets(options.Environ), options.Token)...)
	return &Session{Options: options, env: envMap(options.Environ), secrets: secrets}
}

// Open finds the spine and GitHub. The caller closes the session.
func Open(ctx context.Context, options Options) (*Session, error) {
	s := newSession(options)
	if s.Progress == nil {
		s.Progress = func(render.Progress) {}
	}
	self := proc.Self()
	s.holder = spine.Holder{Host: self.Host, PID: self.PID, Start: self.Start}
	s.holder.Run, _ = strconv.ParseInt(s.env["GITHUB_RUN_ID"], 10, 64)
	s.holder.Attempt, _ = strconv.Atoi(s.env["GITHUB_RUN_ATTEMPT"])
	open := s.openDir
	if s.Dir == "" {
		open = s.openHosted
	}
	if err := open(ctx); err != nil {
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
		return fault.Usage(fmt.Errorf("%s is not a folder; check the path after -C", s.Dir))
	}
	s.checkout, err = gitrepo.Discover(ctx, s.Dir, s.Environ)
	switch {
	case errors.Is(err, gitrepo.ErrNoRepository):
		s.openFolder(s.Dir, fmt.Errorf("a beat needs git: %w; run git init and commit your files", err))
	case err != nil:
		return err
	case s.Dir != s.checkout.Root && hasSpine(s.Dir) && !hasSpine(s.checkout.Root):
		s.openFolder(s.Dir, fmt.Errorf("this spine is below the repository's root, %s; "+
			"move it there, or name its files under spine: in the config there", s.checkout.Root))
	case !s.Local && s.checkout.Origin.URL != "":
		return s.openOrigin(ctx)
	case s.ReadOnly:
		s.openFolder(s.checkout.Root, nil)
	case !s.checkout.Has(ctx, "HEAD"):
		s.openFolder(s.checkout.Root, errors.New("the repository has no commits; commit your files first"))
	default:
		return fault.Usage(s.openCheckout(ctx))
	}
	return nil
}

func (s *Session) openFolder(dir string, cannotWork error) {
	s.store = store.InFolder(dir)
	s.location = dir
	s.project = filepath.Base(dir)
	s.cannotWork = cannotWork
}

func (s *Session) openCheckout(ctx context.Context) (err error) {
	s.location = s.checkout.Root
	s.project = filepath.Base(s.checkout.Root)
	if err := s.makeScratch(); err != nil {
		return err
	}
	s.store, err = store.InCheckout(ctx, s.checkout, s.scratch, s.Environ)
	return err
}

func hasSpine(dir string) bool {
	files := os.DirFS(dir)
	settings, _ := config.Load(files)
	return spine.Read(files, files, settings.Spine.Paths, time.Now()).Found
}

func (s *Session) openOrigin(ctx context.Context) error {
	remote, err := s.findGitHub(ctx, s.checkout.Origin)
	if err != nil {
		return err
	}
	err = s.openRemote(ctx, remote)
	originLacksSpine := errors.Is(err, gitrepo.ErrEmpty) || err == nil && !s.store.HasSpine()
	if !originLacksSpine || !hasSpine(s.checkout.Root) {
		return err
	}
	// A second spine on the remote would clash with this one when it is pushed.
	s.Close()
	s.forge = nil
	const why = "the loop's files are in this checkout but not on origin; commit and push them, or use --local"
	s.openFolder(s.checkout.Root, errors.New(why))
	return nil
}

func (s *Session) openRemote(ctx context.Context, remote gitrepo.Remote) (err error) {
	s.project = strings.TrimSuffix(path.Base(filepath.ToSlash(remote.URL)), ".git")
	if err := s.makeScratch(); err != nil {
		return err
	}
	s.store, err = store.OnRemote(ctx, remote, s.scratch, s.Environ)
	if err == nil && s.forge != nil {
		s.store.SetQuietPushes(s.forge.HasJobsToken)
		s.store.Signer().GitHub = s.forge.Client
	}
	return err
}

// locate says where the spine lives.
func (s *Session) locate(snapshot *store.Snapshot) string {
	return cmp.Or(s.location, "origin/"+snapshot.StateBranch)
}

func (s *Session) sources() observe.Sources {
	return observe.Sources{Store: s.store, Forge: s.forge, Checkout: s.checkout, Holder: s.holder}
}

func (s *Session) overrides() policy.Overrides {
	return policy.Overrides{Loop: s.Loop, Engine: s.Engine, Model: s.Model, Vars: s.Vars, Env: s.env}
}

// overridesWithGitHub adds the variables and switches on GitHub, as far as they can be read.
func (s *Session) overridesWithGitHub(ctx context.Context) (overrides policy.Overrides, err error) {
	overrides = s.overrides()
	overrides.GitHub, err = s.sources().PolicyOnGitHub(ctx)
	return overrides, err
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
