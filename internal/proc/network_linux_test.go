package proc

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func init() {
	roles["serve"] = func(string) error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			fmt.Println(addressOf(listener).Port())
			answer(listener, agree)
		}
		return err
	}
	roles["greet"] = func(address string) error { return greet("tcp", address, "") }
	roles["pipe"] = pipeThrough
	roles["leftovers"] = listLeftovers
	roles["hold"] = holdNamespace
	roles["weaknesses"] = func(string) error {
		_, err := fmt.Println(NetworkWeaknesses(true))
		return err
	}
}

// eachMechanism gives the test a function that makes a closed sandbox.
func eachMechanism(t *testing.T, test func(t *testing.T, closed func(reachable ...netip.AddrPort) *Sandbox)) {
	for _, mechanism := range []string{byNamespace, byPin} {
		t.Run(mechanism, func(t *testing.T) {
			test(t, func(reachable ...netip.AddrPort) *Sandbox { return closedSandbox(t, mechanism, reachable...) })
		})
	}
}

func closedSandbox(t testing.TB, mechanism string, reachable ...netip.AddrPort) *Sandbox {
	if err := obstacleTo(mechanism); err != nil {
		t.Skip(err)
	}
	s := sandbox(t, Options{Isolate: true})
	must(t, s.closeNetworkBy(mechanism))
	must(t, s.reach(reachable))
	return s
}

// play is a command in which the test binary plays a role. Its folder may be closed to the sandbox's user.
func play(t *testing.T, s *Sandbox, role string, argument any) Command {
	path := s.Temp() + "/proc.test"
	if _, err := os.Stat(path); err != nil {
		binary, err := os.ReadFile("/proc/self/exe")
		must(t, err)
		plant(t, path, string(binary))
	}
	return Command{Args: []string{path, "program", role, fmt.Sprint(argument)}}
}

func outputOf(t *testing.T, s *Sandbox, c Command) string {
	t.Helper()
	var out bytes.Buffer
	c.Stdout = &out
	c.Stderr = &out
	must(t, s.Run(t.Context(), c))
	return out.String()
}

func listenOnLoopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

// serveInside gives the port of a service that runs in the sandbox until the test ends.
func serveInside(t *testing.T, s *Sandbox) uint16 {
	reader, writer := io.Pipe()
	service := play(t, s, "serve", "")
	service.Stdout = writer
	ended := make(chan error)
	go func() {
		err := s.Run(t.Context(), service)
		writer.Close()
		ended <- err
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the service ended with %v", err)
		}
	})
	var port uint16
	_, err := fmt.Fscanln(reader, &port)
	must(t, err)
	return port
}

// The other tests skip a mechanism that reports an obstacle, as a broken one would. This one asks the system.
func TestMechanismsWorkWhereTheSystemAllows(t *testing.T) {
	probe := exec.Command("/bin/sh", "-c", "true")
	probe.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, AmbientCaps: []uintptr{unix.CAP_NET_ADMIN}}
	if os.Geteuid() != 0 {
		probe.Args[2] = "echo deny >/proc/self/setgroups" // needs the capability, which AppArmor may withhold
		probe.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		probe.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	if err := namespaceObstacle(); err != nil && probe.Run() == nil {
		t.Errorf("a namespace can be made here, but: %v", err)
	}

	var system unix.Utsname
	must(t, unix.Uname(&system))
	var major, minor int
	_, err := fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	must(t, err)
	supported := filterArchs[runtime.GOARCH] != 0 && (major > 5 || major == 5 && minor >= 19)
	if err := pinObstacle(); err != nil && supported && !errors.Is(err, errNested) {
		t.Errorf("this kernel can pin sockets, but: %v", err)
	}
}

func TestCommandsOfASandboxShareOneLoopback(t *testing.T) {
	eachMechanism(t, func(t *testing.T, closed func(...netip.AddrPort) *Sandbox) {
		s := closed()
		port := serveInside(t, s)
		for _, host := range []string{"127.0.0.1", "localhost"} {
			if out := outputOf(t, s, play(t, s, "greet", fmt.Sprint(host, ":", port))); out != "" {
				t.Errorf("%s: %s", host, out)
			}
		}
	})
}

