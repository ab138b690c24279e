package audit

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	archiveDir  = evidence.ArchiveDir + "/"
	receiptsDir = evidence.ReceiptsDir + "/"
	ledgerParts = evidence.LoopDir + "/ledger-parts/"
	keepHistory = "history only grows, so restore it, or move it whole to a file under " + archiveDir
)

// archive is the files under archiveDir that the change adds or alters.
type archive struct {
	texts map[string]string
	lines tally // those that are new there
}

func (c *check) guardHistory() {
	archived := c.readArchive()
	c.guardLog(archived)
	c.guardLedger(archived)
	for _, change := range c.Changes {
		switch name := change.OldPath; {
		case strings.HasPrefix(name, ledgerParts): // guardLedger has compared the records that they hold
		case change.Path == "" && exists(c.After, name): // it has moved to the state branch
		case strings.HasPrefix(name, receiptsDir):
			c.guardLines("receipt", name, c.text(c.Before, name), name, archived)
		case evidence.InArchive(name):
			c.guardLines("archived line", name, c.text(c.Before, name), name, archived)
		case spine.IsEvidence(name):
			c.guardEvidence(change, archived)
		}
	}
}

func exists(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && !info.IsDir()
}

func (c *check) readArchive() archive {
	archived := archive{map[string]string{}, tally{}}
	for _, change := range c.Changes {
		if !evidence.InArchive(change.Path) {
			continue
		}
		archived.texts[change.Path] = c.text(c.After, change.Path)
		old := tallyLines(c.text(c.Before, change.Path))
		for _, line := range linesOf(archived.texts[change.Path]) {
			if !old.take(line) {
				archived.lines[line]++
			}
		}
	}
	c.addRecordedArchives(archived)
	return archived
}

// addRecordedArchives lets the log on the base lose what the state branch has archived.
func (c *check) addRecordedArchives(archived archive) {
	log := c.before.Spine.Paths.Log
	if c.recorded.Archived.Entries == 0 || strings.HasPrefix(c.text(c.After, log), c.text(c.Before, log)) {
		return
	}
	names, _ := fs.Glob(c.After, archiveDir+"run-log-*.md")
	for _, name := range names {
		if _, read := archived.texts[name]; read {
			continue
		}
		archived.texts[name] = c.text(c.After, name)
		for _, line := range linesOf(archived.texts[name]) {
			archived.lines[line]++
		}
	}
}

// linesOf leaves out blank lines and the space at the end of a line, which editors change unasked.
func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func tallyLines(text string) tally {
	lines := tally{}
	for _, line := range linesOf(text) {
		lines[line]++
	}
	return lines
}

// guardLines wants each line of old, which was in the file from, to be in the file to or in the archive.
// The markers of a merge conflict may go.
func (c *check) guardLines(what, from, old, to string, archived archive) {
	text := c.text(c.After, to)
	kept := tallyLines(text)
	lost := 0
	for _, line := range linesOf(old) {
		survives := kept.take(line) || archived.lines.take(line)
		mayGo := conflictMarker().MatchString(line) || isBroken(from, line)
		if !survives && !mayGo {
			lost++
		}
	}
	if lost > 0 {
		line := firstDifference(c.text(c.Before, from), text)
		c.fault(from, line, "history_edited", count(lost, what)+" edited or deleted; "+keepHistory)
	}
}

var conflictMarker = lazy.Regexp(`^(<{7} |={7}$|>{7} )`)

// isBroken tells a line among the receipts that is none. It stops every beat, so a change must be able to mend it.
func isBroken(file, line string) bool {
	return strings.HasPrefix(file, receiptsDir) && !json.Valid([]byte(line))
}

func firstDifference(old, text string) int {
	same := 0
	text = strings.TrimSuffix(text, "\n")
	for same < min(len(old), len(text)) && old[same] == text[same] {
		same++
	}
	return 1 + strings.Count(text[:same], "\n")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, strings.Replace(noun, "entry", "entrie", 1))
}

