package decide

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// keptRef is where an item's work is kept when its branch is refused. Branch rules do not reach it.
func keptRef(key spine.Key) string {
	return config.KeptWorkPrefix + spine.Slug(key.Loop) + "/" + spine.Slug(key.ID)
}

// KeptAside gives the result of work whose branch was refused, and that is kept under another ref instead.
func KeptAside(a handoff.Assignment, result handoff.Result, why string) handoff.Result {
	earlier := a.Record.Checkpoint
	wasKeptAside := earlier != nil && earlier.Branch == keptRef(a.Record.Key)
	where := "the work is kept as " + keptRef(a.Record.Key) + ", since " + why
	if result.Trace.Outcome != spine.Proposed {
		result.Trace.Reason += "; " + where
		return result
	}
	result.Checkpoint = verifiedCheckpoint(a, result.Trace)
	result = withEnding(result, spine.Failed, handoff.PushRefused, where)
	// A second refusal is of this work and not of every branch, or the beat would not have started.
	if wasKeptAside {
		result.Next = handoff.TryAgain
	}
	return result
}

// verifiedCheckpoint keeps verified work that cannot be proposed now. The next beat proposes it with no model call.
func verifiedCheckpoint(a handoff.Assignment, trace spine.Trace) *spine.Checkpoint {
	kept := &spine.Checkpoint{
		Phase:   spine.Reviewing,
		Start:   trace.Start,
		Commit:  trace.Commit,
		Title:   trace.Title,
		Summary: trace.Summary,
		Review:  trace.Review,
	}
	if earlier := a.Record.Checkpoint; earlier != nil && earlier.Commit == trace.Commit {
		kept.Granted = earlier.Granted
	}
	return kept
}

// OutOfLFS gives the result of work whose LFS files were refused, and that is kept as a commit with plain files.
// No check has seen that commit, so the next beat verifies it.
func OutOfLFS(result handoff.Result, commit, files, why string) handoff.Result {
	start, _ := result.Work()
	ending := result.Trace.Reason
	result = MovedTo(result, start, commit, handoff.Reason{Code: handoff.PushRefused})
	if result.Reason().Code == handoff.PushRefused {
		ending = "the next beat verifies the work again"
	}
	result.Trace.Reason = ending + "; its LFS files are kept as plain files, since " + why
	warning := "These belong in Git LFS, but are committed as they are, since the upload was refused: " + files + "."
	result.Checkpoint.Warnings = append(slices.Clone(result.Checkpoint.Warnings), warning)
	return result
}

// Dropped gives the result of work that the remote takes under no ref at all. Only its spend is recorded.
func Dropped(result handoff.Result, why string) handoff.Result {
	result = withEnding(result, spine.Failed, handoff.PushRefused, "the work could not be kept, since "+why)
	result.Next = handoff.Block
	result.NextInput = "The last attempt ended: " + result.Trace.Reason
	result.Checkpoint = nil
	return result
}

// A branch's name cannot also be the folder of other branches. The next two find such clashes before any spend.

// branchAbove names a branch whose name is a folder of the wanted one, or gives "".
func branchAbove(t turn.Turn, wanted string) string {
	for folder := path.Dir(wanted); folder != "."; folder = path.Dir(folder) {
		if t.Facts.Branches[folder] != "" {
			return folder
		}
	}
	return ""
}

// branchFolders gives, for each folder of branches, the first branch in it.
func branchFolders(t turn.Turn) map[string]string {
	folders := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(t.Facts.Branches)) {
		for folder := path.Dir(name); folder != "." && folders[folder] == ""; folder = path.Dir(folder) {
			folders[folder] = name
		}
	}
	return folders
}

func clashText(branch, wanted string) string {
	return fmt.Sprintf("the branch %s keeps git from creating %s; rename or delete it", branch, wanted)
}
