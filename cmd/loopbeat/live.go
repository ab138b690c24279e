package main

import (
	"io"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/internal/render"
)

const eraseLine = "\r\x1b[K"

// live keeps a progress line at the foot of a terminal, under the log that is written through it.
type live struct {
	terminal io.Writer
	style    func() render.Style // the window may be resized

	mu       sync.Mutex
	progress render.Progress
	began    time.Time
	ticks    *time.Timer
}

// Write takes whole lines.
func (l *live) Write(lines []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(lines), l.draw(string(lines))
}

// show replaces the progress line. The zero Progress takes it away, and the next starts the clock again.
func (l *live) show(progress render.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress.Phase == "" {
		l.began = time.Now()
		l.ticks = time.AfterFunc(render.Frame, l.tick)
	}
	l.progress = progress
	if progress.Phase == "" {
		l.ticks.Stop()
	}
	_ = l.draw("") // a closed terminal must not fail the beat
}

func (l *live) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress.Phase != "" && l.draw("") == nil {
		l.ticks.Reset(render.Frame)
	}
}

func (l *live) draw(above string) error {
	if l.progress.Phase != "" {
		above += l.progress.Line(time.Since(l.began), l.style())
	}
	_, err := io.WriteString(l.terminal, eraseLine+above)
	return err
}
