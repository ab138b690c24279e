package proc

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

// forward carries connections from a listener inside a namespace to the same address outside it.
type forward struct {
	stop    context.CancelFunc
	inside  net.Listener
	running sync.WaitGroup
}

func startForward(inside net.Listener, outside netip.AddrPort) *forward {
	ctx, stop := context.WithCancel(context.Background())
	f := &forward{stop: stop, inside: inside}
	f.running.Go(func() {
		for ctx.Err() == nil {
			conn, err := inside.Accept()
			if err == nil {
				f.running.Go(func() { carry(ctx, conn.(*net.TCPConn), outside) })
			} else if ctx.Err() == nil { // out of descriptors, for now
				time.Sleep(10 * time.Millisecond)
			}
		}
	})
	return f
}

// close returns once every connection has ended.
func (f *forward) close() {
	f.stop()
	f.inside.Close()
	f.running.Wait()
}

func carry(ctx context.Context, client *net.TCPConn, outside netip.AddrPort) {
	defer client.Close()
	server, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, outside)
	if err != nil {
		reset(client)
		return
	}
	defer server.Close()
	abort := func() {
		reset(client)
		reset(server)
	}
	defer context.AfterFunc(ctx, abort)()
	var upload sync.WaitGroup
	upload.Go(func() { pass(server, client) })
	pass(client, server)
	upload.Wait()
}

// pass copies one direction. It passes its end on, and a failure as a reset, so that a cut is not taken for an end.
// A client that has gone shows as a failure in the other direction or as an end in this one.
func pass(to, from *net.TCPConn) {
	if _, err := io.Copy(to, from); err != nil {
		reset(to)
		return
	}
	_ = to.CloseWrite()
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	conn.Close()
}
