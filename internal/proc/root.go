package proc

import "os"

// RunsAsRoot reports whether the sandbox's commands run as root.
func (s *Sandbox) RunsAsRoot() bool { return s.user == nil && os.Geteuid() == 0 }

// LimitsWrites reports whether the system keeps the sandbox's commands from writing the user's own files.
func (s *Sandbox) LimitsWrites() bool {
	return s.options.Isolate && (s.user != nil || hasLandlock())
}
