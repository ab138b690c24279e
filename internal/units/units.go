// Package units words quantities for people, for the packages that lie below render.
package units

import (
	"fmt"
	"time"
)

// Millis shows a duration to a tenth of a second, or from a minute up to a second.
func Millis(millis int64) string {
	if millis < 60_000 {
		return fmt.Sprintf("%.1fs", float64(millis)/1000)
	}
	return (time.Duration(millis) * time.Millisecond).Round(time.Second).String()
}
