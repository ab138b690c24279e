package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/meter"
)

// unknownReset is how long to wait where a CLI does not say when a subscription's limit ends.
const unknownReset = time.Hour

// How the CLIs word a subscription's usage limit, and its end.
var (
	usageLimit = lazy.Regexp(`(?i)usage.limit|hit your (\w+ )?limit|reached your daily .{0,40}limit|` +
		`(hour|weekly|session) limit reached|out of extra usage|exhausted your (daily quota|capacity)|quota will reset`)
	resetAsUnixTime = lazy.Regexp(`(?:reached\||"resets_at": ?)(\d{10})\b`)
	resetAfter      = lazy.Regexp(`(?i)(?:again in|resets? (?:after|in)) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)`)
	amountOfTime    = lazy.Regexp(`([\d.]+) ?([dhms])([a-z]*)`)
	resetAt         = lazy.Regexp(`(?i)(?:again at|resets?(?: at)?) ` +
		`(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d+)[a-z]*,? (?:\d{4},? )?(?:at )?)?` +
		`(?P<hour>\d+)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)(?: \((?P<zone>[\w/+-]+)\))?`)
)

func (t *tracker) isAtUsageLimit(status int, message string) bool {
	if status == http.StatusTooManyRequests && !t.limitResets.IsZero() {
		return true
	}
	return usageLimit().MatchString(message) && !strings.Contains(message, "not your usage limit")
}

func (t *tracker) stopAtUsageLimit(message string) *meter.Stop {
	resets := t.limitResets
	if resets.IsZero() {
		resets = resetTime(message, time.Now())
	}
	until := resets.UTC().Format("2006-01-02 15:04 MST")
	return &meter.Stop{
		Cause:   meter.UsageLimit,
		Message: fmt.Sprintf("the subscription of %s is at its usage limit until %s (%s)", t.cli.Name, until, message),
		Resets:  resets,
	}
}

// resetTime reads when a usage limit ends from a CLI's message. A time without a known zone is in now's.
func resetTime(message string, now time.Time) time.Time {
	if match := resetAsUnixTime().FindStringSubmatch(message); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64) // It is ten digits.
		return time.Unix(seconds, 0)
	}
	if match := resetAfter().FindStringSubmatch(message); match != nil {
		return now.Add(durationIn(strings.ToLower(match[1])))
	}
	if at, found := clockTimeIn(message, now); found {
		return at
	}
	return now.Add(unknownReset)
}

// durationIn reads "2 days 17 hours" and "3h2m1s" alike.
func durationIn(text string) (total time.Duration) {
	units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	for _, match := range amountOfTime().FindAllStringSubmatch(text, -1) {
		amount, _ := strconv.ParseFloat(match[1], 64) // What is no number adds nothing.
		if match[2]+match[3] != "ms" {
			total += time.Duration(amount * float64(units[match[2]]))
		}
	}
	return total
}

// clockTimeIn gives the next moment that fits a time such as "2pm (Asia/Tokyo)" or "Feb 23rd, 2027 9:01 PM".
func clockTimeIn(message string, now time.Time) (time.Time, bool) {
	part := namedGroups(resetAt(), message)
	clock, err := time.Parse("3:04PM", part["hour"]+":"+cmp.Or(part["minute"], "00")+strings.ToUpper(part["half"]))
	if err != nil {
		return time.Time{}, false
	}
	if zone, err := time.LoadLocation(part["zone"]); err == nil && part["zone"] != "" {
		now = now.In(zone)
	}
	date, err := time.Parse("Jan 2", part["month"]+" "+part["day"])
	if err != nil {
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
		// The time is given to the minute, so a reset that is due within this minute is not tomorrow's.
		if at.Before(now.Truncate(time.Minute)) {
			at = at.AddDate(0, 0, 1)
		}
		return at, true
	}
	at := time.Date(now.Year(), date.Month(), date.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
	if at.Before(now.AddDate(0, -1, 0)) { // It is in the new year.
		at = at.AddDate(1, 0, 0)
	}
	return at, true
}

func namedGroups(pattern *regexp.Regexp, text string) map[string]string {
	groups := map[string]string{}
	for i, value := range pattern.FindStringSubmatch(text) {
		groups[pattern.SubexpNames()[i]] = value
	}
	return groups
}
