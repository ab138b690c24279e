// Package budget decides what a beat may spend and whether it may run at all.
// It does no I/O: caps, past charges and the time come in as values.
package budget

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Tokens counts input, cache writes and output. Cache reads count as cost only.
type Tokens int64

// String groups the digits in threes: 84,300.
func (t Tokens) String() string {
	digits := strconv.FormatInt(int64(t), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// MicroUSD is money in millionths of a dollar. JSON and YAML hold it as dollars.
type MicroUSD int64

// Dollar is one US dollar.
const Dollar MicroUSD = 1_000_000

// largest bounds every figure that is read, so that sums of them cannot overflow.
const largest = 1e15

// String gives dollars with at least two decimals and no lost digit: $0.42, $0.0372.
func (m MicroUSD) String() string {
	whole, fraction, _ := strings.Cut(m.decimal(), ".")
	return "$" + whole + "." + fraction + strings.Repeat("0", max(0, 2-len(fraction)))
}

func (m MicroUSD) decimal() string {
	return strconv.FormatFloat(float64(m)/float64(Dollar), 'f', -1, 64)
}

// MarshalJSON writes a number of dollars.
func (m MicroUSD) MarshalJSON() ([]byte, error) { return []byte(m.decimal()), nil }

// UnmarshalJSON reads a number of dollars, or null.
func (m *MicroUSD) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	return m.UnmarshalText(text)
}

// MarshalYAML writes a number of dollars.
func (m MicroUSD) MarshalYAML() (any, error) { return float64(m) / float64(Dollar), nil }

// UnmarshalText reads a plain, non-negative number of dollars.
func (m *MicroUSD) UnmarshalText(text []byte) error {
	dollars, err := strconv.ParseFloat(string(text), 64)
	micro := math.Round(dollars * float64(Dollar))
	if err != nil || !(micro >= 0 && micro <= largest) {
		return fmt.Errorf("%q is not an amount in dollars", text)
	}
	*m = MicroUSD(micro)
	return nil
}

// Spend is an amount of model use.
type Spend struct {
	Tokens Tokens   `json:"tokens"   yaml:"tokens"`
	Cost   MicroUSD `json:"cost_usd" yaml:"cost_usd"`
}

// Plus adds two amounts.
func (s Spend) Plus(other Spend) Spend {
	return Spend{Tokens: sum(s.Tokens, other.Tokens), Cost: sum(s.Cost, other.Cost)}
}

// Beyond is the part of s that other does not cover.
func (s Spend) Beyond(other Spend) Spend {
	return Spend{Tokens: max(0, s.Tokens-other.Tokens), Cost: max(0, s.Cost-other.Cost)}
}

// sum saturates, so that an absurd figure in a record cannot wrap round and lift a cap.
func sum[N ~int64](a, b N) N {
	if b > 0 && a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
