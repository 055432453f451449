package view

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
)

// trace is a tree as the page reads it. Times are in microseconds, which JavaScript holds exactly.
type trace struct {
	row   row
	spans json.RawMessage
}

type row struct {
	TraceID string `json:"trace"`
	SpanID  string `json:"span"`
	Start   int64  `json:"start"`
	Length  int64  `json:"length"`
	AtLeast bool   `json:"atLeast,omitempty"`
	Name    string `json:"name"`
	Object  string `json:"object,omitempty"`
	Who     string `json:"who"`
	Status  string `json:"status,omitempty"`
	Error   string `json:"error,omitempty"`
	Layer   string `json:"layer"`
	AuditID string `json:"audit,omitempty"`
}

// span has short keys, and numbers for the texts that repeat, since a page may hold a million.
type span struct {
	Name       int     `json:"n"`
	Start      int64   `json:"s"`
	Length     int64   `json:"d"`
	Resource   int     `json:"r"`
	Attributes pairs   `json:"a"`
	Error      *string `json:"e,omitempty"`
	Events     []event `json:"v,omitempty"`
	Dropped    uint32  `json:"x,omitempty"`
	Links      []link  `json:"l,omitempty"`
	Children   []span  `json:"c,omitempty"`
}

type pairs map[int]string

type event struct {
	Name       string `json:"n"`
	Start      int64  `json:"s"`
	Attributes pairs  `json:"a"`
}

type link struct {
	TraceID    string `json:"t"`
	SpanID     string `json:"i"`
	Attributes pairs  `json:"a"`
}

// names numbers the texts that repeat.
type names struct {
	list    []string
	numbers map[string]int
}

func (n *names) number(text string) int {
	number, known := n.numbers[text]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int{}
		}
		text = strings.Clone(text)
		number, n.numbers[text], n.list = len(n.list), len(n.list), append(n.list, text)
	}
	return number
}

func (n *names) trace(root *tree.Span) trace {
	_, layer := tree.ByLayer(root.OwnTimes())
	r := row{
		TraceID: root.TraceID().String(), SpanID: root.SpanID().String(), Start: root.Start().UnixMicro(), Length: root.Slowness().Microseconds(),
		Name: root.Name(), Object: root.Object(), Who: root.Client(), Status: root.Text(attr.StatusCode) + root.Text(attr.Outcome),
		Error: root.Status().Message(), Layer: layer, AuditID: root.Text(attr.AuditID), AtLeast: root.Text(attr.Estimated) == attr.Length,
	}
	if !root.IsRequest() {
		r.Who = root.Service()
	}
	origin, _ := root.Extent()
	spans, _ := json.Marshal(n.span(root, origin)) // strings and numbers always encode
	return trace{r, spans}
}

func (n *names) span(s *tree.Span, origin time.Time) span {
	resource, _ := json.Marshal(n.pairs(s.Resource.Attributes())) // as above
	out := span{
		Name: n.number(s.Name()), Start: s.Start().Sub(origin).Microseconds(), Length: s.Duration().Microseconds(),
		Resource: n.number(string(resource)), Attributes: n.pairs(s.Attributes()), Dropped: s.DroppedEventsCount(),
	}
	if s.Failed() {
		out.Error = new(s.Status().Message())
	}
	for _, e := range s.Events().All() {
		out.Events = append(out.Events, event{e.Name(), e.Timestamp().AsTime().Sub(origin).Microseconds(), n.pairs(e.Attributes())})
	}
	for _, l := range s.Links().All() {
		out.Links = append(out.Links, link{l.TraceID().String(), l.SpanID().String(), n.pairs(l.Attributes())})
	}
	ties := s.Ties()
	for _, child := range s.Children {
		drawn := n.span(child, origin)
		// The page says how sure a request under a reconcile is, as it does of a call under a request.
		i := slices.IndexFunc(ties, func(t tree.Tie) bool { return t.Request == child.SpanID() })
		if i >= 0 {
			drawn.Attributes[n.number(attr.JoinEvidence)] = ties[i].Evidence
			drawn.Attributes[n.number(attr.JoinConfidence)] = strconv.FormatFloat(ties[i].Confidence, 'f', -1, 64)
		}
		out.Children = append(out.Children, drawn)
	}
	return out
}

func (n *names) pairs(attributes pcommon.Map) pairs {
	out := make(pairs, attributes.Len())
	for key, value := range attributes.All() {
		out[n.number(key)] = value.AsString()
	}
	return out
}
