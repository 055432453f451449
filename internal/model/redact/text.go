package redact

import (
	"regexp"
	"strings"

	"github.com/kubelag/kubelag/internal/model/kube"
)

// addressesAndWords matches IPv6 addresses, and runs of what names, addresses and paths are made of.
const addressesAndWords = `\[[0-9a-fA-F:]*:[0-9a-fA-F:.]*\]|(?:[0-9a-fA-F]{0,4}:){2,}[0-9a-fA-F]{0,4}|[\pL\pN/][\pL\pN_./@%+-]*`

var (
	// tokens splits free text into quoted strings, addresses and words.
	tokens = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^' ]+'|` + addressesAndWords)
	// quantity is a status, a small count, a duration or an API's version. A longer number may be an account's or a customer's.
	quantity = regexp.MustCompile(`^(?:\d{1,3}|(?:\d{1,3}(?:\.\d{1,9})?(?:ns|µs|ms|s|m|h)){1,3}|v\d(?:(?:alpha|beta)\d)?)$`)
)

// Text keeps only the words of Kubernetes' own messages. What stands in quotes is always a name.
func (r *Redactor) Text(text string) string {
	return tokens.ReplaceAllStringFunc(text, func(token string) string {
		if quote := token[:1]; quote == `"` || quote == "'" {
			return quote + r.nameOrPath(token[1:len(token)-1]) + quote
		}
		return r.word(token)
	})
}

// unquotedTokens is tokens less the quoted strings. An escape such as \n is a token too.
var unquotedTokens = regexp.MustCompile(`\\[nt]|` + addressesAndWords)

// Quote is Text for a line of a log, whose own message and keys stand in quotes too.
func (r *Redactor) Quote(line string) string {
	return unquotedTokens.ReplaceAllStringFunc(line, func(token string) string {
		if token[0] == '\\' {
			return token
		}
		return r.word(token)
	})
}

// word redacts a token, less the full stops after it.
func (r *Redactor) word(token string) string {
	word := strings.TrimRight(token, ".")
	if isKnownWord(word) {
		return token
	}
	return r.nameOrPath(word) + token[len(word):]
}

func isKnownWord(word string) bool {
	if lower := strings.ToLower(word); vocabulary[lower] || loggedWords[lower] || programs[word] || quantity.MatchString(word) || strings.Contains(word, ".") && isKnownGroup(word) {
		return true
	}
	// A resource or an APIService, with its group.
	first, group, grouped := strings.Cut(word, ".")
	return kube.IsBuiltInResource(first) && isKnownGroup(group) || grouped && apiVersion.MatchString(first) && isKnownGroup(group)
}

func (r *Redactor) nameOrPath(name string) string {
	switch {
	case strings.HasPrefix(name, "/api/"), strings.HasPrefix(name, "/apis/"):
		return r.Path(name)
	case strings.HasPrefix(name, "/"):
		return r.Key(name)
	}
	return r.Names(name)
}
