// Live takes a scratch repository through a loop's whole story, and says which assumptions about GitHub held.
// It is run by .github/workflows/live-test.yml, and is no part of loopbeat. See docs/development/live-test.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// The exit codes beside 0.
const (
	exitBroken = 1 // an assumption did not hold
	exitError  = 2 // the test or the clean-up could not be carried out
)

// options are what the workflow passes. Nothing that names a server or a socket has a default.
type options struct {
	repository     string // the scratch one, as owner/name
	loopbeat       string
	attempts       string
	engine         string
	mergeToDefault bool
	patience       time.Duration

	serverURL, apiURL, graphQLURL   string
	ownRepository                   string // where the workflow runs
	runID, runAttempt               string
	temp                            string
	appToken, personToken, jobToken string
}

func main() {
	var o options
	clean := flag.Bool("clean", false, "remove what this workflow run made, and test nothing")
	flag.StringVar(&o.loopbeat, "loopbeat", "", "the program to test")
	flag.StringVar(&o.attempts, "attempts", "", "the test binary of internal/proc")
	flag.StringVar(&o.engine, "engine", "", "the socket of the runner's container engine")
	flag.BoolVar(&o.mergeToDefault, "merge-to-default", false, "also merge an empty commit to the default branch")
	flag.DurationVar(&o.patience, "patience", 30*time.Second, "how long GitHub may take to show a write")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := o.readEnvironment()
	r := &report{
		log:     os.Stdout,
		summary: os.Getenv("GITHUB_STEP_SUMMARY"),
		secrets: secret.NewSet(o.appToken, o.personToken, o.jobToken, app.BasicAuth(o.appToken)),
	}
	if err == nil {
		err = run(ctx, o, *clean, r)
	}
	stop()
	if err != nil {
		r.line("error", err.Error())
		os.Exit(exitError)
	}
	if r.broken > 0 {
		os.Exit(exitBroken)
	}
}

// readEnvironment names every variable that is missing, at once.
func (o *options) readEnvironment() error {
	var missing error
	need := func(name string) string {
		if os.Getenv(name) == "" {
			missing = errors.Join(missing, fmt.Errorf("%s is not set; see docs/development/live-test.md", name))
		}
		return os.Getenv(name)
	}
	o.repository = need("LIVE_TEST_REPOSITORY")
	o.appToken = need("LIVE_TEST_APP_TOKEN")
	o.personToken = need("LIVE_TEST_PERSONAL_TOKEN")
	o.jobToken = need("LIVE_TEST_JOB_TOKEN")
	o.serverURL = need("GITHUB_SERVER_URL")
	o.apiURL = need("GITHUB_API_URL")
	o.graphQLURL = need("GITHUB_GRAPHQL_URL")
	o.ownRepository = need("GITHUB_REPOSITORY")
	o.runID = need("GITHUB_RUN_ID")
	o.runAttempt = need("GITHUB_RUN_ATTEMPT")
	o.temp = need("RUNNER_TEMP")
	return missing
}

func run(ctx context.Context, o options, clean bool, r *report) error {
	s, err := openScratch(ctx, o)
	if err != nil {
		return err
	}
	defer s.close()
	if clean {
		return s.clean(ctx, r)
	}
	if err := s.checkIsScratch(ctx); err != nil {
		return fmt.Errorf("%s is refused, and nothing was changed: %w", o.repository, err)
	}
	t := &story{scratch: s, report: r}
	if err := t.start(ctx); err != nil {
		return err
	}
	r.try(ctx, t.assumptions())
	t.tryAttempts(ctx)
	r.line("total", fmt.Sprintf("%d held, %d broken, %d not tried", len(r.held), r.broken, r.untried))
	if ctx.Err() != nil {
		return errors.New("the test was cancelled")
	}
	return nil
}
