package engine

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
)

func TestLinesAreJoinedAcrossWritesAndAnOverlongOneIsDropped(t *testing.T) {
	var lines []string
	w := &lineWriter{handle: func(line []byte) { lines = append(lines, string(line)) }}
	for _, piece := range []string{"on", "e\r\n\ntwo\nx", strings.Repeat("x", maxLine), "x\nthree"} {
		_, _ = w.Write([]byte(piece))
	}
	w.flush()
	equal(t, "lines", strings.Join(lines, "|"), "one|two|three")
}

func TestShortenedTextHoldsNoPartOfAWord(t *testing.T) {
	var end tail
	_, _ = end.Write([]byte("sk-secret-value"))
	_, _ = end.Write([]byte(strings.Repeat(" ", maxTail-10) + "why"))
	equal(t, "tail", strings.Join(strings.Fields(end.String()), " "), "… why")
	equal(t, "clip", clip("key sk-secret-value", 12), "key …")
	equal(t, "clip without spaces", clip("日本語です", 7), "日本…")
}

// floods are what a runaway CLI might print, over and over.
func floods() map[string]string {
	text := strings.Repeat("word ", 1000)
	return map[string]string{
		"one endless line": text,
		"plain lines":      text + "\n",
		"events": `{"type":"message","role":"assistant","content":"` + text + `"}` + "\n" +
			`{"type":"assistant","message":{"content":[` + strings.Repeat("{},", 1000) + `{}]}}` + "\n",
	}
}

// heldAfter feeds a flood to a CLI's reader and gives the growth of the live heap.
func heldAfter(c *cli, flood string, size int) int64 {
	var before, after runtime.MemStats
	chunk := bytes.Repeat([]byte(flood), 8)
	runtime.GC()
	runtime.ReadMemStats(&before)
	w := &lineWriter{handle: c.reader(&tracker{invocation: &invocation{output: &sharedWriter{}}})}
	for written := 0; written < size; written += len(chunk) {
		_, _ = w.Write(chunk)
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(w)
	return int64(after.HeapAlloc) - int64(before.HeapAlloc)
}

func TestAFloodIsNotKept(t *testing.T) {
	for name, flood := range floods() {
		if held := heldAfter(findCLI("gemini"), flood, 16<<20); held > 5<<20 {
			t.Errorf("%s: %d bytes are held", name, held)
		}
	}
}

func BenchmarkFloodOfOneGigabyte(b *testing.B) {
	for _, c := range clis() {
		for name, flood := range floods() {
			b.Run(c.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(float64(heldAfter(c, flood, 1<<30))/1e6, "MB-held")
				}
			})
		}
	}
}
