package app

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// recordPatience bounds all that an audit fetches.
const recordPatience = 2 * time.Minute

// Record is what a checkout's state branch has, for the audits to read in place of the files on disk.
// Finding it changes nothing in the checkout, and runs no program that the checkout's settings name.
type Record struct {
	Files fs.FS          // nil where the disk is all there is
	Stale *spine.Problem // set where the current record is not the one being read

	branch     string
	shared     []string // state files, logs and marks that have no edits on disk
	isContract bool
	close      []func()
}

// FindRecord looks for the state branch of the checkout at options.Dir, whose files are disk. The caller closes it.
func FindRecord(ctx context.Context, options Options, disk fs.FS) *Record {
	r := &Record{}
	if _, err := os.Stat(filepath.Join(options.Dir, ".git")); err != nil {
		return r
	}
	s := newSession(options)
	checkout, err := gitrepo.Discover(ctx, s.Dir, s.inertEnviron("none"))
	if err != nil || checkout.Origin.URL == "" {
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, recordPatience)
	refs := localRefs{checkout: checkout, repo: checkout.Repo()}
	r.close = []func(){refs.repo.Close, s.Close, cancel}
	settings, _ := config.Load(disk)
	r.branch = stateBranchOf(settings)

	snapshot, err := s.readOrigin(ctx, checkout.Origin)
	if err == nil && snapshot.StateBranch == snapshot.Base {
		return r
	}
	if err == nil {
		r.branch = snapshot.StateBranch
		err = r.takeCurrent(ctx, s.store, snapshot, refs, disk)
	}
	switch {
	case store.IsLost(err):
		r.Stale = &spine.Problem{Severity: spine.Error, Code: "lost_record", Message: err.Error()}
	case err != nil:
		r.takeLastFetched(ctx, refs, disk, settings, s.secrets.Scrub(err.Error()))
	}
	return r
}

// Holds reports whether a file is to be read from Files.
func (r *Record) Holds(name string) bool {
	if r.Files == nil {
		return false
	}
	if r.isContract && spine.IsRecord(name) { // other tools leave evidence on the base
		_, err := fs.Stat(r.Files, name)
		return err == nil
	}
	return spine.IsRecord(name) || slices.Contains(r.shared, name)
}

// Close ends the use of Files.
func (r *Record) Close() {
	for _, release := range r.close {
		release()
	}
}

// inertEnviron keeps git from running what a checkout's settings name: a file monitor, or a transport of its own.
func (s *Session) inertEnviron(protocols string) []string {
	settings := strings.TrimSpace(s.env["GIT_CONFIG_PARAMETERS"] + " 'core.fsmonitor=false'")
	return append(slices.Clone(s.Environ), "GIT_CONFIG_PARAMETERS="+settings, "GIT_ALLOW_PROTOCOL="+protocols)
}

// readOrigin reads the spine on a checkout's remote. Of the checkout's settings it uses only addresses and headers.
func (s *Session) readOrigin(ctx context.Context, origin gitrepo.Remote) (*store.Snapshot, error) {
	origin.Settings = slices.DeleteFunc(slices.Clone(origin.Settings), func(setting gitrepo.Setting) bool {
		return !strings.HasPrefix(setting.Key, "url.") && !strings.HasSuffix(setting.Key, ".extraheader")
	})
	remote, err := s.findGitHub(ctx, origin)
	if err != nil {
		return nil, err
	}
	s.Environ = s.inertEnviron("file:git:http:https:ssh")
	if err := s.openRemote(ctx, remote); err != nil {
		return nil, err
	}
	return s.store.Read(ctx)
}

