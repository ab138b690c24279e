package spine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// LedgerPath is where the ledger is, in every layout.
const LedgerPath = ".loop/ledger.yaml"

const (
	formatVersion = 2
	rolloutPath   = ".loop/rollout.jsonl"
	tracesDir     = ".loop/traces"
	plansDir      = ".loop/plans"
	repairsDir    = ".loop/repair"
	bundlesDir    = ".loop/artifacts"
	ledgerHeader  = "# Written by loopbeat. Steer the loop with its commands, not by editing this file.\n"
)

// Files maps paths to their new contents. Nil deletes the file.
type Files map[string][]byte

// Records are the files that only the program writes. They are in .loop/ in every layout.
type Records struct {
	Ledger   Ledger
	Receipts []Receipt // of this week

	state    fs.FS
	asRead   func() []byte // the ledger as it would be written had nothing changed
	stored   []byte        // and as it is stored, which is nearly always the same
	written  Files
	finished *finishedList
}

// ledgerFile is where a ledger came from.
type ledgerFile struct {
	state    fs.FS
	stored   []byte
	err      error // of reading it
	problems Problems
}

func readLedger(state fs.FS) (Ledger, ledgerFile) {
	stored, err := readStoredLedger(state)
	ledger, problems := parseLedger(stored, err)
	return ledger, ledgerFile{state: state, stored: stored, err: err, problems: problems}
}

func readRecords(file ledgerFile, ledger Ledger, now time.Time) (Records, Problems) {
	state := file.state
	asRead := sync.OnceValue(func() []byte {
		again, _ := parseLedger(file.stored, file.err)
		return toYAML(again)
	})
	receipts, more := readReceipts(state, budget.WeekStart(now))
	finished, lost := readFinished(state, ledger)
	records := Records{
		Ledger:   ledger,
		Receipts: receipts,
		state:    state,
		asRead:   asRead,
		stored:   file.stored,
		written:  Files{},
		finished: finished,
	}
	return records, slices.Concat(file.problems, more, lost)
}

func parseLedger(raw []byte, err error) (Ledger, Problems) {
	if errors.Is(err, fs.ErrNotExist) {
		return Ledger{Version: formatVersion}, nil
	} else if problems, located := errors.AsType[Problems](err); located {
		return Ledger{}, problems
	} else if err != nil {
		return Ledger{}, Problems{unreadableRecord(LedgerPath, err)}
	}
	text := textfile.Decode(raw)
	var ledger Ledger
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err = decoder.Decode(&ledger)
	switch {
	case ledger.Version > formatVersion:
		message := fmt.Sprintf("the spine has format %d and this loopbeat knows only %d; upgrade loopbeat",
			ledger.Version, formatVersion)
		return Ledger{}, Problems{errorAt(LedgerPath, lineOf(text, "version:"), "newer_format", message)}
	case err != nil:
		return Ledger{}, Problems{brokenLedger(YAMLProblem(LedgerPath, err).Line, ledgerFault(text, err))}
	}
	return ledger, ledger.problems(text)
}

var goTypeName = lazy.Regexp(` (?:in type|into) \S+`)

func ledgerFault(text string, err error) string {
	if strings.Contains(text, "\n=======") {
		return "it has merge-conflict markers"
	}
	if found := yamlPosition().FindStringSubmatch(err.Error()); found != nil {
		return goTypeName().ReplaceAllString(found[2], "")
	}
	if errors.Is(err, io.EOF) {
		return "it is empty"
	}
	return err.Error()
}

// problems finds what YAML allows but no beat wrote. Acting on it could lift a cap or repeat work.
func (l *Ledger) problems(text string) (problems Problems) {
	if l.Version < 1 {
		problems = append(problems, brokenLedger(1, "it names no format version"))
	}
	for _, claim := range l.Claims {
		if claim.ID == "" || claim.Deadline.IsZero() || claim.Reserved.Tokens < 0 {
			line := lineOf(text, "id: "+claim.ID)
			problems = append(problems, brokenLedger(line, "a claim lacks its id, deadline or reservation"))
		}
	}
	for _, record := range l.Items {
		if !slices.Contains([]Status{Open, Covered, Done, Skipped, Paused, Blocked}, record.Status) {
			what := fmt.Sprintf("item %q has the unknown status %q", record.ID, record.Status)
			problems = append(problems, brokenLedger(lineOf(text, "status: "+string(record.Status)), what))
		}
	}
	return problems
}

