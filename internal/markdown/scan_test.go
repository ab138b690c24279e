package markdown

import (
	"slices"
	"testing"
)

func TestKinds(t *testing.T) {
	for text, want := range map[string][]Kind{
		"# a\n#6\n\n- b\n> c\n***":            {Heading, Text, Blank, Bullet, Quote, Rule},
		"---\na: b\n---\nc":                   {Markup, Front, Markup, Text},
		"a\n===\n\nb: c\n---":                 {Heading, Markup, Blank, Text, Rule},
		"a | b\n--|--\nc | d\ne":              {Header, Markup, Row, Text},
		"```\n<!--\n```\n- a -->":             {Markup, Code, Markup, Bullet},
		"````\n```\n````":                     {Markup, Code, Markup},
		"```a\nb\n```a\nc\n```":               {Markup, Code, Markup, Code, Markup},
		"\x1b[1m## a\x1b[0m":                  {Heading},
		"```\n- a":                            {Text, Bullet},
		"<!--\n```\n- a <!-- b -->\n-->\n- c": {Hidden, Hidden, Hidden, Hidden, Bullet},
		"<!-- never closed\n- a <!-- its -->": {Text, Bullet},
	} {
		var got []Kind
		for _, line := range Scan(text) {
			got = append(got, line.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestFieldsPointAtTheirValues(t *testing.T) {
	for _, text := range []string{"Last run: x y", "- [ ] **Last run:** x y <!-- z -->", "> `last_run`：x y", "| Last run | x y | z |"} {
		label, value := Scan(text)[0].Field()
		if label != "last run" || value.Text != "x y" || text[value.Start:value.End()] != "x y" {
			t.Errorf("%q: got %q, %+v", text, label, value)
		}
	}
}
