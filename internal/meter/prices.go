package meter

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

//go:embed prices.txt
var priceTable string

// Rates are a model's prices for a million tokens. A zero CacheRead stands for
// the input rate, and a zero CacheWrite for 1.25 times that.
type Rates struct{ Input, Output, CacheRead, CacheWrite budget.MicroUSD }

// Counts is a number of tokens of each kind. Input excludes both cache counts.
type Counts struct{ Input, Output, CacheRead, CacheWrite int64 }

// mostTokens is far beyond any real count, and keeps sums of counts from overflowing.
const mostTokens = 1 << 48

func (c Counts) clamped() Counts {
	clamp := func(n int64) int64 { return min(max(n, 0), mostTokens) }
	return Counts{clamp(c.Input), clamp(c.Output), clamp(c.CacheRead), clamp(c.CacheWrite)}
}

func (c Counts) prompt() int64 { return c.Input + c.CacheRead + c.CacheWrite }

// bill is all that decides what a call costs.
type bill struct {
	Counts
	hourWrites int64           // the part of CacheWrite that is kept for an hour
	regional   bool            // served in a chosen region, for a tenth more
	fees       budget.MicroUSD // for searches
}

type tariff struct {
	Rates
	hourWrite budget.MicroUSD
}

type price struct {
	tariff
	long       tariff // for a prompt of more than longAbove tokens, where that is set
	longAbove  int64
	maxOutput  int64 // 0 if unknown
	overridden bool  // the config gave it
}

func (p price) tariffFor(prompt int64) tariff {
	if p.longAbove > 0 && prompt > p.longAbove {
		return p.long
	}
	return p.tariff
}

// spend prices a call in integers, and rounds up once.
func (p price) spend(b bill) budget.Spend {
	c := b.clamped()
	sum := new(big.Int)
	add := func(tokens int64, rate budget.MicroUSD) {
		sum.Add(sum, new(big.Int).Mul(big.NewInt(tokens), big.NewInt(int64(rate))))
	}
	t := p.tariffFor(c.prompt())
	hour := min(b.hourWrites, c.CacheWrite)
	add(c.Input, t.Input)
	add(c.Output, t.Output)
	add(c.CacheRead, t.CacheRead)
	add(c.CacheWrite-hour, t.CacheWrite)
	add(hour, t.hourWrite)
	tenths := int64(10)
	if b.regional {
		tenths = 11
	}
	const divisor = 10 * 1_000_000
	sum.Mul(sum, big.NewInt(tenths)).Add(sum, big.NewInt(divisor-1)).Div(sum, big.NewInt(divisor))
	spend := budget.Spend{Tokens: budget.Tokens(c.Input + c.CacheWrite + c.Output), Cost: math.MaxInt64}
	if sum.IsInt64() {
		spend.Cost = budget.MicroUSD(sum.Int64())
	}
	return spend.Plus(budget.Spend{Cost: b.fees})
}

// worst is the most that a call of this size can cost: nothing is read from
// the cache, and all input is billed at the dearest rate that could apply.
func (p price) worst(input, output int64, hourCache, regional bool) budget.Spend {
	t := p.tariffFor(input)
	rate := max(t.Input, t.CacheRead, t.CacheWrite)
	if hourCache {
		rate = max(rate, t.hourWrite)
	}
	flat := price{tariff: tariff{Rates: Rates{Input: rate, Output: t.Output}}}
	return flat.spend(bill{Counts: Counts{Input: input, Output: output}, regional: regional})
}

type priceList struct {
	models   map[string]price
	families map[string]price // the dearest rates of each
	dearest  price
}

// of gives a model's price. For one that is not listed, it gives its family's dearest or the dearest of all, with a
// warning.
func (l priceList) of(model string) (p price, warning string) {
	if p, ok := l.models[model]; ok {
		return p, ""
	}
	p = l.dearest
	rates := "the dearest known rates"
	if family, found := l.family(model); found {
		p = l.families[family]
		rates = "the dearest rates of the " + family + " family"
	}
	return p, fmt.Sprintf("model %.100q has no known price, so it is charged at %s "+
		"(%s in, %s out a million tokens); give its own under prices in config.yaml", model, rates, p.Input, p.Output)
}

func loadPrices(overrides map[string]Rates, now time.Time) (priceList, error) {
	list, err := readPrices(priceTable, now)
	if err != nil {
		return list, err
	}
	for model, r := range overrides {
		if min(r.Input, r.Output, r.CacheRead, r.CacheWrite) < 0 {
			return list, fmt.Errorf("the price of %q is negative; "+
				"give dollars a million tokens under prices in config.yaml", model)
		}
		r.CacheRead = cmp.Or(r.CacheRead, r.Input)
		r.CacheWrite = cmp.Or(r.CacheWrite, r.Input+(r.Input+3)/4)
		list.models[model] = price{
			tariff:     tariff{Rates: r, hourWrite: max(2*r.Input, r.CacheWrite)},
			maxOutput:  list.models[model].maxOutput,
			overridden: true,
		}
	}
	return list, nil
}

func readPrices(table string, now time.Time) (priceList, error) {
	list := priceList{models: map[string]price{}, families: map[string]price{}}
	var names []string
	var p price
	for line := range strings.Lines(table) {
		row := strings.Fields(line)
		if strings.HasPrefix(line, "#") {
			continue
		}
		if !strings.HasPrefix(line, " ") {
			names = strings.Split(row[0], ",")
			p = price{}
		}
		if err := p.read(row, now); err != nil {
			return list, fmt.Errorf("read the price of %s: %w", names[0], err)
		}
		for _, name := range names {
			list.models[name] = p
		}
		family := familyOf(nameWords(names[0]))
		list.families[family] = dearerOf(list.families[family], p)
		if p.Output >= list.dearest.Output {
			list.dearest = p
		}
	}
	list.dearest.maxOutput = 0
	return list, nil
}

// read takes in one row of the table.
func (p *price) read(row []string, now time.Time) error {
	t, err := readTariff(row[1:6])
	if err != nil {
		return err
	}
	mark := row[0][0]
	value := row[0][1:]
	switch mark {
	case '>':
		p.long = t
		p.longAbove, err = strconv.ParseInt(value, 10, 64)
	case '@':
		if now.UTC().Format(time.DateOnly) >= value {
			p.tariff = t
		}
	default:
		p.tariff = t
		p.maxOutput, err = strconv.ParseInt(row[6], 10, 64)
	}
	return err
}

func readTariff(figures []string) (tariff, error) {
	var t tariff
	for i, rate := range []*budget.MicroUSD{&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.hourWrite} {
		if figures[i] == "-" {
			*rate = max(t.Input, t.CacheWrite)
		} else if err := rate.UnmarshalText([]byte(figures[i])); err != nil {
			return t, err
		}
	}
	return t, nil
}
