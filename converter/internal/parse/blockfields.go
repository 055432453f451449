package parse

import (
	"strings"

	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// A request's fields hold text that the client chose, commas and colons
// included, so they are split only on the known keys, in their known order.
var (
	keysSince126 = []knownKey{
		{",accept:", kept}, {",audit-id:", kept}, {",client:", kept},
		{",api-group:", optional}, {",api-version:", optional}, {",name:", optional}, {",subresource:", optional}, {",namespace:", optional},
		{",protocol:", kept}, {",resource:", kept}, {",scope:", inTheURL}, {",url:", kept}, {",user-agent:", kept}, {",verb:", final},
	}
	keysUpTo125 = []knownKey{{",url:", kept}, {",user-agent:", kept}, {",audit-id:", kept}, {",client:", kept}, {",accept:", kept}, {",protocol:", kept}}
)

type knownKey struct {
	marker string
	kind   keyKind
}

func (k knownKey) name() string { return k.marker[1 : len(k.marker)-1] }

type keyKind uint8

// All but kept repeat what the URL or the name says, and are not worth their memory.
const (
	kept keyKind = iota
	inTheURL
	// optional keys are in some versions only, so must not be found in the URL or the user agent.
	optional
	final
)

const maxFields = 32

func (s *scratch) splitFields(name, text string) record.Fields {
	if text == "" {
		return nil
	}
	if kube.RoleOf(name) == kube.Handler {
		for _, keys := range [][]knownKey{keysSince126, keysUpTo125} {
			if rest, ok := strings.CutPrefix(text, keys[0].marker[1:]); ok {
				return s.splitOnKeys(rest, keys)
			}
		}
	}
	first := len(s.fields)
	for n := keyLength(text); n > 0; n = keyLength(text) {
		key, value := text[:n], text[n+1:]
		text = ""
		// An error's text runs to the end of the line.
		if key != "err" && key != "error" && len(s.fields)-first < maxFields {
			value, text = cutAtNextKey(value)
		}
		s.fields = append(s.fields, record.Field{Key: key, Value: value})
	}
	return s.fieldsSince(first)
}

func cutAtNextKey(text string) (value, rest string) {
	for from := 0; ; {
		comma := strings.IndexByte(text[from:], ',')
		if comma < 0 {
			return text, ""
		}
		from += comma + 1
		if keyLength(text[from:]) > 0 {
			return text[:from-1], text[from:]
		}
	}
}

// indexOfKey is strings.Index for a marker that most often stands at the next comma.
func indexOfKey(text, marker string) int {
	comma := strings.IndexByte(text, ',')
	if comma < 0 || strings.HasPrefix(text[comma:], marker) {
		return comma
	}
	return strings.Index(text, marker)
}

// splitOnKeys takes the text after the first key. Any later key may be missing.
func (s *scratch) splitOnKeys(text string, keys []knownKey) record.Fields {
	// With a second audit id in the line, there is no telling which is the server's.
	doubtful := strings.Count(text, ",audit-id:") > 1
	first := len(s.fields)
	add := func(k knownKey, value string) {
		if k.kind == kept && (!doubtful || k.name() != "audit-id") {
			s.fields = append(s.fields, record.Field{Key: k.name(), Value: value})
		}
	}
	open := keys[0]
	for _, k := range keys[1:] {
		i := indexOfKey(text, k.marker)
		if k.kind == final && i >= 0 {
			i += strings.LastIndex(text[i:], k.marker)
		}
		if i < 0 || k.kind == optional && indexOfKey(text[:i], ",protocol:") >= 0 {
			continue
		}
		add(open, text[:i])
		open = k
		text = text[i+len(k.marker):]
	}
	add(open, text)
	return s.fieldsSince(first)
}

// keyLength is the length of the key in a leading "key:", or 0.
func keyLength(text string) int {
	for i := range min(len(text), 40) {
		switch c := text[i]; {
		case c == ':':
			return i
		case (c|0x20)-'a' < 26, i > 0 && (c == '-' || c == '.' || c == '_' || c-'0' <= 9):
		default:
			return 0
		}
	}
	return 0
}

// nameAndFields moves the URL, type or key that Kubernetes up to 1.15 put into
// a trace's name over to the fields, where later versions have it.
func (s *scratch) nameAndFields(printed, fields string) (string, record.Fields) {
	if strings.IndexByte(printed, ' ') < 0 {
		return printed, s.splitFields(printed, fields)
	}
	if verb, path, ok := strings.Cut(printed, " /"); ok && kube.RoleOf(verb) == kube.Handler {
		return verb, record.Fields{{Key: "url", Value: "/" + path}}
	}
	if name, rest, ok := strings.Cut(printed, " etcd3: "); ok {
		if !strings.HasPrefix(rest, "key=") {
			return name + " etcd3", record.Fields{{Key: "type", Value: rest}}
		}
		key, _, _ := strings.Cut(rest[len("key="):], ", ")
		return name + " etcd3", record.Fields{{Key: "key", Value: key}}
	}
	if goType, ok := strings.CutSuffix(printed, ": List"); ok && strings.HasPrefix(goType, "cacher ") {
		return "cacher list", record.Fields{{Key: "type", Value: goType[len("cacher "):]}}
	}
	if name, _, ok := strings.Cut(printed, " "); ok && name == "Reflector" && strings.HasSuffix(printed, " ListAndWatch") {
		return "Reflector ListAndWatch", s.splitFields(printed, fields)
	}
	if pod, ok := strings.CutPrefix(printed, "Scheduling "); ok {
		return "Scheduling", record.Fields{{Key: "name", Value: pod}}
	}
	return printed, s.splitFields(printed, fields)
}