func TestClosedNetworkReachesOnlyWhatIsListed(t *testing.T) {
	if namespaceObstacle() != nil && (pinObstacle() != nil || landlockVersion() < portsLandlock) {
		t.Skip(NetworkWeaknesses(true))
	}
	var services [3]netip.AddrPort
	for i := range services {
		listener := listenOnLoopback(t)
		go answer(listener, agree)
		services[i] = addressOf(listener)
	}
	s := sandbox(t, Options{Isolate: true, ClosedNetwork: true, Reachable: []netip.AddrPort{services[0], services[0]}})
	for i, want := range []bool{true, true, false} {
		c := play(t, s, "greet", services[i])
		c.Reachable = services[1:2]
		if out := outputOf(t, s, c); (out == "") != want {
			t.Errorf("service %d: got %q", i, out)
		}
	}
}

func TestOnlyLoopbackCanBeListed(t *testing.T) {
	for _, address := range []netip.AddrPort{{}, netip.AddrPortFrom(farIPv4, 80), netip.AddrPortFrom(loopback, 0)} {
		root := openDir(t, sharedTemp) + "/box"
		_, err := NewSandbox(Options{Root: root, Isolate: true, ClosedNetwork: true, Reachable: []netip.AddrPort{address}})
		if _, statErr := os.Stat(root); !strings.Contains(fmt.Sprint(err), "not a loopback address") || statErr == nil {
			t.Errorf("%s: got %v, or the folder is left", address, err)
		}
	}
}

// pipeThrough sends its input, closes that direction, and prints the answer.
func pipeThrough(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	_, sendErr := io.Copy(conn, os.Stdin)
	_ = conn.(*net.TCPConn).CloseWrite()
	_, err = io.Copy(os.Stdout, conn)
	return errors.Join(sendErr, err)
}

func TestListedServiceAnswersAfterAHalfClose(t *testing.T) {
	eachMechanism(t, func(t *testing.T, closed func(...netip.AddrPort) *Sandbox) {
		listener := listenOnLoopback(t)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				all, _ := io.ReadAll(conn)
				_, _ = conn.Write(all)
				conn.Close()
			}
		}()
		s := closed(addressOf(listener))
		sent := strings.Repeat(rand.Text(), 200_000)
		c := play(t, s, "pipe", addressOf(listener))
		c.Stdin = strings.NewReader(sent)
		if got := outputOf(t, s, c); got != sent {
			t.Errorf("%d bytes of %d came back", len(got), len(sent))
		}
	})
}

func TestListedServiceThatIsDownIsAnError(t *testing.T) {
	eachMechanism(t, func(t *testing.T, closed func(...netip.AddrPort) *Sandbox) {
		client, _ := connectedPair() // holds a port on which nothing listens
		defer syscall.Close(client)
		held, err := syscall.Getsockname(client)
		must(t, err)
		down := netip.AddrPortFrom(loopback, uint16(held.(*syscall.SockaddrInet4).Port))
		s := closed(down)
		if out := outputOf(t, s, play(t, s, "greet", down)); !strings.Contains(out, "error:") {
			t.Errorf("got %q", out)
		}
	})
}

func TestServiceInsideCannotStandInForAListedOne(t *testing.T) {
	s := closedSandbox(t, byNamespace)
	c := shell("true")
	c.Reachable = []netip.AddrPort{netip.AddrPortFrom(loopback, serveInside(t, s))}
	if err := s.Run(t.Context(), c); !strings.Contains(fmt.Sprint(err), "own commands uses that port") {
		t.Errorf("got %v", err)
	}
}

func TestClosedNetworkKeepsTheRestOfTheSandbox(t *testing.T) {
	eachMechanism(t, func(t *testing.T, closed func(...netip.AddrPort) *Sandbox) {
		const describe = `id -u; grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|SigBlk)' /proc/self/status; ls /proc/self/fd
			mkdir a b; echo >a/f; ln a/f b/f; stat -c %u b/f`
		s := closed()
		if got, want := do(t, s, describe), do(t, sandbox(t, Options{Isolate: true}), describe); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		for pid := range strings.FieldsSeq(do(t, s, strays)) {
			if !ended(t, pid) {
				t.Errorf("%s still runs", pid)
			}
		}
		if _, err := try(t, s, "exit 7"); fmt.Sprint(err) != "exit status 7" {
			t.Errorf("got %v", err)
		}
	})
}

func TestLosingTheKeeperIsAnError(t *testing.T) {
	s := closedSandbox(t, byNamespace)
	keeper := s.network.(*namespace).keeper.Process
	must(t, keeper.Kill())
	eventually(t, "the keeper ends", func() bool { return ended(t, strconv.Itoa(keeper.Pid)) })
	for range 2 {
		if out, err := try(t, s, "echo ran"); out != "" || !strings.Contains(fmt.Sprint(err), "does not answer") {
			t.Errorf("got %q, %v", out, err)
		}
	}
}

