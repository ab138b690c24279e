package workspace

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/cache"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	cacheLimitVariable = "LOOPBEAT_CACHE_MB"
	defaultCacheLimit  = 4096 * megabyte
	megabyte           = 1 << 20
)

// readCacheLimit gives the bytes that the machine may keep between beats. At 0 no cache is used at all.
func readCacheLimit(environ []string) (int64, error) {
	text := valueOf(environ, cacheLimitVariable)
	if text == "" {
		return defaultCacheLimit, nil
	}
	megabytes, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		const message = "%s cannot be %q; write a whole number of megabytes, or 0 for no caches"
		return defaultCacheLimit, fmt.Errorf(message, cacheLimitVariable, text)
	}
	return int64(megabytes) * megabyte, nil
}

func (f *Factory) cacheLimit() int64 {
	limit, _ := readCacheLimit(f.Environ) // CheckVariables reports a wrong one
	return limit
}

// keepCaches moves the caches out of the baseline's workspace, whose services have ended.
func (f *Factory) keepCaches(ctx context.Context, w *Workspace) error {
	if f.cacheLimit() == 0 {
		return nil
	}
	untracked, err := w.Tree.Untracked(ctx)
	if err != nil {
		return err
	}
	root := w.Sandbox.Root()
	folders := slices.Concat(cache.InHome(root), cache.InWork(root, untracked))
	if len(f.Loop.Services) > 0 {
		// A database with the base's tables in it would hide a change to them.
		folders = noWorseThan(cache.Install, folders)
	}
	kept, withSecret := f.slot.Take(root, folders, f.ownSecrets())
	for _, name := range withSecret {
		f.Notice(name + " holds one of the loop's secrets, so it is not kept as a cache.")
	}
	f.warm = kept
	if size := (cache.Record{Folders: kept}).Bytes(); size > f.cacheLimit() {
		const notice = "The caches take %d MB, so they are not kept after this beat; raise %s from %d to keep them."
		f.Notice(fmt.Sprintf(notice, (size+megabyte-1)/megabyte, cacheLimitVariable, f.cacheLimit()/megabyte))
	}
	return nil
}

// cacheChoices gives the sets of folders that a commit can start from: the fullest first, and an empty one last.
func (f *Factory) cacheChoices(ctx context.Context, commit string) ([][]cache.Folder, error) {
	all := f.warm
	downloads := noWorseThan(cache.Download, all)
	var choices [][]cache.Folder
	if len(all) > len(downloads) {
		changes, err := f.Repo.ChangedPaths(ctx, f.Base.Commit, commit)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(changes, f.decidesWhatIsInstalled) {
			choices = append(choices, all)
		}
	}
	if len(downloads) > 0 {
		choices = append(choices, downloads)
	}
	return append(choices, nil), nil
}

// decidesWhatIsInstalled is true of a deletion, since what was built or installed from the file would outlive it.
func (f *Factory) decidesWhatIsInstalled(change gitrepo.Change) bool {
	file := change.Path
	if file == "" {
		return true
	}
	isNamed := func(setup spine.Command) bool { return strings.Contains(setup.Run, file) }
	return cache.NamesPackages(file) || slices.ContainsFunc(f.Setup, isNamed)
}

func noWorseThan(kind cache.Kind, folders []cache.Folder) []cache.Folder {
	return slices.DeleteFunc(slices.Clone(folders), func(folder cache.Folder) bool { return folder.Kind > kind })
}

func (w *Workspace) copyCaches(ctx context.Context, folders []cache.Folder) error {
	if len(folders) == 0 {
		return nil
	}
	if err := w.factory.slot.CopyTo(ctx, w.Sandbox.Root(), folders); err != nil {
		return err
	}
	if slices.ContainsFunc(folders, cache.Folder.IsInWorktree) {
		if err := w.Sandbox.Give(w.Sandbox.Work()); err != nil {
			return err
		}
	}
	return w.Sandbox.Give(w.Sandbox.Home())
}

// dropCaches goes on without caches that are damaged, or that the disk has no room for.
func (f *Factory) dropCaches(why error) {
	f.Notice("The caches cannot be copied, so the beat goes on without them: " + why.Error())
	f.warm = nil
	_ = f.slot.Clear() // at worst the next beat comes here too
}
