package merge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
)

// version is a state file cut into blocks.
type version struct {
	file   *textfile.File
	top    *block // stands as the heading of what has none
	blocks []*block
	end    []string // blank lines
}

// block is what is merged as one: an item with all its lines, or any other line that is not blank.
type block struct {
	Item // empty unless it is one

	gap, lines []string // the blank lines above it, and its own
	words      string   // its lines without bullet, tick and id
	kind       markdown.Kind
	field      string          // if it is a header field
	level      int             // if it is a heading
	names      outline.Section // the same
	below      []string        // the blank lines under it
	afterItem  bool

	heading *block
	match   *match
}

func (b *block) text() string {
	if b == nil {
		return ""
	}
	return strings.Join(b.lines, "\n")
}

func (b *block) lead() string {
	lead, _, _ := strings.Cut(b.words, "\n")
	return lead
}

func (b *block) details() string { return b.words[len(b.lead()):] }

func splitVersion(source Source) *version {
	v := &version{file: source.File, top: &block{}}
	places := source.File.Lines()
	heading := v.top
	previous := v.top
	var headings outline.Outline
	for i := 0; i < len(places); {
		line := source.Lines[i]
		if strings.TrimSpace(places[i].Text()) == "" {
			v.end = append(v.end, places[i].Text())
			i++
			continue
		}
		b := readBlock(source, line, places[i:])
		b.gap = v.end
		previous.below = v.end
		b.heading = heading
		b.afterItem = previous.Section != ""
		if names, isHeading := headings.Enter(line); isHeading {
			b.level = cmp.Or(line.Level, outline.BoldLevel)
			b.names = names
			b.heading = v.top
			heading = b
		}
		v.blocks = append(v.blocks, b)
		v.end = nil
		previous = b
		i += len(b.lines)
	}
	return v
}

var (
	itemMark = lazy.Regexp(`\s*<!--\s*(?:id: ?\S+?)?\s*(?:by: ?loop)?\s*-->`)
	tickMark = lazy.Regexp(`\[[ xX]\]|[☐☑✅]|~~`)
)

func readBlock(source Source, line markdown.Line, places []*textfile.Line) *block {
	b := &block{kind: line.Kind, lines: []string{places[0].Text()}}
	item, isItem := source.Item(line)
	if !isItem {
		b.words = strings.TrimSpace(b.lines[0])
		b.field = source.Header(line)
		return b
	}
	for _, place := range places[1 : slices.Index(places, item.Last)+1] {
		b.lines = append(b.lines, place.Text())
	}
	lead := tickMark().ReplaceAllString(itemtext.ListMarker().ReplaceAllString(b.lines[0], ""), "")
	words := slices.Concat([]string{lead}, b.lines[1:])
	for i, text := range words {
		words[i] = strings.Join(strings.Fields(itemMark().ReplaceAllString(text, "")), " ")
	}
	b.Item = item
	b.words = strings.Join(words, "\n")
	return b
}

// rewrite makes the file hold the blocks. The lines that it has already keep their bytes.
func (v *version) rewrite(blocks []*block) []byte {
	var texts []string
	previous := v.top
	for _, b := range blocks {
		texts = append(append(texts, b.gapAfter(previous)...), b.lines...)
		previous = b
	}
	texts = append(texts, v.end...)
	lines := v.file.Lines()
	places := map[string][]int{}
	for i, line := range lines {
		places[line.Text()] = append(places[line.Text()], i)
	}
	from := make([]int, len(texts)) // the line that each text is on now
	for i, text := range texts {
		from[i] = -1
		if len(places[text]) > 0 && strings.TrimSpace(text) != "" {
			from[i] = places[text][0]
			places[text] = places[text][1:]
		}
	}
	v.splice(texts, lines, from)
	return v.file.Bytes()
}

func (v *version) splice(texts []string, lines []*textfile.Line, from []int) {
	var last *textfile.Line
	stays := inOrder(from)
	for i, text := range texts {
		if next := v.file.Next(last); stays[i] {
			last = lines[from[i]]
			if next != last {
				v.file.Remove(next, v.file.Previous(last))
			}
		} else if from[i] < 0 && isSameBlankLine(next, text) {
			last = next
		} else {
			last = v.file.Insert(last, text)
		}
	}
	if next := v.file.Next(last); next != nil {
		v.file.Remove(next, v.file.Last())
	}
}

// gapAfter keeps a list tight and apart from other text where a block has come to follow another kind.
func (b *block) gapAfter(previous *block) []string {
	switch afterItem := previous.Section != ""; {
	case previous.lines == nil:
		return b.gap
	case b.continuesList(previous) && (!b.afterItem || b.match == previous.match):
		return nil
	case previous.level > 0 && b.afterItem && b.level == 0:
		return b.heading.below
	case afterItem != b.afterItem && b.needsGap():
		return []string{""}
	}
	return b.gap
}

func isSameBlankLine(line *textfile.Line, text string) bool {
	return line != nil && line.Text() == text && strings.TrimSpace(text) == ""
}

// continuesList reports whether both blocks are items of one kind.
func (b *block) continuesList(previous *block) bool {
	return previous.Section != "" && b.Section != "" && b.kind == previous.kind
}

// needsGap reports whether a block has no blank line above it, and would run into other text without one.
func (b *block) needsGap() bool { return len(b.gap) == 0 && b.level == 0 && b.kind != markdown.Row }
