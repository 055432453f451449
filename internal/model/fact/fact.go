// Package fact holds what the logs say about why a control plane was slow or
// down: a refused connection, a quota alarm, an OOM kill. Most such lines make no span.
//
// To add a fact, add a row to the table in table.go.
//
// The JSON names and the values of Kind are part of the collector's checkpoint.
package fact

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/words"
)

// Fact is one line, or all the like lines of one second.
type Fact struct {
	Kind Kind `json:"kind"`
	// Time is when it was logged. Something with a Length ended then.
	Time   time.Time     `json:"time"`
	Length time.Duration `json:"length,omitempty"`
	Count  int           `json:"count"`
	Writer Writer        `json:"writer"`
	// Subject is what the line is about: a peer, a webhook, a process. The table says which.
	Subject string `json:"subject,omitempty"`
	// Domain is set by redaction, whose pseudonym for the subject no longer shows its Owner.
	Domain string `json:"domain,omitempty"`
	// Address is where a connection failed to, and Failure how.
	Address string  `json:"address,omitempty"`
	Failure Failure `json:"failure,omitempty"`
	// Former and Term go with an Election: who led before, and the new term.
	Former string `json:"former,omitempty"`
	Term   int    `json:"term,omitempty"`
	Line   Line   `json:"line"`
	// Hidden means that the user's filter leaves it out. It is evidence all the same.
	Hidden bool `json:"hidden,omitempty"`
}

// Start is when what the fact reports began.
func (f *Fact) Start() time.Time { return f.Time.Add(-f.Length) }

// Owner is the domain of a webhook or an API, which those of one product share.
func (f *Fact) Owner() string {
	if f.Domain != "" {
		return f.Domain
	}
	labels := strings.Split(f.Subject, ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}

// Line cites a line of a log.
type Line struct {
	// Source is FILE:LINE.
	Source string `json:"source,omitempty"`
	// Quote is the line from its message on, less any object's body.
	Quote string `json:"quote,omitempty"`
	// TraceID and SpanID name the span that the line made, if it made one.
	TraceID string `json:"trace_id,omitempty"`
	SpanID  string `json:"span_id,omitempty"`
}

// Failure is how a call failed, as far as its error says.
type Failure string

// The failures. A refusal shows that nothing listens, and a timeout that
// something is slow or cut off. A caller that canceled has only left.
const (
	Refused  Failure = "refused"
	TimedOut Failure = "timed out"
	Canceled Failure = "canceled"
)

// FailureOf reads an error's text.
func FailureOf(text string) Failure {
	has := func(part string) bool { return strings.Contains(text, part) }
	switch {
	case slices.ContainsFunc(refusals, has):
		return Refused
	case has("deadline exceeded"), has("DeadlineExceeded"), has("i/o timeout"), has("timed out"), has("Timeout exceeded"),
		has("handshake timeout"), has("no route to host"), has("Timeout: request"):
		return TimedOut
	case has("canceled"):
		return Canceled
	}
	return ""
}

// The programs that the diagnosis tells apart.
const (
	APIServer = "kube-apiserver"
	Etcd      = "etcd"
	Kine      = "kine"
)

// Writer is the process that logged a line.
type Writer struct {
	Program string `json:"program,omitempty"`
	// Name is its pod, its node or the name that it gave itself.
	Name string `json:"name,omitempty"`
	Node string `json:"node,omitempty"`
	// Member is etcd's id for it.
	Member string `json:"member,omitempty"`
	File   string `json:"file,omitempty"`
}

// NewWriter takes a span's resource. An instance that is only a container's id names nothing that a reader knows.
func NewWriter(service, instance, node, member, file string) Writer {
	if instance == member || containerID.MatchString(instance) {
		instance = ""
	}
	if service == "unknown_service" {
		service = ""
	}
	return Writer{Program: service, Name: instance, Node: node, Member: member, File: file}
}

var containerID = regexp.MustCompile(`^[0-9a-f]{12,64}$`)

// StandardInput is the File of what was piped in.
const StandardInput = "standard input"

// String names the writer for a reader, by its log if by nothing else.
func (w Writer) String() string {
	program := w.Program
	if program == "" {
		program = "the program"
	}
	switch {
	case w.Name != "" && isAddress(w.Name):
		return program + " at " + w.Name
	case w.Name != "":
		return w.Name
	case w.Member != "":
		return "etcd member " + w.Member
	case w.File == "" || w.File == StandardInput:
		return program
	}
	return program + " in " + path.Base(strings.ReplaceAll(w.File, `\`, "/"))
}

// Is reports whether two lines can be from one server, across its restarts.
func (w Writer) Is(other Writer) bool {
	if w.Name != "" && other.Name != "" {
		return w.Name == other.Name
	}
	return w.File == other.File
}

// Place names the writer's machine inside a sentence.
func (w Writer) Place() string {
	switch {
	case w.Node != "":
		return "node " + words.Code(w.Node)
	case w.Name != "":
		return "the node of " + words.Code(w.String())
	case w.Program == Etcd || w.Program == APIServer || w.Program == Kine:
		return w.Program + "'s node"
	}
	return "that node"
}

// isAddress is true of the name of an apiserver that is known only by the address that it advertises.
func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}
