package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/steer"
)

const (
	configPath = ".loop/config.yaml"
	base       = "loopbeat-live-test"
	// consent is the whole config on the default branch of a scratch repository. It also sends loopbeat to the base.
	consent = "base: " + base

	runPrefix   = "loopbeat-live-" // then the run's id, a hyphen and its attempt
	startSuffix = "-start"         // of the branch that says which run has the repository
	customRefs  = "refs/loopbeat/"

	// commandsLast is how far back a new loop reads commands.
	commandsLast = 7 * 24 * time.Hour
)

// scratch is the repository under test. Assumptions go through loopbeat's own clients, git and app.
type scratch struct {
	options
	owner, name string
	dir         string

	git    *gitrepo.Repo    // as the App
	app    *ghclient.Client // as the App
	rawApp *github.Client   // as the App, for answers that loopbeat's client would smooth over
	person *github.Client

	defaultTip string // of the default branch
}

func openScratch(ctx context.Context, o options) (*scratch, error) {
	s := &scratch{options: o}
	s.owner, s.name, _ = strings.Cut(o.repository, "/")
	var err error
	s.app, err = s.client(o.repository, o.appToken)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(strings.TrimRight(o.apiURL, "/") + "/")
	if err != nil {
		return nil, err
	}
	s.rawApp = rawClient(address, o.appToken)
	s.person = rawClient(address, o.personToken)
	s.dir, err = os.MkdirTemp(o.temp, "live-")
	if err != nil {
		return nil, err
	}
	header := gitrepo.Setting{Key: "http.extraheader", Value: "Authorization: Basic " + app.BasicAuth(o.appToken)}
	remote := gitrepo.Remote{URL: o.serverURL + "/" + o.repository + ".git", Settings: []gitrepo.Setting{header}}
	s.git, _, s.defaultTip, err = gitrepo.Clone(ctx, filepath.Join(s.dir, "git"), remote, "", os.Environ())
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

func rawClient(address *url.URL, token string) *github.Client {
	client := github.NewClient(&http.Client{Timeout: time.Minute}).WithAuthToken(token)
	client.BaseURL = address
	return client
}

func (s *scratch) client(repository, token string) (*ghclient.Client, error) {
	return ghclient.New(ghclient.Options{
		APIURL: s.apiURL, GraphQLURL: s.graphQLURL, Repository: repository, Token: token,
	})
}

func (s *scratch) close() {
	s.git.Close()
	_ = os.RemoveAll(s.dir)
}

// refs gives the tip of each branch, and of each ref under refs/loopbeat.
func (s *scratch) refs(ctx context.Context) (map[string]string, error) {
	refs, err := s.git.Branches(ctx, "*")
	if err != nil {
		return nil, err
	}
	custom, err := s.git.Branches(ctx, customRefs+"*")
	maps.Copy(refs, custom)
	return refs, err
}

// checkIsScratch gives every reason not to run a loop here.
func (s *scratch) checkIsScratch(ctx context.Context) error {
	return errors.Join(s.checkFiles(ctx), s.checkNoLoop(ctx), s.checkNoCommands(ctx))
}

func (s *scratch) checkFiles(ctx context.Context) error {
	files := s.git.Tree(ctx, s.defaultTip)
	text, err := fs.ReadFile(files, configPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.TrimSpace(string(text)) != consent {
		return fmt.Errorf("it is not marked as scratch; if it is, commit %s with the one line %q", configPath, consent)
	}
	if _, err := fs.Stat(files, ".github/workflows"); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("it has workflows, which the test's pushes and comments could start; use one without")
	}
	return nil
}

func (s *scratch) checkNoLoop(ctx context.Context) error {
	refs, err := s.refs(ctx)
	if err != nil {
		return err
	}
	var taken []string
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		isLoops := strings.HasPrefix(name, "loopbeat-") || strings.HasPrefix(name, config.WorkBranchPrefix)
		if isLoops || hasFixedName(name) {
			taken = append(taken, name)
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("it has a loop's branches (%s); use another, or if a test left them, re-run that test's job",
			strings.Join(taken, ", "))
	}
	return nil
}

// hasFixedName reports whether a ref is one that the test makes, and cannot name after its run.
func hasFixedName(ref string) bool {
	return ref == base || ref == config.AutoStateBranch || strings.HasPrefix(ref, customRefs)
}

// checkNoCommands keeps the loop from obeying, and answering, what was not written for it.
func (s *scratch) checkNoCommands(ctx context.Context) error {
	commands, err := s.commands(ctx)
	if err != nil {
		return err
	}
	if len(commands) > 0 {
		return fmt.Errorf("#%d has a /loop comment of the last week, which the loop would obey; delete it",
			commands[0].Issue)
	}
	number, err := s.app.OpenIssueLabelled(ctx, "loop-pause-all")
	if number != 0 {
		return fmt.Errorf("#%d has the label loop-pause-all, which would pause the loop; remove it", number)
	}
	return err
}

// commands lists the comments that a new loop would take for its own.
func (s *scratch) commands(ctx context.Context) ([]ghclient.Comment, error) {
	comments, err := s.app.CommentsSince(ctx, time.Now().Add(-commandsLast))
	return slices.DeleteFunc(comments, func(c ghclient.Comment) bool { return !steer.IsCommand(c.Body) }), err
}

// eventually repeats a look until it passes, since what GitHub lists can lag behind a write.
func (s *scratch) eventually(ctx context.Context, look func() error) error {
	deadline := time.Now().Add(s.patience)
	for {
		err := look()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(s.patience / 15)
	}
}
