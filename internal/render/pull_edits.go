package render

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/safetext"
)

// PullText is a pull request's title and body.
type PullText struct{ Title, Body string }

// A body ends with a hidden note of what the loop last had to say: a digest of the title, and one of each block.
// Whatever differs from that, a person has edited. An agent cannot forge the note, since it cannot write HTML.
const (
	noteStart   = "<!-- loopbeat-wrote "
	noteEnd     = " -->"
	digestBytes = 4

	longestBody = 64_000 // bytes; the rest of GitHub's limit is for the marker and for tooLong
	tooLong     = "There is more than fits here. The commits and their traces have the rest."

	// releasedFooter is in each body from before there were notes.
	releasedFooter = "loopbeat never merges. Merge this and the work is ticked off"
)

var markerBlock = lazy.Regexp(`^<!-- loopbeat:\S* -->$`)

// KeepEdits gives the fresh text of a pull request, with the edits that people have made to the present one.
// Their title stays, and so does each block that they added or changed. One that they removed does not come back.
func KeepEdits(present, fresh PullText) PullText {
	blocks, wroteTitle, wrote := readBody(present.Body)
	title := fresh.Title
	if present.Title != "" && digest(present.Title, 0) != wroteTitle {
		title = present.Title
	}
	var last []safetext.Block // comes after the note, and may be left open
	if wroteTitle == "" && strings.Contains(present.Body, releasedFooter) {
		// Edits cannot be told from the rest, so all of it is kept, out of the way.
		folded := "<details><summary>Earlier description</summary>\n\n" + safetext.Join(blocks) + "\n\n</details>"
		last = []safetext.Block{{Text: folded}}
		blocks = nil
	} else if end := len(blocks) - 1; end >= 0 && !blocks[end].IsClosed() {
		last = blocks[end:]
		blocks = blocks[:end]
	}

	have := withDigests(blocks)
	room := longestBody - len(safetext.Join(last))
	for _, block := range have {
		if !slices.Contains(wrote, block.digest) {
			room -= block.size()
		}
	}
	want := fitting(withDigests(safetext.Blocks(fresh.Body)), room)
	note := noteStart + strings.Join(append([]string{digest(fresh.Title, 0)}, digestsOf(want)...), " ") + noteEnd
	merged := append(mergeBlocks(wrote, have, want), safetext.Block{Text: note})
	return PullText{Title: title, Body: safetext.Join(append(merged, last...)) + "\n"}
}

// readBody parts a body's blocks from its note. A marker that a person has pushed down is left out.
func readBody(body string) (blocks []safetext.Block, wroteTitle string, wrote []string) {
	for _, block := range safetext.Blocks(body) {
		note, isNote := strings.CutPrefix(block.Text, noteStart)
		digests, after, isWhole := strings.Cut(note, noteEnd)
		switch {
		case isNote && isWhole:
			wroteTitle, digests, _ = strings.Cut(digests, " ")
			wrote = strings.Fields(digests)
			blocks = append(blocks, safetext.Blocks(strings.TrimSpace(after))...) // typed on the note's line
		case !markerBlock().MatchString(block.Text):
			blocks = append(blocks, block)
		}
	}
	return blocks, wroteTitle, wrote
}

// mergeBlocks gives the wanted blocks, less those that people removed, and with theirs where they put them.
func mergeBlocks(wrote []string, have, want []digested) (merged []safetext.Block) {
	present := digestsOf(have)
	wanted := digestsOf(want)
	theirs := map[string][]safetext.Block{} // by the wanted block that they follow; "" is the top
	anchor := ""
	for _, block := range have {
		if slices.Contains(wanted, block.digest) {
			anchor = block.digest
		} else if !slices.Contains(wrote, block.digest) {
			theirs[anchor] = append(theirs[anchor], block.Block)
		}
	}
	merged = theirs[""]
	for _, block := range want {
		wasRemoved := slices.Contains(wrote, block.digest) && !slices.Contains(present, block.digest)
		if !wasRemoved {
			merged = append(merged, block.Block)
		}
		merged = append(merged, theirs[block.digest]...)
	}
	return merged
}

type digested struct {
	safetext.Block
	digest string
}

// size is what a block takes of a body, with its place in the note.
func (d digested) size() int { return len(d.Text) + len("\n\n") + len(d.digest) + len(" ") }

func withDigests(blocks []safetext.Block) (all []digested) {
	seen := map[string]int{}
	for _, block := range blocks {
		all = append(all, digested{block, digest(block.Text, seen[block.Text])})
		seen[block.Text]++
	}
	return all
}

// digest tells equal texts apart by how many came before.
func digest(text string, earlier int) string {
	sum := sha256.Sum256(fmt.Append(nil, earlier, " ", text))
	return fmt.Sprintf("%x", sum[:digestBytes])
}

func digestsOf(blocks []digested) (digests []string) {
	for _, block := range blocks {
		digests = append(digests, block.digest)
	}
	return digests
}

// fitting gives as many of the first blocks as there is room for.
func fitting(blocks []digested, room int) []digested {
	for i, block := range blocks {
		room -= block.size()
		if room < 0 {
			return append(blocks[:i], withDigests(safetext.Blocks(tooLong))...)
		}
	}
	return blocks
}
