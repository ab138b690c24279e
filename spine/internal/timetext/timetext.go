// Package timetext finds dates and times in what people and other tools write.
package timetext

import (
	"cmp"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

const (
	halfOfDay   = `(?: ?([AaPp])[Mm]\b)?`
	fullOffset  = `(?: ?(?:UTC|GMT))? ?([+-])(\d\d):?(\d\d)\b`
	hoursOffset = `(?: ?(?:UTC|GMT))?(\+)(\d\d?)\b`
	zoneName    = `[Zz]| ?([A-Z]{3,4})\b`
)

// Only forms that lead with the year are read: 01/02/2026 could be either of two days.
var (
	looseTime = lazy.Regexp(`^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?` +
		`(?:(?:[Tt_-]|,? +|,? at )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?|[T_-](\d\d)(\d\d)(\d\d)?)?`)
	compactTime = lazy.Regexp(`^(\d{4})(\d\d)(\d\d)[T_-](\d\d)(\d\d)(\d\d)?()()()`)
	afterClock  = lazy.Regexp(`^` + halfOfDay + `(?:` + fullOffset + `|` + hoursOffset + `|` + zoneName + `)?`)
)

// zoneHours knows the abbreviations that have one meaning. A time with any other, or none, is UTC.
func zoneHours(name string) (hours int, known bool) {
	if name == "" {
		return 0, true
	}
	hours, known = map[string]int{
		"UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
		"AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
	}[name]
	return hours, known
}

// Stamp is a time and the part of a text that states it.
type Stamp struct {
	markdown.Span
	At time.Time
}

// Find gives the first date or time in a text.
func Find(text string) (Stamp, bool) {
	for i := range len(text) {
		if plaintext.IsDigit(text[i]) && (i == 0 || !plaintext.IsDigit(text[i-1])) {
			if at, size := parseTime(text[i:min(len(text), i+64)]); size > 0 {
				return Stamp{markdown.Span{Text: text[i : i+size], Start: i}, at}, true
			}
		}
	}
	return Stamp{}, false
}

// Leading gives the date or time that a text starts with, brackets and emphasis aside.
func Leading(text string) (time.Time, bool) {
	text = strings.TrimLeft(text, "[(*_`\"' ")
	at, size := parseTime(text[:min(len(text), 64)])
	return at, size > 0
}

func parseTime(text string) (at time.Time, size int) {
	if !mayStartWithYear(text) {
		return time.Time{}, 0
	}
	if len(text) >= 20 && text[19] == 'Z' {
		if at, err := time.Parse(time.RFC3339, text[:20]); err == nil {
			return at, 20
		}
	}
	parts := looseTime().FindStringSubmatch(text)
	if parts == nil {
		parts = compactTime().FindStringSubmatch(text)
		if parts == nil {
			return time.Time{}, 0
		}
	}
	month := time.Month(plaintext.Number(parts[2]))
	day := time.Date(plaintext.Number(parts[1]), month, plaintext.Number(parts[3]), 0, 0, 0, 0, time.UTC)
	hour := plaintext.Number(parts[4] + parts[7])
	minute := plaintext.Number(parts[5] + parts[8])
	second := plaintext.Number(parts[6] + parts[9])
	switch {
	case day.Day() != plaintext.Number(parts[3]) || int(day.Month()) != plaintext.Number(parts[2]):
		return time.Time{}, 0
	case parts[4]+parts[7] == "" || hour > 24 || minute > 59:
		return day, len(parts[0])
	}
	shift, more := clockShift(text[len(parts[0]):], hour)
	return day.Add(time.Duration(hour*3600+minute*60+second)*time.Second + shift), len(parts[0]) + more
}

// clockShift reads what follows a time of day, and gives what to add to make it UTC.
func clockShift(text string, hour int) (shift time.Duration, size int) {
	parts := afterClock().FindStringSubmatch(text)
	if half := strings.ToLower(parts[1]); half == "p" && hour < 12 {
		shift = 12 * time.Hour
	} else if half == "a" && hour == 12 {
		shift = -12 * time.Hour
	}
	hours, known := zoneHours(parts[7])
	if !known {
		return shift, len(strings.TrimSpace(strings.TrimSuffix(parts[0], parts[7])))
	}
	hours += plaintext.Number(cmp.Or(parts[3], parts[6]))
	offset := time.Duration(hours)*time.Hour + time.Duration(plaintext.Number(parts[4]))*time.Minute
	if parts[2] == "-" {
		offset = -offset
	}
	return shift - offset, len(parts[0])
}

// mayStartWithYear is a cheap test that spares most texts the regular expressions.
func mayStartWithYear(text string) bool {
	if len(text) < 8 {
		return false
	}
	return (text[0] == '1' || text[0] == '2') && plaintext.IsDigit(text[3])
}
