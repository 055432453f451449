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
	{"@", regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s@"]+(?P<after>@)`)},       // a password in a URL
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

// scrubber cleans the lines of one log, in order.
type scrubber struct {
	// inBody means that the last line began a body, which may go on.
	inBody bool
}

var (
	// body is how client-go begins what it sent or got, from -v=8. Further into a line, any client could have put the words.
	body = regexp.MustCompile(`^[^\]{]*\] "?(?:Request|Response) Body[":]|^\{[^{]*?"msg":"(?:Request|Response) Body|\t(?:Request|Response) Body\t`)
	// restOfBody is a line of a dump in hex, or of a value that klog indents.
	restOfBody = regexp.MustCompile(`^(?:\s|[0-9a-f]{8}  |$)`)
	// arguments are the lines in which a program repeats its command line or its environment.
	arguments = regexp.MustCompile(`^[^\]{]*\] FLAG: --|"msg":"(?:FLAG: --|Running: |recognized and used environment variable)| msg="Running [-a-z]+ --`)
	// usedFlag are the flags that the converter reads.
	usedFlag = regexp.MustCompile(`FLAG: --(?:v|vmodule|advertise-address)=`)
)

// clean returns nil for a line that is to be left out.
func (s *scrubber) clean(text []byte) ([]byte, error) {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	if s.inBody && restOfBody.Match(text) {
		return nil, nil
	}
	s.inBody = has(" Body") && body.Match(text)
	// The searches spare most lines the pattern.
	mayHaveArguments := has("FLAG") || has("environment") || has("Running")
	switch {
	case s.inBody:
		return nil, nil
	case bytes.HasPrefix(text, []byte(auditStart)) || has(auditEnd):
		kept, err := withoutBodies(text)
		return maskCredentials(kept), err
	case mayHaveArguments && arguments.Match(text) && !usedFlag.Match(text):
		return nil, nil
	}
	return withoutControls(maskCredentials(text)), nil
}

// withoutControls keeps a log from being taken for a binary file, and skipped. Escapes stay, as the converter knows colours.
func withoutControls(text []byte) []byte {
	for i, c := range text {
		if c < ' ' && c != '\t' && c != '\r' && c != 0x1b {
			text[i] = '?'
		}
	}
	return text
}
