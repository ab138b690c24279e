package ghclient

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

const (
	maxTitle       = 256   // characters
	maxDescription = 140   // characters
	maxBody        = 65536 // bytes, which is safe however GitHub counts
	maxMarker      = 1024  // bytes
	ellipsis       = "…"
)

// Only a body's very first line is a marker. We always write that line, so no
// text after it can forge one, hide it in a code fence or push it past a cut.
var markerLine = lazy.Regexp(`\A<!-- loopbeat:(\S*) -->(?:\r?\n){0,2}`)

// A text is the title, body and marker of an issue or a pull request.
type text struct{ title, body, marker string }

// newText fits a title and a body to GitHub's limits.
func newText(title, body, marker string) text {
	body = strings.ReplaceAll(strings.ToValidUTF8(body, "\uFFFD"), "\x00", "\uFFFD")
	return text{fitLine(title, maxTitle), cutBytes(body, maxBody-len(markerFor(marker))), marker}
}

func (t text) markedBody() *string { return new(markerFor(t.marker) + t.body) }

// matches ignores the line endings and outer white space that GitHub and its editor change.
func (t text) matches(title, body string) bool {
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	return t.title == title && tidy(t.body) == tidy(body)
}

func checkMarker(marker string) error {
	if marker == "" || len(marker) > maxMarker {
		return fmt.Errorf("the marker has %d bytes; give it 1 to %d", len(marker), maxMarker)
	}
	return nil
}

func markerFor(key string) string {
	escaped := strings.NewReplacer("%2F", "/", "--", "-%2D").Replace(url.QueryEscape(key))
	return "<!-- loopbeat:" + escaped + " -->\n\n"
}

// splitMarker parts a body from its marker, which is "" if there is none.
func splitMarker(body string) (marker, rest string) {
	line := markerLine().FindStringSubmatch(body)
	if line == nil {
		return "", body
	}
	marker, err := url.QueryUnescape(line[1])
	if err != nil {
		return "", body
	}
	return marker, body[len(line[0]):]
}

// fitLine makes s one line of at most limit characters.
func fitLine(s string, limit int) string {
	line := []rune(strings.Join(strings.Fields(strings.ReplaceAll(s, "\x00", " ")), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + ellipsis
	}
	return string(line)
}

// fitDescription also drops the four-byte characters that a status may not hold.
func fitDescription(s string) string {
	return fitLine(strings.Map(func(r rune) rune {
		if utf8.RuneLen(r) == utf8.UTFMax {
			return -1
		}
		return r
	}, s), maxDescription)
}

func cutBytes(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:max(limit-len(ellipsis), 0)], "") + ellipsis
}
