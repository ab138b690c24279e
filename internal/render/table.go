package render

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
)

const (
	columnGap       = "  "
	narrowestColumn = 8
)

// table lines up rows of equal length. Where they would not fit a terminal's width, the widest columns are narrowed,
// and their text goes on below, within the column. A width of 0 is no limit.
func table(indent string, rows [][]string, width int) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = safetext.Terminal(safetext.OneLine(row[i]))
			widths[i] = max(widths[i], columnsOf(row[i]))
		}
	}
	if width > 0 {
		const spare = 1 // for making the start of a broken line safe
		narrow(widths, width-spare-len(indent)-len(columnGap)*(len(widths)-1))
	}
	var text strings.Builder
	for _, row := range rows {
		for _, line := range linesOfRow(row, widths) {
			text.WriteString(indent + strings.TrimRight(line, " ") + "\n")
		}
	}
	return safetext.Terminal(text.String())
}

func narrow(widths []int, room int) {
	total := 0
	for _, width := range widths {
		total += width
	}
	for total > room && slices.Max(widths) > narrowestColumn {
		widths[slices.Index(widths, slices.Max(widths))]--
		total--
	}
}

func linesOfRow(row []string, widths []int) []string {
	cells := make([][]string, len(row))
	height := 0
	for i := range row {
		cells[i] = wrap(row[i], widths[i])
		height = max(height, len(cells[i]))
	}
	lines := make([]string, height)
	for n := range lines {
		for i, cell := range cells {
			text := ""
			if n < len(cell) {
				text = cell[n]
			}
			lines[n] += text + strings.Repeat(" ", widths[i]-columnsOf(text)) + columnGap
		}
	}
	return lines
}

// wrap breaks a line at spaces, and within a word that is wider than all the columns.
func wrap(text string, columns int) (lines []string) {
	for columnsOf(text) > columns {
		runes := []rune(text)
		runes = runes[:min(len(runes), columns)]
		for columnsOf(string(runes)) > columns {
			runes = runes[:len(runes)-1]
		}
		end := len(string(runes))
		if space := strings.LastIndex(text[:end+1], " "); space > 0 {
			end = space
		}
		lines = append(lines, text[:end])
		text = strings.TrimLeft(text[end:], " ")
	}
	return append(lines, text)
}
