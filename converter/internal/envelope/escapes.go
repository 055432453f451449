package envelope

import "bytes"

// appendUnescaped appends the content of a JSON string. It knows the escapes that Go
// writes within a line of plain text, and reports false for any other, or a bare quote.
func appendUnescaped(dst, text []byte) (_ []byte, ok bool) {
	from := len(dst)
	dst = append(dst, text...)
	// The text moves up within dst, over the backslashes that are taken out.
	to, rest := from, dst[from:]
	for {
		n := bytes.IndexByte(rest, '\\')
		if n < 0 {
			n = len(rest)
		}
		if bytes.IndexByte(rest[:n], '"') >= 0 {
			return dst, false
		}
		to += copy(dst[to:], rest[:n])
		if n == len(rest) {
			return dst[:to], true
		}
		c, length := unescape(rest[n:])
		if length == 0 {
			return dst, false
		}
		dst[to] = c
		to++
		rest = rest[n+length:]
	}
}

func unescape(text []byte) (c byte, length int) {
	switch {
	case hasPrefix(text, `\"`), hasPrefix(text, `\\`):
		return text[1], 2
	case hasPrefix(text, `\t`):
		return '\t', 2
	case hasPrefix(text, `\u003c`):
		return '<', 6
	case hasPrefix(text, `\u003e`):
		return '>', 6
	case hasPrefix(text, `\u0026`):
		return '&', 6
	}
	return 0, 0
}
