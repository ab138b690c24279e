package turn

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// IDLength is the length of an id that the program makes up.
const IDLength = 6

// NewID gives an id that is random, yet the same each time the turn is applied.
func (t Turn) NewID(of string) string { return Digest(t.BeatID + of)[:IDLength] }

// Digest identifies a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	// The first character is a letter, so that YAML and people never take an id for a number.
	sum[0] &= 0x7f
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10]))
}

// IssuePrefix starts the id of an item that came from an issue.
const IssuePrefix = "issue-"

// IssueID is the id of the item that an issue becomes.
func IssueID(number int) string { return IssuePrefix + strconv.Itoa(number) }

func isIssueID(id string) bool { return strings.HasPrefix(id, IssuePrefix) }

// Shorten cuts a title, a reason or a note to the length at which the spine keeps it.
func Shorten(text string) string { return textfile.Cut(text, 400) }
