package spine

import "github.com/loopbeat/loopbeat/internal/textfile"

// Encoding names the encoding of files that are not UTF-8 and have no byte-order mark,
// such as "windows-1252" or "shift_jis". It is the config's spine.encoding, and may be empty.
type Encoding string

// Decode gives a file's text with LF line ends, a warning if some bytes could not be decoded,
// and an error if it holds a NUL.
func (e Encoding) Decode(name string, raw []byte) (string, Problems) {
	text := e.codec().Decode(raw)
	if line := textfile.NULLine(text); line > 0 {
		return text, Problems{errorAt(name, line, "invalid_encoding",
			"this file holds NUL bytes, so it is not read; save it as UTF-8, or, if it is UTF-16 with no "+
				"byte-order mark, set spine.encoding to utf-16le or utf-16be")}
	}
	if line := textfile.InvalidLine(raw, text); line > 0 {
		return text, Problems{warningAt(name, line, "invalid_encoding", e.invalidMessage())}
	}
	return text, nil
}

func (e Encoding) invalidMessage() string {
	if e != "" {
		return "some bytes here are neither UTF-8 nor " + string(e) + ", and are kept but not understood; " +
			"save the file as UTF-8, or correct spine.encoding"
	}
	return "some bytes here are not UTF-8, and are kept but not understood; " +
		"save the file as UTF-8, or name its encoding in spine.encoding, such as windows-1252"
}

// codec takes an unknown name for UTF-8. Read reports such a name.
func (e Encoding) codec() textfile.Encoding {
	codec, _ := textfile.Named(string(e))
	return codec
}

func (e Encoding) problems() Problems {
	if _, err := textfile.Named(string(e)); err != nil {
		return Problems{errorAt("", 0, "invalid_value", "spine.encoding: "+err.Error())}
	}
	return nil
}
