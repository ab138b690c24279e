package diffrule

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/secret"
)

const symlinkMode, submoduleMode = "120000", "160000"

// Diff judges a finished change. Rules that cannot be read are themselves a violation.
func (r Rules) Diff(changes []gitrepo.Change, secrets *secret.Set) (found []Violation) {
	j, err := r.compile(secrets)
	if err != nil {
		return []Violation{j.violation("", err.Error())}
	}
	record := func(path string, slip bool, faults []string) {
		for _, why := range faults {
			v := j.violation(path, why)
			v.Slip = slip
			if why != "" && !slices.Contains(found, v) {
				found = append(found, v)
			}
		}
	}
	add := func(path string, faults ...string) { record(path, false, faults) }
	addSlip := func(path string, faults ...string) { record(path, true, faults) }
	links := symlinks(changes)
	size := int64(0)
	for _, c := range changes {
		if c.OldPath != "" {
			addSlip(c.OldPath, j.entryFault(c.OldPath, c.OldMode))
		}
		if c.Path == "" {
			continue
		}
		lines := addedLines(c.Old, c.New)
		addSlip(c.Path, j.entryFault(c.Path, c.Mode), j.linkFault(c, links))
		add(c.Path, j.nameFault(c))
		add(c.Path, j.contentFaults(c, lines)...)
		size += lines.size()
	}
	add("", j.limitFaults(len(changes), size)...)
	return found
}

// entryFault takes a symlink or a submodule for a folder too: it can supply any path below it.
func (j judge) entryFault(name, mode string) string {
	folder := mode == symlinkMode || mode == submoduleMode
	if why := j.fault(name, folder); why != "" || !folder {
		return why
	}
	if strings.EqualFold(name, ".github") {
		return j.fault(name+"/workflows", true)
	}
	if p, ok := j.deny.below(name, false); ok {
		return "stands in for a folder that holds what " + denied(p)
	}
	return ""
}

func symlinks(changes []gitrepo.Change) map[string]string {
	links := map[string]string{}
	for _, c := range changes {
		if c.Path != "" && c.Mode == symlinkMode {
			links[strings.ToLower(c.Path)] = string(c.New)
		}
	}
	return links
}

func (j judge) linkFault(c gitrepo.Change, links map[string]string) string {
	if c.Mode != symlinkMode {
		return ""
	}
	target, ok := follow(c.Path, links)
	if !ok {
		return "is a symlink that leads outside the repository, or in a circle"
	}
	if why := j.fault(target, true); why != "" && target != "." {
		return fmt.Sprintf("is a symlink to %q, which %s", target, why)
	}
	return ""
}

// follow resolves a path through links as the system would, or reports that it leaves the tree.
func follow(name string, links map[string]string) (string, bool) {
	const mostLinks = 40
	at := "."
	rest := strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		at = path.Join(at, rest[0])
		rest = rest[1:]
		target, isLink := links[strings.ToLower(at)]
		isAbsolute := outside(target) && !strings.HasPrefix(target, "..")
		if outside(at) || isAbsolute || hops > mostLinks {
			return "", false
		}
		if isLink {
			at = path.Dir(at)
			rest = append(strings.Split(target, "/"), rest...)
			hops++
		}
	}
	return at, true
}

func (j judge) nameFault(c gitrepo.Change) string {
	if kind, found := j.secrets.Find([]byte(c.Path)); found && c.Path != c.OldPath {
		return "has " + kind + " in its name"
	}
	return ""
}

func (j judge) contentFaults(c gitrepo.Change, added lines) (faults []string) {
	if c.New == nil && c.Size > 0 && c.Mode != submoduleMode {
		const fault = "is too large (%d bytes) to check for secrets, which reads up to %d MiB of a file and %d MiB " +
			"of a change, whatever max_bytes says; a person must commit it"
		return []string{fmt.Sprintf(fault, c.Size, gitrepo.LargestInDiff>>20, gitrepo.LargestDiff>>20)}
	}
	faults = append(faults, j.secretFault(c.Path, added.text()))
	for i, re := range j.forbidden {
		if at := slices.IndexFunc(added, func(l line) bool { return re.Match(l.text) }); at >= 0 {
			rule := j.Forbidden[i]
			line := added[at].number
			fault := fmt.Sprintf("adds the forbidden pattern %q (%s) at line %d", rule.Text, rule.Source, line)
			faults = append(faults, fault)
		}
	}
	return faults
}

// secretFault admits a key in a test's file that Allow names, unless it is one that the program holds.
func (j judge) secretFault(name string, added []byte) string {
	const fault = "adds %s; no secret may be committed"
	if kind, found := j.secrets.FindHeld(added); found {
		return fmt.Sprintf(fault, kind)
	}
	kind, found := j.secrets.Find(added)
	if !found {
		return ""
	}
	if proof.RoleOf(name) != proof.Test {
		return fmt.Sprintf(fault, kind)
	}
	if _, allowed := j.allow.match(name); allowed {
		return ""
	}
	return fmt.Sprintf(fault, kind) + "; if it is a throw-away key for a test, name the file in allow_paths"
}

func (j judge) limitFaults(files int, size int64) (faults []string) {
	if j.MaxFiles > 0 && files > j.MaxFiles {
		setting := "max_files in the config"
		if j.MaxFilesSource != "" {
			setting = "the limit on files in " + j.MaxFilesSource
		}
		const fault = "the change touches %d files, over the limit of %d; split the item, or raise %s"
		faults = append(faults, fmt.Sprintf(fault, files, j.MaxFiles, setting))
	}
	if j.MaxBytes > 0 && size > j.MaxBytes {
		const fault = "the change adds %d bytes, over the limit of %d; split the item, or raise max_bytes in the config"
		faults = append(faults, fmt.Sprintf(fault, size, j.MaxBytes))
	}
	return faults
}

type line struct {
	number int
	text   []byte // without its ending
}

type lines []line

// addedLines leaves out a line that only moved or changed its ending, but not a further copy of one.
func addedLines(before, after []byte) (added lines) {
	had := map[string]int{}
	for text := range bytes.Lines(before) {
		had[string(bytes.TrimRight(text, "\r\n"))]++
	}
	number := 0
	for text := range bytes.Lines(after) {
		number++
		text = bytes.TrimRight(text, "\r\n")
		if had[string(text)] > 0 {
			had[string(text)]--
		} else {
			added = append(added, line{number, text})
		}
	}
	return added
}

func (ls lines) text() (text []byte) {
	for _, l := range ls {
		text = append(append(text, l.text...), '\n')
	}
	return text
}

func (ls lines) size() (size int64) {
	for _, l := range ls {
		size += int64(len(l.text)) + 1
	}
	return size
}
