package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// object is a record or a part of one. It stays untyped, as every check also runs on records that break their schema.
type object = map[string]any

// record is an object and where it came from. Its fields are nil if it could not be parsed.
type record struct {
	file   string
	fields object
	lines  func() map[string]int // by the keys and indexes that lead to a value
}

// line gives the line of a value, or of the nearest value that holds it.
func (rec record) line(steps ...string) int {
	for ; rec.lines != nil; steps = steps[:len(steps)-1] {
		if line := rec.lines()[route(steps)]; line > 0 || len(steps) == 0 {
			return max(1, line)
		}
	}
	return 1
}

// route cuts long keys short, since every value below one repeats it.
func route(steps []string) (key string) {
	for _, step := range steps {
		key += "\x00" + step[:min(len(step), 80)]
	}
	return key
}

const (
	maxLocatedDepth = 4 // as deep as any schema looks
	// maxMarks bounds the commas and brackets in one record. Once parsed, a value takes far more room than its text.
	maxMarks = 250_000
)

// record reads a JSON file. An absent one is no problem here.
func (r *reader) record(name string) record {
	raw, ok := r.readFile(name, evidence.LargestFile)
	if !ok || !r.isUTF8(name, raw) {
		return record{file: name}
	}
	fields := r.parse(name, 1, raw, "invalid_json")
	return record{name, fields, sync.OnceValue(func() map[string]int { return jsonLines(raw) })}
}

// ledger gives the lines of a file that hold objects.
func (r *reader) ledger(name string, raw []byte) iter.Seq[record] {
	return func(yield func(record) bool) {
		for at, line := range evidence.Lines(raw) {
			fields := r.parse(name, at, line, "invalid_record")
			if fields != nil && !yield(record{name, fields, func() map[string]int { return map[string]int{"": at} }}) {
				return
			}
		}
	}
}

func (r *reader) isUTF8(name string, raw []byte) bool {
	if utf8.Valid(raw) {
		return true
	}
	at := 0
	for line := range bytes.Lines(raw) {
		at++
		if !utf8.Valid(line) {
			break
		}
	}
	r.fail(name, at, "invalid_encoding", "is not UTF-8", "save it as UTF-8")
	return false
}

// parse reads an object that starts on the given line. notObject is the code for any other JSON.
func (r *reader) parse(name string, line int, raw []byte, notObject string) object {
	if bytes.Count(raw, []byte(","))+bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) > maxMarks {
		r.fail(name, line, "unreadable_file", "holds too many values to check", "shorten it")
		return nil
	}
	value, offset, err := decode(raw)
	fields, isObject := value.(object)
	switch {
	case bytes.HasPrefix(raw, []byte("\ufeff")):
		r.fail(name, line, "invalid_json", "starts with a byte order mark", "save it as UTF-8 without one")
	case err != nil:
		line += bytes.Count(raw[:max(0, offset-1)], []byte("\n"))
		r.fail(name, line, "invalid_json",
			"not valid JSON: "+err.Error(), "check the commas, quotes and brackets around this line")
	case !isObject:
		r.fail(name, line, notObject, "holds "+shown(value)+" instead of a record", "write one JSON object, in { }")
	}
	return fields
}

// decode keeps numbers as they were written. With an error it says how far it got.
func decode(raw []byte) (value any, offset int, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var syntax *json.SyntaxError
	err = decoder.Decode(&value)
	switch {
	case errors.As(err, &syntax):
		return nil, min(int(syntax.Offset), len(raw)), err
	case err != nil:
		return nil, len(raw), errors.New("it ends too soon")
	}
	if rest := bytes.TrimLeft(raw[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, len(raw) - len(rest) + 1, errors.New("more follows the first value")
	}
	return value, 0, nil
}

// locator finds the lines of the values in valid JSON, in one pass.
type locator struct {
	raw        []byte
	decoder    *json.Decoder
	line, read int
	lines      map[string]int
}

func jsonLines(raw []byte) map[string]int {
	l := locator{raw: raw, decoder: json.NewDecoder(bytes.NewReader(raw)), line: 1, lines: map[string]int{}}
	l.decoder.UseNumber()
	_ = l.value(nil) // what has no line of its own takes its parent's
	return l.lines
}

func (l *locator) value(steps []string) error {
	token, err := l.decoder.Token()
	if err != nil {
		return err
	}
	offset := int(l.decoder.InputOffset())
	l.line += bytes.Count(l.raw[l.read:offset], []byte("\n"))
	l.read = offset
	if len(steps) <= maxLocatedDepth {
		l.lines[route(steps)] = l.line
	}
	if token != json.Delim('{') && token != json.Delim('[') {
		return nil
	}
	for i := 0; err == nil && l.decoder.More(); i++ {
		var key json.Token = i
		if token == json.Delim('{') {
			key, _ = l.decoder.Token()
		}
		err = l.value(append(steps, fmt.Sprint(key)))
	}
	if err == nil {
		_, err = l.decoder.Token()
	}
	return err
}

// as gives a value if it has the type, and otherwise that type's zero.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// number gives the nearest finite value of a number. A boolean is none.
func number(value any) (float64, bool) {
	written, ok := value.(json.Number)
	parsed, _ := written.Float64()
	return finite(parsed), ok
}

func finite(n float64) float64 { return max(-math.MaxFloat64, min(n, math.MaxFloat64)) }

// label gives a string or a number as trimmed text, which is how ids compare.
func label(value any) string {
	return strings.TrimSpace(as[string](value) + string(as[json.Number](value)))
}

func empty(value any) bool {
	switch value := value.(type) {
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case object:
		return len(value) == 0
	}
	return value == nil
}

// shown names a value briefly, for a message.
func shown(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case object:
		return "an object"
	case []any:
		return "a list"
	case string:
		return strconv.Quote(brief(value))
	}
	return brief(fmt.Sprint(value))
}

// brief scrubs before it cuts, since a part of a key is no longer recognised.
func brief(text string) string { return textfile.Cut(secret.NewSet().Scrub(text), 80) }
