package safetext

import (
	"strings"
	"testing"
)

func TestVisibleKeepsOnlyWhatAPersonSaw(t *testing.T) {
	const code = "```\nVec<T>\n```"
	for text, want := range map[string]string{
		"a<!-- x -->b":                        "ab",
		"a\n\n<!-- never closed\n\nx":         "a",
		"a<!-- never closed\nx":               "a<!-- never closed\nx", // within a line, that is no comment
		"a\n\n<div><!-- open\n\nx":            "a",
		"a\n\n<div title=\"open\n\nx":         "a",
		"a <!-- `x` --> b":                    "a  b",
		"`<!-- shown -->`":                    "`<!-- shown -->`",
		"```html\n<b title=t><!-- c -->\n```": "```html\n<b title=t><!-- c -->\n```",
		`<b title="x > y">bold</b>`:           "bold",
		"a\u200b\U000e0041&#x200b;b":          "ab",
		"1 < 2 and 3 > 2, \\<T> &lt;U&gt;":    "1 < 2 and 3 > 2, <T> <U>",
		"__init__.py and *this*":              "__init__.py and *this*",
		"- [x] a\r\n  1. b\r\n\r\n# c":        "- [x] a\n  1. b\n\n# c",

		"~~~\nVec<T>\n~~~":           code,
		"    Vec<T>":                 code,
		"````\n```\nVec<T>\n````":    "````\n```\nVec<T>\n````",
		"> ```\n> Vec<T>\n> ```":     "> ```\n> Vec<T>\n> ```",
		"1. a\n\n   ```\n   <T>\n":   "1. a\n\n   ```\n   <T>\n   ```",
		"``a ` <T>``":                "`` a ` <T> ``",
		"```go and unseen\nx\n```":   "```go\nx\n```",
		"the <script> tag, and more": "the <script> tag, and more",

		"![x](u) [t](u \"x\") [t](u (x))":              "![x](u) [t](u) [t](u)",
		"[t][a]\n\n[a]: u\n  \"unseen\"":               "[t](u)",
		"a\n\n[//]: # (x)\nb":                          "a\n\nb",
		"a[](unseen) [t](<some unseen words>)":         "a [t]()",
		`<img width=1 alt="A shot" src="u" title=x>`:   "![A shot](u)",
		"a[^1]\n\n[^1]: seen\n[^2]: unseen":            "a[^1]\n\n[^1]: seen",
		"| a |\n|---|\n| b | unseen |":                 "| a |\n|---|\n| b |",
		"a <template>x\n\ny\n\n</template>\n\nb":       "a\n\nb",
		"<details><summary>Log</summary>x</details>":   "Log\nx",
		"https://example.invalid/a_b?c=1&copy=2 <?x?>": "https://example.invalid/a_b?c=1&copy=2",
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoShapeMultipliesAText(t *testing.T) {
	deep := strings.Repeat(">", 500) + strings.Repeat("a\n", 500)
	wide := strings.Repeat("|a", 500) + "\n" + strings.Repeat("|-", 500) + strings.Repeat("\nb", 500)
	for _, text := range []string{deep, wide} {
		if got := max(len(Visible(text)), len(Markdown(text))); got > 2*len(text) {
			t.Errorf("%d bytes became %d", len(text), got)
		}
	}
}

func TestATitleIsNotMarkdown(t *testing.T) {
	const title = "Escape <script> in Vec<T> <!-- too -->"
	if got := VisiblePlain(title + "\u200b\U000e0041"); got != title {
		t.Errorf("got %q", got)
	}
}
