package meter

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// dearerForebear matches the old models that cost several times as much as any listed one of their family:
// Opus up to 4.1, GPT-4 and GPT-4.5. Gateways and clouds still serve some. It takes a name's words, joined by dashes.
var dearerForebear = lazy.Regexp(`(^|-)(claude-(3|4|4-1)-opus|claude-opus-4(-[01]|-\d{8}|$)|` +
	`gpt-4(-5|-32k|-\d{4}|$))(-|$)`)

// nameWords cuts a model's name at everything that is not a letter or a digit.
func nameWords(model string) []string {
	return strings.FieldsFunc(strings.ToLower(model), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// familyOf names a model without its version, date or stage: claude-sonnet-4-6
// is a claude-sonnet, and gpt-6.1-sol a gpt-sol.
func familyOf(words []string) string {
	family := words[0]
	for _, word := range words[1:] {
		isStage := word == "preview" || word == "latest" || word == "customtools"
		if !isStage && !strings.ContainsFunc(word, unicode.IsDigit) {
			family += "-" + word
		}
	}
	return family
}

// family finds the listed family of a model, whatever a gateway has put before its name.
func (l priceList) family(model string) (name string, found bool) {
	words := nameWords(model)
	if dearerForebear().MatchString(strings.Join(words, "-")) {
		return "", false
	}
	for start := range words {
		name = familyOf(words[start:])
		if _, listed := l.families[name]; listed {
			return name, true
		}
	}
	return "", false
}

// dearerOf gives a price that is nowhere below either. Its largest output is unknown.
func dearerOf(a, b price) price {
	dearer := price{
		tariff:    dearerTariff(a.tariff, b.tariff),
		longAbove: min(cmp.Or(a.longAbove, b.longAbove), cmp.Or(b.longAbove, a.longAbove)),
	}
	dearer.long = dearerTariff(dearer.tariff, dearerTariff(a.long, b.long))
	return dearer
}

func dearerTariff(a, b tariff) tariff {
	return tariff{
		Rates: Rates{
			Input:      max(a.Input, b.Input),
			Output:     max(a.Output, b.Output),
			CacheRead:  max(a.CacheRead, b.CacheRead),
			CacheWrite: max(a.CacheWrite, b.CacheWrite),
		},
		hourWrite: max(a.hourWrite, b.hourWrite),
	}
}
