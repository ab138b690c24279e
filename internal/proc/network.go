package proc

import (
	"fmt"
	"net/netip"
	"os"
)

const networkAdvice = "set `network: open` to do without"

// network is the loopback that all commands of one sandbox share. Its methods may be called concurrently.
type network interface {
	// open lets commands reach a loopback address outside the sandbox, until close. A second call does nothing.
	open(netip.AddrPort) error
	// start starts a supervisor, as the program's child, on the given descriptors.
	start(files []*os.File) (*os.Process, error)
	// limits is what that supervisor must apply.
	limits() networkLimits
	close()
}

// networkLimits is the part of closing the network that is done for each command.
type networkLimits struct {
	Pin        bool
	ClosePorts bool // the supervisor is given a Landlock ruleset
}

// NetworkWeaknesses says what Options.ClosedNetwork cannot enforce, or breaks, on this machine.
func NetworkWeaknesses(isolate bool) []string {
	if !isolate {
		return []string{notClosed("isolation is off")}
	}
	return networkWeaknesses()
}

func notClosed(why string) string {
	return "The network is not closed, as " + why + ". " +
		"A command that ignores the proxy can reach every host that this machine can."
}

// prepareNetwork leaves the network open where NetworkWeaknesses says so.
func (s *Sandbox) prepareNetwork() (err error) {
	if s.options.ClosedNetwork && s.options.Isolate {
		s.network, err = closedNetwork()
	}
	if err != nil {
		return fmt.Errorf("close the network: %w; %s", err, networkAdvice)
	}
	return s.reach(s.options.Reachable)
}

// reach opens loopback addresses outside the sandbox to its commands.
func (s *Sandbox) reach(addresses []netip.AddrPort) error {
	for _, address := range addresses {
		address = netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
		if !address.Addr().IsLoopback() || address.Port() == 0 {
			return fmt.Errorf("let the sandbox reach %s: it is not a loopback address with a port", address)
		}
		if s.network == nil {
			continue
		}
		if err := s.network.open(address); err != nil {
			return fmt.Errorf("let the sandbox reach %s: %w", address, err)
		}
	}
	return nil
}
