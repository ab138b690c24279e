package egress

import (
	"slices"
	"sync"
)

// Traffic is the hosts that commands asked for, each once. Their names are valid ones, but a command chose them.
type Traffic struct {
	Allowed []Host
	Refused []Host // also those that a proxy which only watches has let through
	// Misnamed were allowed, but the client then named another server in TLS, and was cut off.
	Misnamed []Host
	More     bool // there were further hosts, too many to keep or with a secret in their name
}

// The bounds on a Traffic's lists.
const (
	mostAllowed = 200
	mostRefused = 20
)

// Log gathers the traffic of any number of proxies. The zero value is ready.
type Log struct {
	mu      sync.Mutex
	traffic Traffic
}

// Traffic gives what has been gathered so far.
func (l *Log) Traffic() Traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.traffic
	return Traffic{slices.Clone(t.Allowed), slices.Clone(t.Refused), slices.Clone(t.Misnamed), t.More}
}

// Add takes in traffic.
func (l *Log) Add(more Traffic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := &l.traffic
	t.More = t.More || more.More
	t.Allowed = t.extend(t.Allowed, more.Allowed, mostAllowed)
	t.Refused = t.extend(t.Refused, more.Refused, mostRefused)
	t.Misnamed = t.extend(t.Misnamed, more.Misnamed, mostRefused)
}

func (t *Traffic) extend(list, more []Host, most int) []Host {
	for _, host := range more {
		switch {
		case slices.Contains(list, host):
		case len(list) < most:
			list = append(list, host)
		default:
			t.More = true
		}
	}
	return list
}
