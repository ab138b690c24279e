package starter

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/spine"
)

//go:embed demo.txtar
var demoFiles []byte

type scene struct {
	caption string
	answer  string // a person's, given to the item that asked before the beat starts
	vars    map[string]string
	want    spine.Outcome
}

func scenes() []scene {
	return []scene{
		{
			caption: "loopbeat runs the tests itself. They pass, and fail without the new code, so the work is tested.",
			want:    spine.Proposed,
		},
		{
			caption: "The agent says that it is done. The tests disagree, so it has to repair its work.",
			want:    spine.Proposed,
		},
		{caption: "The agent has a question, which goes to High Priority.", want: spine.Waiting},
		{
			caption: "A person answers, and the agent goes on. On GitHub, a reply to the question does the same.",
			answer:  "French only",
			want:    spine.Proposed,
		},
		{caption: "The budget allows four runs a day, so the fifth does not start.", want: spine.OverBudget},
		{
			caption: "Someone raises that cap, but sets the kill switch.",
			want:    spine.Halted,
			vars: map[string]string{
				"LOOP_DAILY_MAX_RUNS": "10",
				"LOOP_KILL_SWITCH":    "true",
				"LOOP_KILL_REASON":    "release freeze",
			},
		},
	}
}

// Demo runs six beats in a new repository, which it leaves behind.
// Nothing of the user's settings or keys reaches them.
func Demo(ctx context.Context, environ []string, story io.Writer, report func(render.Summary)) error {
	environ = slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return !strings.HasPrefix(entry, "PATH=") && !strings.HasPrefix(entry, "TMPDIR=")
	})
	// The agent is a known script, so the machine's container engines are of no concern.
	environ = append(environ, "GIT_CONFIG_NOSYSTEM=1", "LOOPBEAT_RUN_DIR="+os.DevNull)
	dir, err := demoRepository(ctx, environ)
	if err != nil {
		return fmt.Errorf("make the demo's repository: %w", err)
	}
	fmt.Fprintln(story, "The beats are real. The agent is scripted: it calls no model, and its usage is made up.")
	for i, scene := range scenes() {
		fmt.Fprintf(story, "\nBeat %d. %s\n", i+1, scene.caption)
		options := app.Options{Dir: dir, Environ: environ, Vars: scene.vars, Log: story}
		if err := scene.play(ctx, options, report); err != nil {
			return err
		}
	}
	fmt.Fprintf(story, "\nThe repository is left for you to look at:\n"+
		"  cd %s\n"+
		"  git log --all --oneline --graph\n"+
		"  cat .loop/state.md .loop/run-log.md\n", dir)
	return nil
}

func (s scene) play(ctx context.Context, options app.Options, report func(render.Summary)) error {
	session, err := app.Open(ctx, options)
	if err != nil {
		return err
	}
	defer session.Close()
	if s.answer != "" {
		fmt.Fprintf(options.Log, "$ loopbeat retry --note %q\n", s.answer)
		if _, err := session.Steer(ctx, steer.Command{Verb: steer.Retry, Text: s.answer}); err != nil {
			return err
		}
	}
	var got spine.Outcome
	err = session.Run(ctx, 1, func(summary render.Summary) {
		got = summary.Outcome
		report(summary)
	})
	if err == nil && got != s.want {
		return fmt.Errorf("that beat should have ended %s; the output above says why it did not", s.want)
	}
	return err
}

func demoRepository(ctx context.Context, environ []string) (string, error) {
	files, err := txtar.FS(txtar.Parse(demoFiles))
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "loopbeat-demo-")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"git", "init", "--quiet", "--initial-branch=main"},
		{"git", "add", "--all"},
		{
			"git", "-c", "user.name=loopbeat", "-c", "user.email=noreply@loopbeat.invalid",
			"commit", "--quiet", "--message=Start the demo",
		},
	} {
		var stderr bytes.Buffer
		if err := proc.Run(ctx, proc.Command{Args: args, Dir: dir, Env: environ, Stderr: &stderr}); err != nil {
			return "", fmt.Errorf("git: %w %s", err, &stderr)
		}
	}
	return dir, nil
}