func (r *Record) takeCurrent(
	ctx context.Context, s *store.Store, snapshot *store.Snapshot, refs localRefs, disk fs.FS,
) error {
	record, err := s.Record(ctx, snapshot)
	if err != nil {
		return err
	}
	bases := append(refs.versionsOfBase(ctx, snapshot.Base), snapshot.Tree)
	note := snapshot.Spine.Ledger.Base
	isMovedLedger := note != nil && note.Moved == idOnDisk(disk, record, spine.LedgerPath)
	if hasOwnLedger(disk, bases) && !isMovedLedger {
		isCurrent := idOnDisk(disk, record, spine.LedgerPath) == record.ID(spine.LedgerPath)
		if !isCurrent && !refs.checkout.Has(ctx, snapshot.RecordCommit()) {
			r.Stale = staleState("the ledger on disk is not the one on the branch %s, which holds the record; "+
				"to judge that, run this in a checkout of %s that has no ledger of its own", r.branch, snapshot.Base)
		}
		return nil
	}
	r.Files = record
	r.isContract = snapshot.Spine.Contract != nil
	for _, name := range snapshot.Spine.SharedPaths() {
		if isUnedited(disk, name, bases) || name == snapshot.Spine.Paths.Log && onlyLags(disk, record, name) {
			r.shared = append(r.shared, name)
		}
	}
	return nil
}

// takeLastFetched makes do with what the checkout has, since the remote could not be read.
func (r *Record) takeLastFetched(
	ctx context.Context, refs localRefs, disk fs.FS, settings config.Config, why string,
) {
	read := spine.Read(disk, disk, settings.Spine.Paths, time.Now())
	fetched := refs.tree(ctx, originRefs+r.branch)
	switch {
	case fetched != nil && !refs.checkout.Has(ctx, fetched.Commit):
		r.Files = fetched
		r.isContract = read.Contract != nil
		if onlyLags(disk, fetched, read.Paths.Log) {
			r.shared = []string{read.Paths.Log}
		}
		r.Stale = staleState("the record is judged as it was when the branch %s was last fetched: %v", r.branch, why)
	case store.RecordIsElsewhere(disk, read):
		r.Stale = staleState("the record is on the branch %s, and could not be read: %v", r.branch, why)
	}
}

// versionsOfBase gives the base as last fetched, and the checked-out commit if that is only behind it.
func (r localRefs) versionsOfBase(ctx context.Context, base string) []*gitrepo.Tree {
	fetched := r.tree(ctx, originRefs+base)
	head := r.tree(ctx, "HEAD")
	if fetched == nil || head == nil {
		return nil
	}
	if isBehind, _ := r.repo.Descends(ctx, fetched.Commit, head.Commit); isBehind {
		return []*gitrepo.Tree{fetched, head}
	}
	return []*gitrepo.Tree{fetched}
}

// hasOwnLedger tells a checkout of the state branch, or one that has had local beats, from a copy of the base.
func hasOwnLedger(disk fs.FS, bases []*gitrepo.Tree) bool {
	_, err := fs.Stat(disk, spine.LedgerPath)
	return err == nil && !isUnedited(disk, spine.LedgerPath, bases)
}

// isUnedited reports whether a file on disk is as one of the trees has it.
func isUnedited(disk fs.FS, name string, trees []*gitrepo.Tree) bool {
	return slices.ContainsFunc(trees, func(tree *gitrepo.Tree) bool {
		return tree.ID(name) == idOnDisk(disk, tree, name)
	})
}

// onlyLags reports whether a log on disk is the start of the record's.
func onlyLags(disk, record fs.FS, name string) bool {
	recorded, err := store.ReadFile(record, name)
	return err == nil && bytes.HasPrefix(recorded, plainText(disk, name))
}

// idOnDisk gives the ID that a file on disk would have in the tree, or "" if there is none.
func idOnDisk(disk fs.FS, tree *gitrepo.Tree, name string) string {
	if _, err := fs.Stat(disk, name); err != nil {
		return ""
	}
	if raw, _ := store.ReadFile(disk, name); tree.IDOf(raw) == tree.ID(name) {
		return tree.ID(name)
	}
	return tree.IDOf(plainText(disk, name))
}

// plainText undoes the line endings that a checkout on Windows has.
func plainText(disk fs.FS, name string) []byte {
	raw, _ := store.ReadFile(disk, name)
	return bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n"))
}

// stateBranchOf names the branch that the config puts the record on.
func stateBranchOf(settings config.Config) string {
	if named := settings.Spine.Branch; named != "auto" && named != "" {
		return named
	}
	return config.AutoStateBranch
}

func staleState(format string, args ...any) *spine.Problem {
	return &spine.Problem{Severity: spine.Warning, Code: "stale_state", Message: fmt.Sprintf(format, args...)}
}
