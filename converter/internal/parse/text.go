package parse

import (
	"strings"
	"unsafe"
)

// These do what functions of package strings do, for the lines that fill logs, in about half the time.

// cutByte is strings.Cut at one byte.
func cutByte(text string, separator byte) (before, after string) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}

// cutAt is strings.Cut at a separator whose first byte seldom comes without the rest.
func cutAt(text, separator string) (before, after string, found bool) {
	i := strings.IndexByte(text, separator[0])
	if i < 0 {
		return text, "", false
	}
	if end := i + len(separator); end <= len(text) && text[i:end] == separator {
		return text[:i], text[end:], true
	}
	return strings.Cut(text, separator)
}

// cutBeforeSpace is strings.Cut at one byte and a space.
func cutBeforeSpace(text string, separator byte) (before, after string) {
	for end := 0; ; {
		i := strings.IndexByte(text[end:], separator)
		end += i + 1
		if i < 0 || end == len(text) {
			return text, ""
		}
		if text[end] == ' ' {
			return text[:end-1], text[end+1:]
		}
	}
}

// byteSet is a cutset for trimming, which package strings would build anew for each call.
type byteSet [256]bool

var space = setOf(" ")

func setOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

func (set *byteSet) trimLeft(text string) string {
	start := 0
	for start < len(text) && set[text[start]] {
		start++
	}
	return text[start:]
}

func (set *byteSet) trimRight(text string) string {
	end := len(text)
	for end > 0 && set[text[end-1]] {
		end--
	}
	return text[:end]
}

func (set *byteSet) trim(text string) string { return set.trimLeft(set.trimRight(text)) }

// bytesOf lends a line to a function that only searches it.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// stringOf borrows text that will not change while the string is in use.
func stringOf(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// appendLower is strings.ToLower for ASCII, with no allocation.
func appendLower(dst []byte, text string) []byte {
	for _, c := range []byte(text) {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}
