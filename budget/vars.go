package budget

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	varSwitch = "LOOP_KILL_SWITCH"
	varReason = "LOOP_KILL_REASON"
	varUntil  = "LOOP_PAUSED_UNTIL"
)

func (k Key) variable() string { return "LOOP_" + strings.ToUpper(string(k)) }

// WithVariables lays repository variables, keyed in capitals, over the policy.
// A variable replaces the file's shared figure unless that is 0, and adds to its switches.
// Empty means unset. The error names every value that cannot be read.
func (p Policy) WithVariables(vars map[string]string) (Policy, error) {
	get := func(name string) string { return strings.TrimSpace(vars[name]) }
	caps := Caps{}
	maps.Copy(caps, p.Caps)
	var faults []error
	for _, key := range Keys() {
		name := key.variable()
		if get(name) == "" {
			continue
		}
		value, err := key.Parse(get(name))
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		} else if file, set := caps[key]; !set || file.Value != 0 {
			caps[key] = Cap{Value: value, Source: name}
		}
	}
	switches, err := switchesIn(get)
	return Policy{Caps: caps, Loops: p.Loops, Switches: slices.Concat(switches, p.Switches)},
		errors.Join(append(faults, err)...)
}

func switchesIn(get func(string) string) ([]Switch, error) {
	var switches []Switch
	var faults []error
	switch strings.ToLower(get(varSwitch)) {
	case "", "false", "0", "off", "no":
	case "true", "1", "on", "yes":
		switches = append(switches, Switch{On: true, Reason: get(varReason), Source: varSwitch})
	default:
		faults = append(faults, fmt.Errorf("%s: cannot read %q as on or off; write true or false",
			varSwitch, get(varSwitch)))
	}
	if text := get(varUntil); text != "" {
		until, err := ParseUntil(text)
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", varUntil, err))
		}
		switches = append(switches, Switch{Until: until, Reason: get(varReason), Source: varUntil})
	}
	return switches, errors.Join(faults...)
}