func lineOf(text, part string) int {
	return 1 + strings.Count(text[:max(0, strings.Index(text, part))], "\n")
}

func brokenLedger(line int, what string) Problem {
	return Problem{
		File: LedgerPath, Line: line, Severity: Error, Code: "invalid_ledger",
		Message: "the ledger cannot be read: " + what + "; " + restore(LedgerPath),
	}
}

func unreadableRecord(name string, err error) Problem {
	return errorAt(name, 1, "unreadable", err.Error()+"; "+restore(name))
}

func restore(name string) string {
	return "restore it from the last good commit (git log -- " + name + ")"
}

// toYAML is for the package's own record types, which always encode.
func toYAML[T Ledger | Plan](record T) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(record), encoder.Close()); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func (r *Records) changes(files Files) {
	maps.Copy(files, r.written)
	ledger := toYAML(r.Ledger)
	file := append([]byte(ledgerHeader), ledger...)
	if !bytes.Equal(file, r.stored) && !bytes.Equal(ledger, r.asRead()) {
		current := r.Ledger
		if current.Version != formatVersion { // It may now have fields that an older version does not know.
			current.Version = formatVersion
			file = append([]byte(ledgerHeader), toYAML(current)...)
		}
		files[LedgerPath] = file
		splitLedger(files, r.state)
	}
}

func (r *Records) switches() []budget.Switch {
	pause := r.Ledger.Pause
	if pause == nil {
		return nil
	}
	return []budget.Switch{{On: pause.Until.IsZero(), Until: pause.Until, Reason: pause.Reason, Source: LedgerPath}}
}

func (r *Records) file(name string) ([]byte, error) {
	if content, isNew := r.written[name]; isNew {
		return content, nil
	}
	return fs.ReadFile(r.state, name)
}

// add stores a new file, under a numbered name if the plain one is taken: evidence is never overwritten.
func (r *Records) add(dir, stem, extension string, content []byte) string {
	name := path.Join(dir, stem+extension)
	for n := 2; r.exists(name); n++ {
		name = path.Join(dir, fmt.Sprintf("%s-%d%s", stem, n, extension))
	}
	r.written[name] = content
	return name
}

func (r *Records) exists(name string) bool {
	_, err := fs.Stat(r.state, name)
	return err == nil || r.written[name] != nil
}

func (r *Records) appendLine(name string, record any) error {
	before, err := r.file(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	line, unfit := json.Marshal(record)
	err = errors.Join(err, unfit)
	if err != nil {
		return fmt.Errorf("add to %s: %w", name, err)
	}
	text := textfile.Decode(before)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	r.written[name] = []byte(text + string(line) + "\n")
	return nil
}

func (r *Records) addJSON(dir, stem string, record any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record); err != nil {
		return "", fmt.Errorf("write to %s: %w", dir, err)
	}
	return r.add(dir, stem, ".json", out.Bytes()), nil
}

// EvidencePaths lists the files and folders that hold evidence.
func EvidencePaths() []string {
	return []string{receiptsDir, tracesDir, plansDir, repairsDir, bundlesDir, rolloutPath, archiveDir, ledgerPartsDir}
}

// IsEvidence reports whether a path is history that no agent needs, so that worktrees can leave it out.
func IsEvidence(name string) bool {
	return slices.ContainsFunc(EvidencePaths(), func(dir string) bool {
		return strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
	})
}

// IsRecord reports whether a path is the ledger, evidence or an approval, of which the base has no current copy
// while state is on a branch of its own.
func IsRecord(name string) bool {
	return name == LedgerPath || IsEvidence(name) || name == approvalsDir || path.Dir(name) == approvalsDir
}

func wantedRecord(name string, now time.Time) bool {
	if path.Dir(name) == receiptsDir {
		return mayCount(path.Base(name), budget.WeekStart(now))
	}
	return name == LedgerPath || name == finishedPath
}
