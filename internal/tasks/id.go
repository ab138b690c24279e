package tasks

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

const (
	keyLength    = 12
	madeIDLength = 6
	longestID    = 64
)

// identify gives each task its key, and an id if it has none.
//
// The ledger knows a task by its key. An id is not enough, since the next plan starts again at T001 or US-001. So the
// key is made of the list's path, the id and the title's words, none of which change when a line moves or is ticked.
func (l *List) identify() {
	names := make([]string, len(l.Tasks))
	count := map[string]int{}
	for i, task := range l.Tasks {
		names[i] = task.ID
		if !l.idsLast || task.ID == "" {
			title := norm.NFC.String(task.Title) // An editor may save an accent either way.
			names[i] += "\n" + cmp.Or(markdown.Words(title), title)
		}
		count[names[i]]++
	}
	seen := map[string]int{}
	for i := range l.Tasks {
		task := &l.Tasks[i]
		name := names[i]
		if count[name] > 1 {
			name += "\n" + task.place
			seen[name]++
			name += "\n" + strconv.Itoa(seen[name])
		}
		task.key = digest(l.Path + "\n" + l.scope + "\n" + name)
		task.ID = cmp.Or(safeID(task.ID), task.key[:madeIDLength])
		for n, need := range task.Needs {
			task.Needs[n] = safeID(need)
		}
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	sum[0] &= 0x7f // it starts with a letter, so that it is never taken for a number
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))[:keyLength]
}

var (
	plainID   = lazy.Regexp(`^[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*$`)
	notInID   = lazy.Regexp(`[^A-Za-z0-9]+`)
	ambiguous = lazy.Regexp(`^(?:[\d.]+$|issue-)`)
)

// safeID gives an id that can be part of a branch's name, and is not taken for a figure or for an issue's.
func safeID(id string) string {
	if id == "" {
		return ""
	}
	if !plainID().MatchString(id) || len(id) > longestID || strings.HasSuffix(id, ".lock") {
		words := notInID().ReplaceAllString(id, "-")
		id = strings.Trim(words[:min(len(words), longestID/2)], "-") + "-" + digest(id)[:madeIDLength]
		id = strings.TrimPrefix(id, "-")
	}
	if ambiguous().MatchString(id) {
		return "task-" + id
	}
	return id
}
