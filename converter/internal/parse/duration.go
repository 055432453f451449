package parse

import (
	"math"
	"strings"
	"time"
	"unicode/utf8"
)

// parseDuration reads what Go prints. FuzzDuration holds its two ways equal.
func parseDuration(text string) (time.Duration, error) {
	if d, ok := parseOneUnit(text); ok {
		return d, nil
	}
	return parseAnyDuration(text)
}

// parseAnyDuration also reads microseconds whose µ was mangled by a wrong encoding.
func parseAnyDuration(text string) (time.Duration, error) {
	unit := strings.TrimLeft(text, "0123456789.")
	if unit != text && strings.HasSuffix(unit, "s") && (unit[0] >= utf8.RuneSelf || unit[0] == '?') && !strings.HasPrefix(unit, "µ") {
		text = text[:len(text)-len(unit)] + "us"
	}
	return time.ParseDuration(text)
}

// parseOneUnit reads a duration of less than a minute, such as "117.56399ms".
func parseOneUnit(text string) (time.Duration, bool) {
	// Nine digits on each side of the point cannot overflow.
	const mostDigits = 9
	whole, wholeDigits := leadingNumber(text)
	text = text[wholeDigits:]
	var fraction int64
	places := 0
	if strings.HasPrefix(text, ".") {
		fraction, places = leadingNumber(text[1:])
		text = text[1+places:]
	}
	if wholeDigits == 0 || wholeDigits > mostDigits || places > mostDigits {
		return 0, false
	}
	var unit time.Duration
	switch text {
	case "s":
		unit = time.Second
	case "ms":
		unit = time.Millisecond
	case "µs":
		unit = time.Microsecond
	default:
		return 0, false
	}
	// Ids are made from lengths, so this must round as time.ParseDuration does.
	return time.Duration(whole)*unit + time.Duration(float64(fraction)*(float64(unit)/math.Pow10(places))), true
}

func leadingNumber(text string) (n int64, digits int) {
	for ; digits < len(text) && text[digits]-'0' <= 9; digits++ {
		n = 10*n + int64(text[digits]-'0')
	}
	return n, digits
}
