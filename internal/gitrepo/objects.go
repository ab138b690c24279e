package gitrepo

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// objects reads from the object store through one long-lived git process.
// That process fetches a blob that is missing, at the cost of a round trip.
type objects struct {
	git  git
	here sync.Map // blobs that need no fetch

	mu      sync.Mutex
	ask     *os.File
	answers *bufio.Reader
	stop    func()
}

var errTooLarge = errors.New("file is too large")

// read gives an object's size and, unless that is over limit, its content.
func (o *objects) read(ctx context.Context, name string, limit int64) (content []byte, size int64, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.start(); err != nil {
		return nil, 0, err
	}
	// A fetch that hangs can only be ended with its process.
	defer context.AfterFunc(ctx, o.stop)()
	content, size, err = o.exchange(name, limit)
	if err != nil && !errors.Is(err, errTooLarge) || ctx.Err() != nil {
		o.end()
	}
	if err != nil {
		return nil, size, fmt.Errorf("read object %s: %w", name, err)
	}
	return content, size, nil
}

func (o *objects) exchange(name string, limit int64) (content []byte, size int64, err error) {
	if _, err := io.WriteString(o.ask, name+"\n"); err != nil {
		return nil, 0, err
	}
	header, err := o.answers.ReadString('\n')
	var id, kind string
	if _, notFound := fmt.Sscan(header, &id, &kind, &size); err != nil || notFound != nil {
		return nil, 0, errors.New("the remote did not supply it")
	}
	o.here.Store(id, true)
	if size > limit {
		_, err := io.CopyN(io.Discard, o.answers, size+1)
		return nil, size, errors.Join(errTooLarge, err)
	}
	content = make([]byte, size+1)
	_, err = io.ReadFull(o.answers, content)
	return content[:size:size], size, err
}

func (o *objects) start() error {
	if o.ask != nil {
		return nil
	}
	stdin, ask, err := os.Pipe()
	if err != nil {
		return err
	}
	answers, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stdin.Close()
		stdout.CloseWithError(proc.Run(ctx, proc.Command{
			Args: []string{"git", "cat-file", "--batch"}, Dir: o.git.dir, Env: o.git.env, Stdin: stdin, Stdout: stdout,
		}))
	}()
	o.ask = ask
	o.answers = bufio.NewReader(answers)
	o.stop = func() {
		ask.Close()
		answers.Close()
		cancel()
		<-done
	}
	return nil
}

func (o *objects) end() {
	if o.ask != nil {
		o.stop()
		o.ask = nil
	}
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.end()
}

const blobsPerFetch = 2000

// prefetch brings in one round trip those of the blobs that have not been read or written here,
// and with them the tips of the refs that match the globs.
func (r *Repo) prefetch(ctx context.Context, blobs []string, globs ...string) error {
	missing := slices.DeleteFunc(slices.Clone(blobs), func(blob string) bool {
		_, here := r.objects.here.Load(blob)
		return here
	})
	if r.hasBlobs || len(missing)+len(globs) == 0 {
		return nil
	}
	args := []string{"origin", "--stdin"}
	if len(globs) > 0 {
		args = append(args, "--depth=1")
	}
	wants := append(refspecs(globs), missing...)
	shares := 1
	if len(globs) == 0 { // git takes in a pack on one core, so a whole checkout comes as several
		shares = min(1+len(wants)/blobsPerFetch, runtime.NumCPU(), 4)
	}
	var fetches sync.WaitGroup
	errs := make([]error, shares)
	for i := range shares {
		// Offering our commits would tell the remote that we have their blobs too.
		quiet := Repo{git: r.git.with("GIT_CONFIG_PARAMETERS='fetch.negotiationAlgorithm=noop'")}
		fetches.Go(func() { errs[i] = quiet.fetch(ctx, wants[i*len(wants)/shares:(i+1)*len(wants)/shares], args...) })
	}
	fetches.Wait()
	if cmp.Or(errs...) != nil {
		return cmp.Or(errs...)
	}
	for _, blob := range missing {
		r.objects.here.Store(blob, true)
	}
	return nil
}

// Blob gives a file's content by its ID. It gives nil for an empty ID, and for one that the remote no longer has.
func (r *Repo) Blob(ctx context.Context, id string) ([]byte, error) {
	if _, notHex := hex.DecodeString(id); id == "" || notHex != nil {
		return nil, nil //nolint:nilerr // no blob has such an ID
	}
	if err := r.prefetch(ctx, []string{id}); err != nil {
		if mentions(err, "not our ref", "unadvertised object", "couldn't find remote ref") {
			return nil, nil
		}
		return nil, err
	}
	content, _, err := r.objects.read(ctx, id, largestFile)
	return content, err
}
