package contract

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Claims are what a loop says of itself. Iterations are named as its bundles' iteration_id names them.
type Claims struct {
	Source    string   // the file that they were read from
	Order     []string // the iterations, earliest first; of a repeated one the last place counts
	Completed []string // those that claim a finished task
	Advanced  []string // those that claim only progress

	blocks       []block
	unrecognized []string
	ending       string          // the iteration of a Succeeded ending
	cited        map[string]bool // the file names in that ending's evidence
}

// block is one iteration's entry in the run log.
type block struct{ id, text string }

var (
	blockStart   = lazy.Regexp(`^##[^\S\n]+Iteration[^\S\n]+(\S+)`)
	outcomeToken = lazy.Regexp(`outcome[^a-z0-9]{0,40}([a-z][a-z_]+)`)
	failedEnding = lazy.Regexp(`^[^a-z0-9\n]{1,10}(failed(unverifiable|blocked|budget|safety|specgap)|abortedbyhuman)`)
)

func blocksOf(log string) (blocks []block) {
	start := 0
	at := 0
	for line := range strings.Lines(log) {
		if found := blockStart().FindStringSubmatch(line); found != nil {
			blocks = append(blocks, block{id: strings.TrimSuffix(found[1], ":")})
			start = at
		}
		at += len(line)
		if len(blocks) > 0 {
			blocks[len(blocks)-1].text = log[start:at]
		}
	}
	return blocks
}

// ReadClaims gives what the contract in files says of itself.
func ReadClaims(files fs.FS) Claims { return newReader(files).claims() }

// claims reads the run log and the terminal record.
func (r *reader) claims() Claims {
	c := Claims{Source: r.runlogPath()}
	log, _ := r.readFile(c.Source, evidence.LargestFile)
	c.blocks = blocksOf(strings.ReplaceAll(strings.TrimPrefix(string(log), "\ufeff"), "\r\n", "\n"))
	for _, b := range c.blocks {
		c.Order = append(c.Order, b.id)
		text := strings.ToLower(b.text)
		for _, at := range outcomeToken().FindAllStringSubmatchIndex(text, -1) {
			c.take(b.id, text[at[2]:at[3]], text[at[3]:])
		}
	}
	if terminal := r.record(r.terminalPath()).fields; terminal["state"] == succeeded {
		c.end(terminal)
	}
	return c
}

func (c *Claims) take(id, token, rest string) {
	switch token {
	case "task_passed", "succeeded":
		c.Completed = append(c.Completed, id)
	case "terminal":
		if !failedEnding().MatchString(rest[:min(len(rest), 40)]) {
			c.Completed = append(c.Completed, id)
		}
	case "advanced":
		c.Advanced = append(c.Advanced, id)
	case "repair_triggered", "task_failed", "replan", "replanned", "reverted", "revert",
		"blocked", "terminated", "aborted", "failed", "approval_requested": // known, and no claim
	default:
		c.unrecognized = append(c.unrecognized, token)
	}
}

// end takes in a Succeeded ending. One that names no iteration repeats the last completion, if there is one.
func (c *Claims) end(terminal object) {
	c.ending = label(terminal["iteration_id"])
	c.cited = map[string]bool{}
	if c.ending == "" && len(c.Completed) > 0 {
		c.ending = c.Completed[len(c.Completed)-1]
	} else if c.ending == "" {
		c.ending = "the ending" // no block's id has a space
	}
	c.Completed = append(c.Completed, c.ending)
	for _, entry := range as[[]any](terminal["evidence"]) {
		c.cited[path.Base(as[string](entry))] = true
	}
}

// firstMentions gives, for each of the bundles' names, the first iteration whose entry holds it. It reads the log once.
func (c *Claims) firstMentions(names map[string]bool) map[string]string {
	first := map[string]string{}
	lengths := map[int]bool{}
	for name := range names {
		lengths[len(name)] = true
	}
	sizes := slices.Collect(maps.Keys(lengths))
	for _, b := range c.blocks {
		rest := b.text
		for at := strings.Index(rest, evidence.BundlePrefix); at >= 0; at = strings.Index(rest, evidence.BundlePrefix) {
			rest = rest[at:]
			for _, size := range sizes {
				if name := rest[:min(size, len(rest))]; names[name] && first[name] == "" {
					first[name] = b.id
				}
			}
			rest = rest[len(evidence.BundlePrefix):]
		}
	}
	return first
}
