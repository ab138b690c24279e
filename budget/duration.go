package budget

import (
	"math"
	"strconv"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var durationPart = lazy.Regexp(`^(\d+(?:\.\d+)?|[1-9]\d{0,2}(?:[,_ ]\d{3})+) ?` +
	`(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d) ?`)

// parseDuration gives the seconds in a lower-case text such as "30m" or "1 hour 30 min", and whether it is one.
func parseDuration(text string) (seconds int64, ok bool) {
	secondsIn := map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': 86400}
	total := 0.0
	for rest := text; rest != ""; {
		found := durationPart().FindStringSubmatch(rest)
		if found == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(ungrouped.Replace(found[1]), 64)
		if err != nil {
			return 0, false
		}
		total += count * secondsIn[found[2][0]]
		rest = rest[len(found[0]):]
	}
	if text == "" || total > largest {
		return 0, false
	}
	return int64(math.Round(total)), true
}
