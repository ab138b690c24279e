package proc

// Process identifies one process for as long as its host is up. It may be published.
type Process struct {
	Host  string // a hash of the machine, its boot and the PID namespace; empty if they are unknown
	PID   int
	Start string // tells the process from a later one with its PID
}
