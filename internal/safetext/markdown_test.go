package safetext

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

func TestReadableMarkdownStaysAsItIs(t *testing.T) {
	for _, text := range []string{
		"Use `Vec<u8>` and `npm i @scope/pkg`, **not** *that*.",
		"```xml\n<Flag>false</Flag>\n\n\t@Override // fixes #1 [skip ci]\n```",
		"- one\n  - two `#3`\n- three\n\n3. a\n4. b",
		"1. Run:\n\n   ```sh\n   go test ./... | tee out\n   ```\n\n2. Look",
		"## Risk\n\n> low\n\n| a | b |\n|---|---|\n| `x\\|y` | z |",
		"````md\n```\ninner\n```\n````",
	} {
		if got := Markdown(text); got != text {
			t.Errorf("Markdown(%q) = %q", text, got)
		}
	}
}

func TestMarkdownShowsWhatItDisarms(t *testing.T) {
	for text, want := range map[string]string{
		"&#64;octocat":                         "@" + joiner + "octocat",
		"<!-- loopbeat:x -->":                  `&lt;!-- loopbeat:x --\>`,
		"![a](https://x.invalid/a.png)":        "a (<https://x.invalid/a.png>)",
		"See https://x.invalid/__a__/@b.":      "See <https://x.invalid/__a__/@b>.",
		"Fixes https://x.invalid/o/r/issues/5": "Fixes `https://x.invalid/o/r/issues/5`",
		"- [x] I have tested this":             `- \[x\] I have tested this`,
		"Edit __init__.py":                     `Edit \_\_init\_\_.py`,
		"```mermaid\ngraph":                    "```text\ngraph\n```",
		"`rm\u2060 -r`":                        "`rm -r`",
	} {
		if got := Markdown(text); got != want {
			t.Errorf("Markdown(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCommitMessageKeepsCodeAndHasNoEffect(t *testing.T) {
	got := CommitMessage("T1", "Pin `a@1`", "Run `go get a@v1 #2`, @b.\n\n    fixes #3 [skip ci] @c\n\nCo-authored-by: D")
	want := "Pin `a@1`\n\nRun `go get a@v1 #2`, @" + joiner + "b.\n\n    fixes # 3 [ skip ci] @ c\n\n" +
		"Co-authored-by : D\n\nLoopbeat-Item: T1"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func hostileText(random *rand.Rand) string {
	pieces := []string{
		"@octocat", "@", "octocat", "&#64;", "&commat;", "Fixes #1", "fixes ", "#", "1", "&#35;", "closes GH-2",
		"resolves https://github.com/o/r/issues/3", "https://x.invalid/", "www.x.invalid/", "ftp://x.invalid",
		"<img src=x>", "<", ">", "<!-- loopbeat:x -->", "<!--", "<div>", "![a](b)", "![", "[", "]", "](", ")", "[a]: b",
		"[skip ci]", "[x] ", "[^1]", "`", "`", "``", "```", "\n```\n", "~~~", "\\", "*", "**", "_", "|", "\n|-|-|\n", ":-",
		"\n", "\n", "\n\n", " ", " ", "    ", "\t", "\r", "- ", "\n- ", "\n  - ", "1. ", "\n2. ", "\n> ", "# ", "---", "===",
		"&#10;", "&#32;", "\u200b", "\u2028", "\x00", "é",
	}
	var text strings.Builder
	for range 1 + random.IntN(24) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

var (
	liveInProse = regexp.MustCompile(`(?i)(^|\W)@[a-z0-9]|\[skip ci\]|` +
		`\b(fixes|closes|resolves):?\s+(\S*#|gh-|\S*/issues/)\d`)
	harmlessTags = strings.Fields(
		"p pre code em strong ul ol li blockquote hr br table thead tbody tr th td a h1 h2 h3 h4 h5 h6")
)

// effectOf renders Markdown, and names something in it that GitHub would act on or that hides text.
func effectOf(renderer goldmark.Markdown, markdown string) string {
	var page strings.Builder
	if err := renderer.Convert([]byte(markdown+"\n\nThe end."), &page); err != nil {
		return err.Error()
	}
	if !strings.HasSuffix(page.String(), "<p>The end.</p>\n") {
		return "a block that is left open"
	}
	tokens := html.NewTokenizer(strings.NewReader(page.String()))
	var last html.Token
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		isIn := func(tag string) bool { return last.Type == html.StartTagToken && last.Data == tag }
		switch {
		case token.Type != html.TextToken:
			if token.Type == html.CommentToken || !slices.Contains(harmlessTags, token.Data) {
				return token.String()
			}
		case isIn("code"):
			if strings.Contains(token.Data, joiner) {
				return "an invisible character in code"
			}
		case isIn("a"):
			if last.Attr[0].Val != token.Data || strings.Contains(token.Data, "/issues/3") {
				return "the link " + token.Data
			}
		case liveInProse.MatchString(token.Data):
			return token.Data
		}
		last = token
	}
	return ""
}

func TestNoTextHasAnEffectOnGitHub(t *testing.T) {
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote),
		goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()))
	random := rand.New(rand.NewPCG(1, 7))
	const rounds = 4000
	dangerous := 0
	for range rounds {
		text := hostileText(random)
		if effectOf(renderer, text) != "" {
			dangerous++
		}
		for _, shown := range []string{Markdown(text), MarkdownLine(text), Inline(text), Code(text), CodeBlock(text, "")} {
			if effect := effectOf(renderer, shown); effect != "" {
				t.Fatalf("%q became %q, which has: %s", text, shown, effect)
			}
		}
		if message := CommitMessage("T1", text, text); liveInProse.MatchString(message) {
			t.Fatalf("%q became the commit message %q", text, message)
		}
		Visible(text) // must not panic
	}
	if dangerous < rounds/2 {
		t.Errorf("only %d of the texts have an effect as they are, so the test shows little", dangerous)
	}
}
