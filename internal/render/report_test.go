package render

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/spine"
)

// sampleReport has the given text wherever a spine can put any, and the given figure in every spend.
func sampleReport(text string, figure int64, days, beats int) Report {
	spend := budget.Spend{Tokens: budget.Tokens(figure), Cost: budget.MicroUSD(figure)}
	now := time.Date(2031, 3, 12, 9, 0, 0, 0, time.UTC)
	total := budget.Total{Spend: spend, Runs: int64(beats)}
	r := Report{Project: text, Loop: text, Caps: map[budget.Key]Cap{}, Report: audit.Report{
		From: now.AddDate(0, 0, 1-days).Format(time.DateOnly), To: now.Format(time.DateOnly), Total: total, Claims: beats, FalseCompletions: beats / 2,
		Outcomes: []audit.Share{{Outcome: spine.OverBudget, Beats: beats, Spend: spend}},
	}}
	r.Proof.Tested = audit.Fates{Proposed: 100 * beats, Merged: 90 * beats}
	for _, key := range budget.Keys() {
		r.Caps[key] = Cap{Cap: budget.Cap{Value: figure, Source: text}, Key: key, Used: figure}
	}
	for n := range days {
		r.Days = append(r.Days, audit.DayTotal{Date: now.AddDate(0, 0, n+1-days).Format(time.DateOnly), Total: total, Caps: total})
	}
	for n := range beats {
		beat := audit.Beat{Time: now, Item: text, Title: text, Reason: text, Outcome: spine.OverBudget, FalseCompletion: n%2 == 1, Spend: spend, Millis: figure}
		for i, phase := range []spine.Phase{spine.Setup, spine.Planning, spine.Making, spine.Verifying, spine.Repairing, spine.Verifying, spine.Reviewing, spine.Phase(text)} {
			beat.Phases = append(beat.Phases, spine.Step{Phase: phase, Status: "ok", Offset: figure / 8 * int64(i), Millis: figure / 8, Spend: spend})
		}
		beat.Phases[3].Status = "failed"
		r.Beats = append(r.Beats, beat)
		r.Items = append(r.Items, audit.ItemTotal{Loop: text + "2", ID: text, Title: text, Status: spine.Status(text), Total: total})
		r.Problems = append(r.Problems, spine.Problem{File: text, Line: 1, Message: text})
	}
	return r
}

func TestReportFitsATerminalAndStaysText(t *testing.T) {
	colour := regexp.MustCompile("\x1b\\[\\d+m")
	acted := regexp.MustCompile("(?m)[\x1b\r\a\u202e]|^\\s*::|##\\[")
	// Each wide character is doubled, so that a line's length is its width.
	widen := strings.NewReplacer("漢", "##", "😀", "##")
	for _, text := range []string{"T1", "::error::a\n::error::b ##[c] \x1b[2J\a\r\u202e", strings.Repeat("漢😀", 200), strings.Repeat("word ::x ", 200)} {
		for _, figure := range []int64{0, 1, 999_499, 999_994_999, math.MaxInt64} {
			for width, most := range map[int]int{0: 80, 200: 80, 64: 64} {
				r := sampleReport(text, figure, 40, 30)
				plain := r.Text(Style{Width: width})
				if found := acted.FindString(plain); found != "" {
					t.Fatalf("%q is in:\n%s", found, plain)
				}
				if painted := r.Text(Style{Width: width, Colour: true}); painted == plain || colour.ReplaceAllString(painted, "") != plain {
					t.Fatalf("colour must add to the text, and change none of it:\n%s\n%s", painted, plain)
				}
				for line := range strings.SplitSeq(widen.Replace(plain), "\n") {
					if len([]rune(line)) > most {
						t.Fatalf("with figures of %d, over %d columns: %s", figure, most, line)
					}
				}
			}
		}
	}
}

func TestReportDrawsPhasesInProportion(t *testing.T) {
	r := sampleReport("T1", 100_000, 1, 1)
	r.Beats[0].Phases = []spine.Step{
		{Phase: spine.Making, Status: "ok", Millis: 60_000},
		{Phase: spine.Verifying, Status: "failed", Offset: 60_000, Millis: 1},
		{Phase: spine.Repairing, Status: "ok", Offset: 60_001, Millis: 39_999},
	}
	page, _ := r.HTML()
	for shown, wants := range map[string][]string{
		r.Text(Style{}): {"1m40s  m─────────────Vr─────────\n", "m=make v=verify r=repair\n"},
		string(page):    {`p-m" style="left:0.0%;width:60.0%"`, `p-v failed" style="left:60.0%`, `p-r" style="left:60.0%;width:40.0%"`},
	} {
		for _, want := range wants {
			if !strings.Contains(shown, want) {
				t.Errorf("no %q in:\n%s", want, shown)
			}
		}
	}
}

func TestAPastDayIsHeldAgainstItsOwnCap(t *testing.T) {
	r := sampleReport("T1", 2_000_000, 4, 1)
	for i, dollars := range []budget.MicroUSD{0, 1, 9, 2} {
		r.Days[i].Caps = budget.Total{Spend: budget.Spend{Cost: dollars * budget.Dollar}}
	}
	want := regexp.MustCompile(`Sun 09 Mar .* run\nMon 10 .*! cost cap\nTue 11 .* cap \$9.00\nWed 12 .*! cost cap\n`)
	if text := strings.ReplaceAll(r.Text(Style{}), "\n  ", "\n"); !want.MatchString(text) {
		t.Errorf("got:\n%s", text)
	}
	page, _ := r.HTML()
	for _, want := range []string{"cap reached on 2 days", "bottom:50.0%;left:25.0%;width:25.0%", "bottom:100.0%;left:75.0%"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestALongHistoryMakesASmallPage(t *testing.T) {
	r := sampleReport("Retry the uploads that fail with a 503", 840_000, 2000, 30_000)
	page, err := r.HTML()
	if err != nil || len(page) > 600_000 {
		t.Fatalf("%d bytes: %v", len(page), err)
	}
	for _, want := range []string{"last 200 of 30,000 beats", "last 366 of 2,000 days", "top 7 of 30,000", "last 3 of 15,000", "and 29,980 more"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	if text := r.Text(Style{}); !strings.Contains(text, "last 10 of 30,000") || !strings.Contains(text, "last 31 of 2,000") {
		t.Errorf("the text does not say what it leaves out:\n%s", text)
	}
}

func TestFiguresAreRoundedHonestly(t *testing.T) {
	got := fmt.Sprintln(brief(999), brief(84_340), brief(999_500), money(0), money(0.004), money(999.996), percent(1, 300), percent(299, 300), shortDuration(59_999), shortDuration(3_661_000))
	if want := "999 84.3k 1M $0.00 <$0.01 $1k <1% >99% 1m00s 1h01m\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}
