package meter

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

func TestALargeReadIsCountedBeforeItIsRefused(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{Grant: grant(100_000, 0)})
		r.ask(d, stream, 8_000, "hello")
		want(t, "counts for a call that fits", r.fake.Counted(), 0)
		got := r.ask(d, stream, 8_000, "hello", filler(200_000))
		if d == viaResponses || d == viaChat { // OpenAI's count is not known to be free.
			want(t, "status", got.status, 400)
			return
		}
		want(t, "status", got.status, 200)
		want(t, "counts", r.fake.Counted(), 1)
		want(t, "limit", r.fake.Requests()[1].Limit, 8_000)
		want(t, "calls", r.Close().Calls, 2)
	})
}

func TestACountIsHeldWithAMargin(t *testing.T) {
	r := scripted(t, Options{Grant: grant(100_000, 0)}, fakemodel.Step{Cut: true})
	r.fake.CountWith(func([]byte) int64 { return 60_000 })
	r.ask(viaMessages, true, 100, filler(200_000))
	want(t, "held", r.Close().Spend.Tokens, 60_000+3_000+1_000+100)
}

func TestACountBelowAnEarlierBillIsIgnored(t *testing.T) {
	r := scripted(t, Options{Grant: grant(100_000, 0)}, fakemodel.Step{Usage: fakemodel.Counts{Input: 30_000, Output: 1}})
	r.fake.CountWith(func([]byte) int64 { return 20_000 })
	r.ask(viaMessages, true, 100, filler(40_000))
	want(t, "status", r.ask(viaMessages, true, 100, filler(40_000), filler(50_000)).status, 400)
	want(t, "counts", r.fake.Counted(), 1)
}

func TestCountingEndsOnceABillShowsItTooLow(t *testing.T) {
	r := scripted(t, Options{Grant: grant(100_000, 0)}, fakemodel.Step{Usage: fakemodel.Counts{Input: 30_000, Output: 1}})
	r.fake.CountWith(func([]byte) int64 { return 20_000 })
	want(t, "first", r.ask(viaMessages, true, 100, filler(200_000)).status, 200)
	want(t, "second", r.ask(viaMessages, true, 100, strings.Repeat("y", 200_000)).status, 400)
	want(t, "counts", r.fake.Counted(), 1)
}

func TestWithoutACountTheBytesAreHeld(t *testing.T) {
	for status, asked := range map[int]int64{404: 1, 429: 2, 200: 2} {
		var counts atomic.Int64
		r := behind(t, Options{Grant: grant(100_000, 0)}, func(w http.ResponseWriter, q *http.Request) {
			want(t, "path", q.URL.Path, toMessages+"/count_tokens")
			counts.Add(1)
			answering(status, "text/html", "<html>")(w, q)
		})
		for range 2 {
			r.Session = r.meter.Open()
			r.ask(viaMessages, true, 100, filler(200_000))
			wantStop(t, r.Close().Stop, Cap, "TOKEN-CAP")
		}
		want(t, fmt.Sprint("counts after ", status), counts.Load(), asked)
	}
}
