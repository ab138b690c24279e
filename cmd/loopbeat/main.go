// Command loopbeat runs a coding agent in a loop, from CI or a terminal.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

func main() {
	proc.Init()
	delayFirstCollection()
	cobra.EnableCommandSorting = false
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal has the beat settle.
	// A later one ends the process, unless it is the same one passed on by a parent.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	// A reader that goes away must not kill a beat before it has settled.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := (&cli{environ: os.Environ(), stdout: os.Stdout, stderr: os.Stderr}).execute(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

// delayFirstCollection lets the heap reach 16 MB, not 4, before garbage is first collected. An idle beat hardly needs
// more, and collecting took a tenth of its time. After that the usual rate holds, so a large spine's peak is the same.
func delayFirstCollection() {
	usual := debug.SetGCPercent(400)
	garbage := new([64]byte)
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// cli is one invocation: its surroundings, the flags that all commands share, and its exit code.
type cli struct {
	environ        []string
	stdout, stderr io.Writer

	dir     string
	json    bool
	options app.Options
	started bool // the arguments were understood
	code    int
}

func (c *cli) execute(ctx context.Context, args []string) int {
	root := c.root()
	root.SetArgs(args)
	if len(args) == 0 { // the help is then the answer to wrong usage
		root.SetOut(c.stderr)
		c.code = 2
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return c.code
	}
	text := fault.Explain(err)
	if !c.started {
		text = fmt.Sprintf("%s\nRun '%s --help' for usage.", err, command.CommandPath())
		err = fault.Usage(err)
	}
	fmt.Fprintln(c.stderr, safetext.Terminal(secret.NewSet(app.Secrets(c.environ)...).Scrub(text)))
	return fault.ExitCode(err)
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "loopbeat",
		Short: "Run a coding agent in a loop, within a budget, and prove its work",
		Example: `  loopbeat demo
  loopbeat init --action-ref my-org/loopbeat@v1
  loopbeat add "Document the retry flag"
  git add .loop .github && git commit -m "Add loopbeat" && git push
  loopbeat try
  loopbeat run`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { c.started = true },
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().StringVarP(&c.dir, "directory", "C", ".", "work in `DIR`")
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print JSON")
	cobra.CheckErr(root.MarkPersistentFlagDirname("directory"))
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Start:", c.demo(), c.init(), c.try())
	group("Run:", c.run(), c.action())
	group("Look:", c.status(), c.log(), c.report(), c.check())
	group("Judge:", c.doctor(), c.inspect(), c.metrics(), c.scaffold())
	group("Steer:", c.add(), c.pause(), c.resume(), c.approve(), c.retry(), c.skip())
	return root
}

func suggestFlag(command *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if errors.As(err, &unknown) && unknown.GetSpecifiedShortnames() == "" {
		if nearest := spine.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

// release is set by the linker in the archives and the image.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// sessionCommand is what a command does once its loop is open.
type sessionCommand func(ctx context.Context, s *app.Session, args []string) error

// withSession makes a command that works on an open loop.
func (c *cli) withSession(command *cobra.Command, do sessionCommand) *cobra.Command {
	command.Flags().BoolVar(&c.options.Local, "local", false, "use this checkout's spine, and let nothing leave it")
	command.Flags().StringVar(&c.options.Loop, "loop", "", "the loop's `NAME`")
	completeFlag(command, "loop", c.completeLoop)
	command.RunE = func(command *cobra.Command, args []string) error {
		c.options.Dir = c.dir
		c.options.Environ = c.environ
		c.options.Log = c.stderr
		c.options.ReadOnly = command.GroupID == "Look:"
		session, err := app.Open(command.Context(), c.options)
		if err != nil {
			return err
		}
		defer session.Close()
		return do(command.Context(), session, args)
	}
	return command
}

// show prints data as one line of JSON, or else its text.
func show[T any](c *cli, data T, text string) {
	if c.json {
		line, _ := json.Marshal(data)
		// A runner obeys this anywhere in a line. JSON reads the escape as the same text.
		text = strings.ReplaceAll(string(line), "##[", `##\u005b`) + "\n"
	}
	fmt.Fprint(c.stdout, text)
}
