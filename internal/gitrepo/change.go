package gitrepo

// Change is one file's part in a diff.
type Change struct {
	Path, OldPath string // OldPath is empty when added, Path when deleted; they differ on a rename
	Mode, OldMode string // 100644, 100755, 120000 (symlink) or 160000 (submodule)
	Old, New      []byte // nil when too large to hold; a symlink's target
	Size          int64  // of the new blob
}
