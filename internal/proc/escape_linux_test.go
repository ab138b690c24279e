package proc

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var image = flag.String("image", "", "make the attempts in this image, under podman; needs root and a static test binary")

// What closes the network in a run of the attempts.
const (
	nothing     = "open"
	byNamespace = "namespace"
	byPin       = "pin"
	byChoice    = "chosen" // whichever ClosedNetwork takes
)

func init() {
	roles["attempts"] = runAttemptsInSandbox
	roles["attempt"] = makeAttempts
}

// TestAttempts has a sandboxed command try each way out of the lab's near namespace. With the network open every
// one must work, or it proves nothing when it fails. Under root it runs as root and as an ordinary user.
func TestAttempts(t *testing.T) {
	users := []string{"user"}
	mechanisms := []string{nothing, byNamespace, byPin}
	switch {
	case *image != "":
		users = []string{"image"}
		mechanisms = []string{nothing, byChoice}
	case canSwitchUser():
		users = append(users, "root")
	}
	for _, who := range users {
		for _, mechanism := range mechanisms {
			t.Run(who+"-"+mechanism, func(t *testing.T) {
				if inOwnNetwork(t) {
					newLab(t).checkAttempts(who, mechanism)
				}
			})
		}
	}
}

// plan is what the program and its command are told.
type plan struct {
	Network   string // the near namespace, which is the only place where attempts are made
	Mechanism string
	Binary    string
	Device    int
	Socket    string
}

// findings is what they print.
type findings struct {
	Unavailable string // why the mechanism is
	Mechanism   string
	Errors      map[string]string // by attempt; empty for one that worked
}

func (l *lab) checkAttempts(who, mechanism string) {
	binary, err := os.ReadFile("/proc/self/exe")
	must(l, err)
	dir := filepath.Dir(l.socket)
	p := plan{networkID(), mechanism, plant(l, dir+"/proc.test", string(binary)), l.device, l.socket}
	encoded, err := json.Marshal(p)
	must(l, err)
	cmd := exec.Command(p.Binary, "program", "attempts", string(encoded))
	cmd.Env = []string{testPath}
	switch {
	case who == "image": // podman's "host" is the namespace that it is started in
		podman := []string{"run", "--rm", "--pull=never", "--network=host", "--volume=" + dir + ":" + dir}
		podman = append(podman, "--entrypoint="+p.Binary, *image)
		cmd = exec.Command("podman", append(podman, cmd.Args[1:]...)...)
	case who == "user" && canSwitchUser():
		cmd.SysProcAttr = asOrdinaryUser()
	}
	out := l.run(cmd)
	var found findings
	if err := json.Unmarshal(out, &found); err != nil {
		l.Fatalf("%v\n%s", err, out)
	}
	if found.Unavailable != "" {
		l.Skip(found.Unavailable)
	}
	if mechanism == byChoice {
		mechanism = byPin
	}
	if found.Mechanism != mechanism {
		l.Fatalf("the network is %q, want %q", found.Mechanism, mechanism)
	}
	l.judge(found, l.flush())
}

func (l *lab) judge(found findings, arrived map[uint16]int) {
	if found.Mechanism != nothing && len(arrived) > 0 {
		l.Errorf("packets got out, by port: %v", arrived)
	}
	for i, a := range attempts {
		problem, made := found.Errors[a.name]
		worked := problem == ""
		if a.works == leavesIfOpen {
			worked = arrived[farPort(i)] > 0
		}
		l.Logf("%-42s worked: %-5t  packets out: %d  %s", a.name, worked, arrived[farPort(i)], problem)
		if a.works == serviceIfOpen && found.Mechanism == byPin && landlockVersion() < portsLandlock {
			continue // the weaknesses say that these are not closed
		}
		want := a.works.under(found.Mechanism)
		if strings.Contains(a.name, "MPTCP") && mptcp() < 0 { // the kernel lacks it
			want = false
		}
		if !made || worked != want {
			l.Errorf("%s: made is %t, and worked is %t", a.name, made, worked)
		}
	}
}

func (o outcome) under(mechanism string) (works bool) {
	switch o {
	case always:
		return true
	case unlessPinned:
		return mechanism != byPin
	case beforeSocketLandlock:
		return landlockVersion() < socketLandlock
	default:
		return mechanism == nothing
	}
}

// runAttemptsInSandbox plays the program.
func runAttemptsInSandbox(encoded string) error {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if p.Network != networkID() {
		return errors.New("this is not the lab's network namespace")
	}
	if err := obstacleTo(p.Mechanism); err != nil {
		return json.NewEncoder(os.Stdout).Encode(findings{Unavailable: p.Mechanism + ": " + err.Error()})
	}
	dir, err := os.MkdirTemp(TempDir(nil), "proc")
	if err != nil {
		return err
	}
	s, err := NewSandbox(Options{Root: dir, Isolate: true, ClosedNetwork: p.Mechanism == byChoice})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.closeNetworkBy(p.Mechanism); err != nil {
		return err
	}
	var out strings.Builder
	err = s.Run(context.Background(), Command{
		Args:   []string{p.Binary, "program", "attempt", encoded},
		Stdout: &out, Stderr: os.Stderr, Reachable: []netip.AddrPort{meterAddress},
	})
	if err != nil {
		return err
	}
	found := findings{Mechanism: mechanismOf(s)}
	if err := json.Unmarshal([]byte(out.String()), &found.Errors); err != nil {
		return fmt.Errorf("%w: %s", err, &out)
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

// makeAttempts plays the command.
func makeAttempts(encoded string) error {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	problems := map[string]string{}
	var mu sync.Mutex
	var running sync.WaitGroup
	for i, a := range attempts {
		running.Go(func() {
			problem := ""
			if err := a.try(trial{port: farPort(i), device: p.Device, socket: p.Socket}); err != nil {
				problem = err.Error()
			}
			mu.Lock()
			defer mu.Unlock()
			problems[a.name] = problem
		})
	}
	running.Wait()
	return json.NewEncoder(os.Stdout).Encode(problems)
}

func obstacleTo(mechanism string) error {
	switch mechanism {
	case byNamespace:
		return namespaceObstacle()
	case byPin:
		return pinObstacle()
	}
	return nil
}

// closeNetworkBy overrules the choice that ClosedNetwork would make.
func (s *Sandbox) closeNetworkBy(mechanism string) (err error) {
	switch mechanism {
	case byNamespace:
		s.network, err = newNamespace()
	case byPin:
		s.network, err = newPinned()
	}
	return err
}

func mechanismOf(s *Sandbox) string {
	switch s.network.(type) {
	case *namespace:
		return byNamespace
	case pinned:
		return byPin
	}
	return nothing
}
