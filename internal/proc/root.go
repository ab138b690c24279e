package proc

import "os"

// RunsAsRoot reports whether the sandbox's commands run as root.
func (s *Sandbox) RunsAsRoot() bool { return s.user == nil && os.Geteuid() == 0 }