// guardLog compares the entries as they are read, so that none can be hidden or take
// another's figures, and then their text, much of which is not read. The preamble is free.
func (c *check) guardLog(archived archive) {
	from := c.before.Spine.Paths.Log
	to := c.after.Spine.Paths.Log
	entries := c.before.Spine.Log()
	if !c.before.canRead(from) {
		// Some entry has to change before any beat can run; those that loopbeat wrote do not.
		entries = slices.DeleteFunc(entries, func(e spine.Entry) bool { return e.Beat == "" })
	}
	kept := tally{}
	for _, entry := range slices.Concat(c.after.Spine.Log(), c.archivedEntries(archived)) {
		kept[fmt.Sprint(entry)]++
	}
	lost := slices.DeleteFunc(slices.Clone(entries), func(e spine.Entry) bool { return kept.take(fmt.Sprint(e)) })
	old := c.text(c.Before, from)
	if len(lost) > 0 {
		first := strings.TrimSpace(lost[0].At.UTC().Format(time.RFC3339) + " " + lost[0].Item)
		howMany := count(len(lost), "run-log entry")
		c.fault(from, firstDifference(old, c.text(c.After, to)), "history_edited",
			fmt.Sprintf("%s edited or deleted, from that of %s; %s", howMany, first, keepHistory))
	} else if c.before.canRead(from) {
		c.guardLines("run-log line", from, fromFirstEntry(old, entries), to, archived)
	}
}

func (c *check) archivedEntries(archived archive) (entries []spine.Entry) {
	for _, name := range keysOf(archived.texts) {
		if !evidence.IsYAML(name) {
			paths := spine.Paths{Log: name, Encoding: c.after.Config.Spine.Encoding}
			entries = append(entries, spine.Read(c.After, c.After, paths, c.Now).Log()...)
		}
	}
	return entries
}

var isoDate = lazy.Regexp(`\d{4}-\d\d-\d\d`)

// fromFirstEntry gives a log from the first line that holds the day of one of its entries.
func fromFirstEntry(log string, entries []spine.Entry) string {
	days := map[string]bool{}
	for _, entry := range entries {
		days[entry.At.Format(time.DateOnly)] = true
	}
	for _, at := range isoDate().FindAllStringIndex(log, -1) {
		if days[log[at[0]:at[1]]] {
			return log[strings.LastIndexByte(log[:at[0]], '\n')+1:]
		}
	}
	return ""
}

// guardEvidence is for traces, plans, verify bundles and repair records, which are written once.
func (c *check) guardEvidence(change gitrepo.Change, archived archive) {
	name := change.OldPath
	if strings.HasPrefix(path.Base(name), ".") || change.Path == "" && c.expired(name) {
		return
	}
	old := c.text(c.Before, name)
	if change.Path != "" {
		if text := c.text(c.After, name); text != old {
			c.fault(name, firstDifference(old, text), "history_edited",
				"this evidence was edited; it is written once, so restore it")
		}
		return
	}
	holdsIt := func(file string) bool { return strings.Contains(archived.texts[file], old) }
	if !slices.ContainsFunc(keysOf(archived.texts), holdsIt) {
		c.fault(name, 1, "history_edited", fmt.Sprintf(
			"this evidence was deleted, and is not known to be over %d days old; %s", c.base.retention, keepHistory))
	}
}

var dayInName = lazy.Regexp(`^(\d{4})-?(\d\d)-?(\d\d)`)

func dayOf(name string) (time.Time, bool) {
	day, err := time.Parse("20060102", strings.ReplaceAll(dayInName().FindString(path.Base(name)), "-", ""))
	return day, err == nil
}

// expired dates a file by its name. Bundles and repair records have only the number of
// an iteration, so they are as old as the receipts say that iteration is.
func (c *check) expired(name string) bool {
	limit := c.Now.AddDate(0, 0, -c.base.retention)
	if day, dated := dayOf(name); dated {
		return day.Before(limit)
	}
	iteration := iterationIn(c.text(c.Before, name))
	files, _ := fs.ReadDir(c.Before, path.Clean(receiptsDir))
	for _, file := range files {
		if day, _ := dayOf(file.Name()); !day.Before(limit) {
			return iteration > 0 && iteration < iterationIn(c.text(c.Before, receiptsDir+file.Name()))
		}
	}
	return iteration > 0
}

// iterationIn gives the iteration of the first record in a file, or 0.
func iterationIn(text string) int {
	var record struct {
		Iteration int `json:"iteration_id"`
	}
	if json.NewDecoder(strings.NewReader(text)).Decode(&record) != nil {
		return 0
	}
	return record.Iteration
}
