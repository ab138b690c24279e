//go:build unix

package proc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"time"

	"golang.org/x/sys/unix"
)

// streams joins a child's three standard files to a Command's reader and writers.
// Unlike exec.Cmd it neither waits for a stray process to close a pipe, nor drops
// output because a writer is slow.
type streams struct {
	child   []*os.File
	pipes   []*os.File // those of child that are pipes
	pending []func() error
}

func openStreams(c Command) (*streams, error) {
	s := &streams{}
	err := cmp.Or(s.feed(c.Stdin), s.collect(c.Stdout))
	if err == nil && sameWriter(c.Stdout, c.Stderr) {
		s.child = append(s.child, s.child[1]) // one pipe keeps the two in order
	} else if err == nil {
		err = s.collect(c.Stderr)
	}
	if err != nil {
		_ = s.finish()
		return nil, fmt.Errorf("open a pipe: %w", err)
	}
	return s, nil
}

func sameWriter(a, b io.Writer) bool {
	return a == nil && b == nil || a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func (s *streams) null() error {
	f, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	s.child = append(s.child, f)
	return err
}

func (s *streams) feed(from io.Reader) error {
	if from == nil {
		return s.null()
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(struct{ io.Writer }{w}, from)
		done <- err
		w.Close()
	}()
	s.add(r, func() error {
		w.Close()
		return inputError(done)
	})
	return nil
}

// inputError does not wait for a reader that blocks, and a child need not read all its input.
func inputError(done <-chan error) error {
	select {
	case err := <-done:
		if err != nil && !errors.Is(err, unix.EPIPE) && !errors.Is(err, os.ErrClosed) {
			return fmt.Errorf("read the command's input: %w", err)
		}
	case <-time.After(50 * time.Millisecond):
	}
	return nil
}

func (s *streams) collect(to io.Writer) error {
	if to == nil {
		return s.null()
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- relay(to, r) }()
	s.add(w, func() error {
		_ = r.SetReadDeadline(time.Now())
		return <-done
	})
	return nil
}

// relay copies until the pipe ends or its deadline is set, and then what the pipe still holds.
func relay(to io.Writer, pipe *os.File) error {
	const largestPipe = 1 << 20
	defer pipe.Close()
	_, err := io.Copy(to, struct{ io.Reader }{pipe})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_, err = io.Copy(to, io.LimitReader(leftovers{pipe}, largestPipe))
	}
	return err
}

// leftovers reads a non-blocking pipe, and ends as soon as it is empty.
type leftovers struct{ pipe *os.File }

func (l leftovers) Read(p []byte) (n int, err error) {
	if conn, err := l.pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), p) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (s *streams) add(childEnd *os.File, finish func() error) {
	s.child = append(s.child, childEnd)
	s.pipes = append(s.pipes, childEnd)
	s.pending = append(s.pending, finish)
}

// started lets go of the child's ends.
func (s *streams) started() {
	for _, f := range s.child {
		f.Close()
	}
}

// finish is called once the child has exited. It returns the first error of the reader or a writer.
func (s *streams) finish() (err error) {
	s.started()
	for _, finish := range s.pending {
		err = cmp.Or(err, finish())
	}
	return err
}
