//go:build unix

package proc

import "golang.org/x/sys/unix"

// programMayWrite asks the system, which knows the user's groups and leaves borrowed capabilities aside.
func programMayWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

func hasAccessList(path string) bool {
	size, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil && size > 0
}