// listLeftovers prints what a closed sandbox leaves in the program, which has a connection open at the end.
func listLeftovers(mechanism string) error {
	debug.SetGCPercent(-1) // finalizers would close what was forgotten
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(sharedTemp, "proc")
	if err != nil {
		return err
	}
	if err := obstacleTo(mechanism); err != nil {
		return err
	}
	before := sockets()
	s, err := NewSandbox(Options{Root: dir, Isolate: true})
	if err != nil {
		return err
	}
	c := Command{Args: []string{"bash", "-c", fmt.Sprint("echo >/dev/tcp/127.0.0.1/", addressOf(listener).Port())}}
	c.Reachable = []netip.AddrPort{addressOf(listener)}
	if err := errors.Join(s.closeNetworkBy(mechanism), s.Run(context.Background(), c), s.Close()); err != nil {
		return err
	}
	if after := sockets(); after != before {
		fmt.Printf("descriptors: %s, then %s\n", before, after)
	}
	if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		fmt.Println("a child")
	}
	return nil
}

// sockets lists the open sockets, rulesets and listeners. Go keeps pipes of its own for copying.
func sockets() (list string) {
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		target, _ := os.Readlink("/proc/self/fd/" + entry.Name())
		if strings.HasPrefix(target, "socket:") || strings.HasPrefix(target, "anon_inode:") {
			list += target + " "
		}
	}
	return list
}

func TestCloseLeavesNothingOfTheNetwork(t *testing.T) {
	for _, mechanism := range []string{byNamespace, byPin} {
		if obstacleTo(mechanism) != nil {
			continue
		}
		if out, err := program(t, "leftovers", mechanism).CombinedOutput(); len(out) > 0 || err != nil {
			t.Errorf("%s: %v\n%s", mechanism, err, out)
		}
	}
}

func holdNamespace(string) error {
	n, err := newNamespace()
	if err != nil {
		return err
	}
	fmt.Println(n.(*namespace).keeper.Process.Pid)
	time.Sleep(time.Minute)
	n.close()
	return nil
}

func TestNoKeeperOutlivesAKilledProgram(t *testing.T) {
	if err := namespaceObstacle(); err != nil {
		t.Skip(err)
	}
	cmd := program(t, "hold", "")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	keeper := strings.TrimSpace(line)
	if ended(t, keeper) {
		t.Errorf("the keeper %q never ran", keeper)
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	eventually(t, "the keeper ends", func() bool { return ended(t, keeper) })
}

func TestProgramInAPinnedSandboxSaysThatItCannotCloseTheNetwork(t *testing.T) {
	needLandlock(t, oldestLandlock) // which keeps it from making a namespace
	s := closedSandbox(t, byPin)
	out := outputOf(t, s, play(t, s, "weaknesses", ""))
	if !strings.Contains(out, "The network is not closed") || !strings.Contains(out, "under a seccomp listener") {
		t.Errorf("got %q", out)
	}
}

func TestNetworkWeaknesses(t *testing.T) {
	refused := errors.New("refused")
	resolvers := []string{"/run/nscd/socket"}
	for _, c := range []struct {
		machine machine
		want    string
	}{
		{machine{landlock: 0}, "[]"},
		{machine{landlock: 9, resolvers: resolvers}, "[]"},
		{machine{landlock: 8, resolvers: resolvers}, "name lookups through /run/nscd/socket"},
		{machine{noNamespace: refused, landlock: 4}, "no UDP, IPv6 or 32-bit programs, and can reach a service that starts"},
		{machine{noNamespace: refused, landlock: 3}, "every TCP service of this machine"},
		{machine{noNamespace: refused, noPin: errors.New("old")}, "not closed, as no network namespace can be made (refused)"},
	} {
		if got := fmt.Sprint(c.machine.networkWeaknesses()); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c.machine, got)
		}
	}
	if got := fmt.Sprint(NetworkWeaknesses(false)); !strings.Contains(got, "not closed, as isolation is off") {
		t.Errorf("got %s", got)
	}
}

// BenchmarkClosedNetwork gives the cost of making a sandbox, and of a command in one.
func BenchmarkClosedNetwork(b *testing.B) {
	for _, mechanism := range []string{nothing, byNamespace, byPin} {
		b.Run("sandbox/"+mechanism, func(b *testing.B) {
			for b.Loop() {
				must(b, closedSandbox(b, mechanism).Close())
			}
		})
		b.Run("command/"+mechanism, func(b *testing.B) {
			s := closedSandbox(b, mechanism)
			for b.Loop() {
				must(b, s.Run(b.Context(), Command{Args: []string{"/usr/bin/true"}}))
			}
		})
	}
}
