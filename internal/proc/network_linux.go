package proc

import (
	"fmt"
	"sync"
)

// resolverSockets take queries from every user, and may send them to a name server.
const resolverSockets = `systemd/resolve/io.systemd.Resolve dbus/system_bus_socket nscd/socket avahi-daemon/socket`

// Each says why a mechanism does not work here. Only trying tells: AppArmor, for one,
// lets a namespace be made and then withholds the right to use it.
var (
	namespaceObstacle = sync.OnceValue(tryNamespace)
	pinObstacle       = sync.OnceValue(tryPin)
)

// closedNetwork gives nil where the network cannot be closed. A namespace comes first, as it breaks less.
func closedNetwork() (network, error) {
	switch {
	case namespaceObstacle() == nil:
		return newNamespace()
	case pinObstacle() == nil:
		return newPinned()
	}
	return nil, nil
}

// closesPorts reports whether a closed network keeps commands from the TCP services that already run.
func closesPorts() bool {
	return namespaceObstacle() == nil || pinObstacle() == nil && landlockVersion() >= portsLandlock
}

func networkWeaknesses() []string {
	m := machine{
		noNamespace: namespaceObstacle(),
		landlock:    landlockVersion(),
		resolvers:   under("/run", resolverSockets),
	}
	if m.noNamespace != nil {
		m.noPin = pinObstacle()
	}
	return m.networkWeaknesses()
}

// machine is what decides how well the network can be closed.
type machine struct {
	noNamespace, noPin error
	landlock           int
	resolvers          []string // those of resolverSockets that exist
}

func (m machine) networkWeaknesses() (found []string) {
	if m.noNamespace != nil && m.noPin != nil {
		const why = "no network namespace can be made (%v) and sockets cannot be pinned to loopback (%v)"
		return []string{notClosed(fmt.Sprintf(why, m.noNamespace, m.noPin))}
	}
	if m.noNamespace != nil {
		services := "a service that starts on this machine after their sandbox was made"
		if m.landlock < portsLandlock {
			services = "every TCP service of this machine, as closing those needs Landlock and Linux 6.7"
		}
		found = append(found, "No network namespace can be made here, so sockets are pinned to loopback. "+
			"Commands have no UDP, IPv6 or 32-bit programs, and can reach "+services+". "+
			"A tool that needs UDP, as Gradle does, needs `network: watch` here.")
	}
	if len(m.resolvers) > 0 && m.landlock < socketLandlock {
		found = append(found, "This kernel cannot close Unix sockets, "+
			"so a command may send data out in name lookups through "+m.resolvers[0]+".")
	}
	return found
}
