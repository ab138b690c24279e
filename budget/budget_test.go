package budget

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func TestParseReadsFiguresAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		key  Key
		text string
		want int64
	}{
		{DailyTokens, "500000", 500_000}, {DailyTokens, "100k", 100_000}, {DailyTokens, "200 K", 200_000},
		{DailyTokens, "1.1M", 1_100_000}, {DailyTokens, "150 000", 150_000}, {DailyTokens, "150\u00a0000", 150_000},
		{DailyTokens, "150_000", 150_000}, {DailyTokens, "1,500,000", 1_500_000}, {DailyRuns, "0", 0},
		{DailyRuns, "010", 10}, {DailyRuns, "20.0", 20},
		{DailyCost, "$5", 5_000_000}, {DailyCost, "2.50", 2_500_000}, {DailyCost, ".5", 500_000},
		{DailyCost, "0.07 USD", 70_000}, {DailyCost, "$1,000", 1_000_000_000},
	} {
		if got, err := c.key.Parse(c.text); err != nil || got != c.want {
			t.Errorf("%s.Parse(%q) = %d, %v; want %d", c.key, c.text, got, err, c.want)
		}
	}
}

func TestParseRefusesWhatIsUnclear(t *testing.T) {
	for key, texts := range map[Key][]string{
		DailyTokens: {"", "lots", "-1", "100.000", "1,5", "0,500", "1e9", "$5", "k", "99999999999999999999"},
		DailyCost:   {"1,5", "5 €", "NaN", "Inf", "-0.5", "$"},
	} {
		for _, text := range texts {
			if got, err := key.Parse(text); err == nil {
				t.Errorf("%s.Parse(%q) = %d; want an error", key, text, got)
			}
		}
	}
}

func TestMoneyKeepsEveryDigit(t *testing.T) {
	for amount, want := range map[MicroUSD]string{0: "$0.00", 420_000: "$0.42", 37_200: "$0.0372", 1: "$0.000001", 25 * Dollar: "$25.00"} {
		text, _ := json.Marshal(amount)
		var back MicroUSD
		if err := json.Unmarshal(text, &back); err != nil || back != amount || amount.String() != want {
			t.Errorf("%d shows as %s and reads back from %s as %d, %v; want %s", amount, amount, text, back, err, want)
		}
	}
}

