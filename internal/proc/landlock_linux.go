package proc

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Versions of the Landlock ABI.
const (
	oldestLandlock   = 2 // the first forbids moving a file between folders, which builds need
	truncateLandlock = 3
	portsLandlock    = 4
	scopedLandlock   = 6
	socketLandlock   = 9
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE
	fileRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// newestLandlock is lowered only by the build tag landlock7.
var newestLandlock = math.MaxInt

func closesSockets() bool { return landlockVersion() >= socketLandlock }

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(int(version), newestLandlock)
}

// limitsOf is all that a version can restrict, but for the network, device ioctls and
// the listing of folders: tools list the folders above their own, and a right given
// there would hold for all below.
func limitsOf(version int) unix.LandlockRulesetAttr {
	const upToRefer = unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1
	limits := unix.LandlockRulesetAttr{Handled_access_fs: upToRefer &^ unix.LANDLOCK_ACCESS_FS_READ_DIR}
	if version >= truncateLandlock {
		limits.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= scopedLandlock {
		limits.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if version >= socketLandlock {
		limits.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	return limits
}

// restrictThread applies to the calling thread alone, which go-landlock cannot do.
func restrictThread(a access) error {
	version := landlockVersion()
	if version < oldestLandlock {
		return nil
	}
	limits := limitsOf(version)
	ruleset, err := newRuleset(limits)
	if err != nil {
		return err
	}
	defer unix.Close(int(ruleset))
	for _, path := range a.Read {
		allowAround(ruleset, path, a.Hidden)
	}
	for _, path := range a.Write {
		allow(ruleset, path, limits.Handled_access_fs)
	}
	for _, path := range a.Shared {
		allow(ruleset, path, limits.Handled_access_fs&^unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX)
	}
	return enforce(ruleset)
}

func newRuleset(limits unix.LandlockRulesetAttr) (uintptr, error) {
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits), 0)
	if errno != 0 {
		return 0, errno
	}
	return ruleset, nil
}

func enforce(ruleset uintptr) error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allowAround allows reading under path but for what is hidden below it. Landlock
// can only allow, so a folder that holds something hidden is allowed entry by entry.
func allowAround(ruleset uintptr, path string, hidden []string) {
	if !slices.ContainsFunc(hidden, func(h string) bool { return h != path && within(h, path) }) {
		allow(ruleset, path, readRights)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if below := filepath.Join(path, entry.Name()); !slices.Contains(hidden, below) {
			allowAround(ruleset, below, hidden)
		}
	}
}

// allow follows no symlink. Where it fails the path stays closed, which is the safe side.
func allow(ruleset uintptr, path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
