package cluster

import (
	"bytes"
	"regexp"
)

// This file takes out of each line what must not go into a ticket. It runs before
// anything reads the line, so that a bundle and its cluster give the same result.

// masks are the secrets that a line can hold. The pattern is tried only if the line has the mark, and its group stays.
var masks = []struct {
	mark    string
	pattern *regexp.Regexp
}{
	{"earer ", regexp.MustCompile(`([Bb]earer )[-\w.~+/=]{16,}`)},
	{"Basic ", regexp.MustCompile(`(Basic )[\w+/=]{16,}`)},
	{"eyJ", regexp.MustCompile(`()eyJ[-\w]+\.[-\w]+\.[-\w]*`)},               // a JSON Web Token
	{"@", regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s@"]+` + `(?P<after>@)`)},  // a password in a URL
	{"command=", regexp.MustCompile(`((?:[?&]|\\u0026)command=)[^&\s"\\]+`)}, // what an exec ran
	{"token=", regexp.MustCompile(`((?:[?&_-]|\\u0026)token=)[^&\s"\\]+`)},   // in a query, or a flag
	{"password=", regexp.MustCompile(`(password=)[^&\s"\\]+`)},               // in a query, or a flag
}

func maskCredentials(text []byte) []byte {
	for _, mask := range masks {
		if bytes.Contains(text, []byte(mask.mark)) {
			text = mask.pattern.ReplaceAll(text, []byte("${1}REDACTED${after}"))
		}
	}
	return text
}