func TestSumUsesUTCDaysAndCountsTheFutureToday(t *testing.T) {
	at := func(when time.Time, tokens Tokens) Charge {
		return Charge{At: when, Spend: Spend{Tokens: tokens}, Runs: 1}
	}
	midnight := noon.Add(-12 * time.Hour)
	got := Sum([]Charge{
		at(midnight, 1), at(midnight.Add(-time.Second), 10), at(midnight.AddDate(0, 0, -6), 100),
		at(midnight.AddDate(0, 0, -6).Add(-time.Second), 1000), at(noon.AddDate(1, 0, 0), 10_000),
	}, "", noon.In(time.FixedZone("east", 13*3600)))
	want := Spent{Daily: Total{Spend{Tokens: 10_001}, 2}, Weekly: Total{Spend{Tokens: 10_111}, 4}}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestReserve(t *testing.T) {
	spent := func(loop string, tokens Tokens, cost MicroUSD, runs int64) []Charge {
		return []Charge{{At: noon, Loop: loop, Spend: Spend{tokens, cost}, Runs: runs}}
	}
	tokensOnly := Policy{Caps: Caps{DailyTokens: {100_000, "b.md:3"}}}
	twoLoops := Policy{Caps: Caps{DailyTokens: {300_000, "b.md:9"}}, Loops: map[string]Caps{"a": {DailyTokens: {200_000, "b.md:4"}}}}
	for name, c := range map[string]struct {
		policy  Policy
		charges []Charge
		want    Spend
		refusal string
	}{
		"defaults":              {want: Spend{250_000, 3 * Dollar}},
		"what is left":          {charges: spent("a", 0, 4*Dollar, 1), want: Spend{250_000, Dollar}},
		"exactly a quarter":     {charges: spent("a", 0, 4_250_000, 1), want: Spend{250_000, 750_000}},
		"under a quarter":       {charges: spent("a", 0, 4_250_001, 1), refusal: "daily_max_cost_usd of $5.00 (default) has $0.749999 left, under a quarter"},
		"runs":                  {charges: spent("a", 0, 0, 20), refusal: "daily_max_runs of 20 (default) is used up"},
		"one cap, no defaults":  {policy: tokensOnly, charges: spent("a", 10_000, 99*Dollar, 50), want: Spend{Tokens: 90_000}},
		"no per-run cap, scrap": {policy: tokensOnly, charges: spent("a", 90_000, 0, 1), refusal: "(b.md:3) has 10,000 left"},
		"own cap":               {policy: twoLoops, charges: spent("b", 50_000, 0, 1), want: Spend{Tokens: 200_000}},
		"shared cap":            {policy: twoLoops, charges: spent("b", 150_000, 0, 1), want: Spend{Tokens: 150_000}},
		"unnamed charge":        {policy: twoLoops, charges: spent("", 200_000, 0, 1), refusal: "(b.md:4) is used up"},
		"subscription":          {policy: Policy{Caps: Caps{DailyCost: {1, "b.md:2"}}}.WithoutCost(), charges: spent("a", 0, 99*Dollar, 1), want: Spend{Tokens: 250_000}},
		"overflow":              {charges: append(spent("a", math.MaxInt64, 0, 1), spent("a", math.MaxInt64, 0, 1)...), refusal: "is used up"},
	} {
		grant, refusal := c.policy.Reserve("a", c.charges, noon)
		if grant.Reserved() != c.want || !strings.Contains(refusal, c.refusal) || (refusal == "") != (c.refusal == "") {
			t.Errorf("%s: got %+v, %q; want %+v, %q", name, grant.Reserved(), refusal, c.want, c.refusal)
		}
		if refusal == "" && grant.Seconds.Value != 1800 {
			t.Errorf("%s: time cap is %d, want the default", name, grant.Seconds.Value)
		}
	}
}

func TestVariables(t *testing.T) {
	file := Policy{Caps: Caps{DailyTokens: {100, "b.md:2"}, DailyCost: {9, "b.md:3"}, DailyRuns: {0, "b.md:4"}}}
	policy, err := file.WithVariables(map[string]string{
		"LOOP_DAILY_MAX_TOKENS": "2M", "LOOP_DAILY_MAX_COST_USD": " ", "LOOP_DAILY_MAX_RUNS": "5",
		"LOOP_KILL_SWITCH": "False", "LOOP_PAUSED_UNTIL": "2026-03-11", "LOOP_KILL_REASON": "release",
	})
	if err != nil {
		t.Fatal(err)
	}
	caps := policy.For("a")
	if caps[DailyTokens] != (Cap{2_000_000, "LOOP_DAILY_MAX_TOKENS"}) || caps[DailyCost].Source != "b.md:3" || file.Caps[DailyTokens].Value != 100 {
		t.Errorf("caps are %v, and the file's %v", caps, file.Caps)
	}
	pauses := policy.Pauses("a", noon)
	if len(pauses) != 2 || pauses[0].String() != "paused by LOOP_PAUSED_UNTIL until 2026-03-11T00:00:00Z: release" ||
		pauses[1].String() != "paused by b.md:4: daily_max_runs is 0" {
		t.Errorf("pauses are %v", pauses)
	}
	if later := policy.Pauses("a", noon.Add(12*time.Hour)); len(later) != 1 {
		t.Errorf("the timed pause did not end by itself: %v", later)
	}
}

func TestEveryUnreadableVariableIsNamed(t *testing.T) {
	vars := map[string]string{"LOOP_KILL_SWITCH": "maybe", "LOOP_PAUSED_UNTIL": "01/02/2027", "LOOP_WEEKLY_MAX_COST_USD": "5,5"}
	_, err := Policy{}.WithVariables(vars)
	for name := range vars {
		if err == nil || !strings.Contains(err.Error(), name+": cannot read") {
			t.Errorf("%s is not named in: %v", name, err)
		}
	}
}

func TestTimeHasUnits(t *testing.T) {
	for text, want := range map[string]int64{
		"1800": 1800, "1,800": 1800, "2k": 2000, "30m": 1800, "30M": 1800, "30 m": 1800, "30 min": 1800, "1.5m": 90,
		"45 minutes": 2700, "90s": 90, "1,200 seconds": 1200, "2h": 7200, "0.1 hours": 360, "1h30m": 5400,
		"1 hr 30 mins": 5400, "1d": 86400, "0m": 0,
	} {
		policy, err := Policy{}.WithVariables(map[string]string{"LOOP_PER_RUN_MAX_DURATION_SECONDS": text})
		if got := policy.For("a")[RunSeconds].Value; err != nil || got != want {
			t.Errorf("%q is %d seconds, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"m", "500ms", "-5m", "1h30", "1,5h", "3 months", "99999999999999999m"} {
		if got, err := RunSeconds.Parse(text); err == nil || !strings.Contains(err.Error(), "30m") {
			t.Errorf("%q is %d seconds, %v; want an error that shows the form", text, got, err)
		}
	}
}

func TestACapForOneRunKeepsTheDefaults(t *testing.T) {
	for name, policy := range map[string]Policy{
		"cost":         {Caps: Caps{RunCost: {int64(Dollar), "b.md:1"}}},
		"tokens":       {Caps: Caps{RunTokens: {9000, "b.md:1"}}},
		"one loop's":   {Loops: map[string]Caps{"a": {RunCost: {int64(Dollar), "b.md:1"}}}},
		"over the day": {Caps: Caps{RunCost: {int64(90 * Dollar), "b.md:1"}, RunTokens: {9e6, "b.md:2"}}},
	} {
		caps := policy.For("a")
		for _, key := range []Key{DailyTokens, DailyCost, DailyRuns, WeeklyTokens, WeeklyCost} {
			if caps[key] != (Cap{defaults()[key], "default"}) {
				t.Errorf("%s: %s is %v", name, key, caps[key])
			}
		}
		if grant, refusal := policy.Reserve("a", nil, noon); refusal != "" || grant.Reserved().Cost > 5*Dollar {
			t.Errorf("%s: the first beat of a day gets %v, %q", name, grant.Reserved(), refusal)
		}
		spent := []Charge{{At: noon, Spend: Spend{Cost: 5 * Dollar}}}
		if key := policy.RefusedBy("a", spent, noon); key != DailyCost {
			t.Errorf("%s: after $5 a beat is refused by %q", name, key)
		}
	}
}
