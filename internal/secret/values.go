package secret

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// Shortest is the length in bytes below which a value cannot be told from ordinary text.
const Shortest = shortest

// HasValue reports whether data holds one of the Set's own values. Unlike Find it ignores the shapes of keys,
// which the tests of many packages hold.
func (s *Set) HasValue(data []byte) bool {
	return slices.ContainsFunc(s.values(), func(value []byte) bool { return bytes.Contains(data, value) })
}

// ReadsValue is HasValue for a stream of any length.
func (s *Set) ReadsValue(stream io.Reader) (bool, error) {
	const piece = 32 << 10
	overlap := 0
	for _, value := range s.values() {
		overlap = max(overlap, len(value))
	}
	window := make([]byte, overlap+piece)
	carried := 0
	for {
		read, err := io.ReadFull(stream, window[carried:])
		switch {
		case s.HasValue(window[:carried+read]):
			return true, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return false, nil
		case err != nil:
			return false, err
		}
		carried = copy(window, window[piece:])
	}
}
