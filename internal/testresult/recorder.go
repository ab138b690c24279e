package testresult

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
)

const (
	readLimit   = 512 << 20 // of all of a run's reports together
	reportLimit = 20_000    // files
)

// Recorder gathers the results of one command:
//
//	recorder, err := testresult.Prepare(box, env...)
//	ran := verify.Tee(ctx, box, command, secrets, recorder, recorder.Env...)
//	results, err := recorder.Read(secrets)
type Recorder struct {
	Env []string // what was given to Prepare, and the variables that load the hooks

	box    *proc.Sandbox
	folder string // relative to the sandbox's root
	oldXML map[string]time.Time
	output outputSigns
}

// Prepare writes the hooks into the sandbox, outside its worktree. env is what the command would get beyond the
// sandbox's environment. Options that either already sets, such as GOFLAGS, are kept.
func Prepare(box *proc.Sandbox, env ...string) (*Recorder, error) {
	if strings.ContainsAny(box.Root(), `'":\`) {
		return nil, fmt.Errorf("prepare to record tests: the runners' variables cannot hold the path %s; "+
			"set TMPDIR to a folder with no quote, colon or backslash in its path", box.Root())
	}
	// The folder's name is new each time, and is part of the key of Go's test cache. So no result is cached.
	r := &Recorder{box: box, folder: filepath.Join("home", ".test-results-"+rand.Text())}
	root, err := os.OpenRoot(box.Root())
	if err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	defer root.Close()
	r.Env, err = r.installHooks(root, env)
	if err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	r.oldXML = xmlFiles(root)
	return r, nil
}

// Write takes the command's output, of any length. It never fails.
func (r *Recorder) Write(p []byte) (int, error) { return r.output.Write(p) }

// Read gives the results once the command has ended, and removes the hooks. What the command wrote cannot make it fail.
func (r *Recorder) Read(secrets *secret.Set) (Results, error) {
	root, err := os.OpenRoot(r.box.Root())
	if err != nil {
		return Results{}, fmt.Errorf("read the results of tests: %w", err)
	}
	defer root.Close()
	all := newCollection(r.box.Root(), secrets)
	files := &reportFiles{root: root, left: readLimit}
	for _, name := range r.reportNames(root) {
		kind, _, _ := strings.Cut(path.Base(name), ".")
		if format, known := formats[kind]; known {
			parsed := files.parse(name, format.parse)
			parsed.runner = format.runner
			all.add(parsed)
		}
	}
	all.addJUnit(files, writtenXML(root, r.oldXML))
	all.addSigns(r.output.end())
	_ = r.box.Remove(r.folder) // what is left goes with the sandbox
	return all.results(), nil
}

func (r *Recorder) reportNames(root *os.Root) (names []string) {
	folder := filepath.Join(r.folder, "reports")
	dir, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	found, _ := dir.Readdirnames(reportLimit + 1)
	for _, name := range slices.Sorted(slices.Values(found)) {
		names = append(names, filepath.Join(folder, name))
	}
	return names
}

// report is what one process of a runner said.
type report struct {
	runner        string
	tests         []Test   // with the runner's own names, and absolute files
	titles        []string // of JUnit XML: each test's name without its class
	didNotCompile bool
	fixtureFailed bool
	incomplete    bool
}

// format is how to read one kind of report.
type format struct {
	runner string
	parse  func(io.Reader) report
}

// formats goes by the start of a report's file name.
var formats = map[string]format{
	"go":       {goTest, parseGo},
	"pytest":   {pytest, parseEvents},
	"unittest": {unittest, parseEvents},
	"node":     {nodeTest, parseEvents},
	"jest":     {jest, parseEvents},
	"vitest":   {vitest, parseEvents},
	"mocha":    {mocha, parseEvents},
	"rspec":    {rspec, parseEvents},
	"cargo":    {cargo, parseCargo},
	"phpunit":  {phpunit, parseJUnit},
}

// reportFiles reads what a command wrote: only regular files inside the sandbox, and only up to the limits.
type reportFiles struct {
	root  *os.Root
	left  int64
	count int
}

func (f *reportFiles) parse(name string, parse func(io.Reader) report) report {
	unreadable := report{incomplete: true}
	f.count++
	info, err := f.root.Lstat(name)
	if err != nil || !f.admits(info) {
		return unreadable
	}
	file, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unreadable
	}
	defer file.Close()
	f.left -= info.Size()
	return parse(io.LimitReader(file, info.Size()))
}

func (f *reportFiles) admits(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() <= f.left && f.count <= reportLimit
}
