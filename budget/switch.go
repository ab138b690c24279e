package budget

import (
	"fmt"
	"time"
)

// Switch is one reason to pause. It holds while On, or until Until has passed.
type Switch struct {
	On     bool
	Until  time.Time
	Reason string
	Source string // "file:line" or a variable's name
}

func (s Switch) holds(now time.Time) bool { return s.On || now.Before(s.Until) }

// String says why the loop is paused, and what set the switch.
func (s Switch) String() string {
	text := "paused by " + s.Source
	if !s.On {
		text += " until " + s.Until.UTC().Format(time.RFC3339)
	}
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

// Pauses lists every switch that holds the loop now. A cap of 0 is one.
func (p Policy) Pauses(loop string, now time.Time) []Switch {
	var held []Switch
	for _, s := range p.Switches {
		if s.holds(now) {
			held = append(held, s)
		}
	}
	caps := p.For(loop)
	for _, key := range Keys() {
		if limit, set := caps[key]; set && limit.Value == 0 {
			held = append(held, Switch{On: true, Source: limit.Source, Reason: string(key) + " is 0"})
		}
	}
	return held
}

// ParseUntil reads the end of a pause: an ISO 8601 time, or a date. Without a zone it is UTC.
func ParseUntil(text string) (time.Time, error) {
	for _, day := range []string{"2006-01-02T", "2006-01-02 "} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " UTC", ""} {
				if at, err := time.Parse(day+clock+zone, text); err == nil {
					return at.UTC(), nil
				}
			}
		}
	}
	if at, err := time.Parse(time.DateOnly, text); err == nil {
		return at, nil
	}
	return time.Time{}, fmt.Errorf("cannot read %q as a time; write it like 2027-01-15T09:00:00Z or 2027-01-15", text)
}
