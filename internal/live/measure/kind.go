package measure

import (
	"net/http"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/kube"
	"github.com/kubelag/kubelag/internal/model/traffic"
)

// kind is the labels of kubelag.request.duration.
type kind struct {
	verb, group, resource, subresource, statusClass string
}

const (
	// otherVerb stands for a made-up method, as in the semantic conventions for HTTP.
	otherVerb = "_OTHER"
	// clientError is the class of a request for a made-up path.
	clientError = "4xx"
)

func kindOfRequest(r *traffic.Request) kind {
	// Details would also take the query apart, which allocates.
	path, _, _ := strings.Cut(r.URI, "?")
	return newKind(r.Verb, kube.ParsePath(path), r.Status)
}

// kindOfSpan gives what kindOfRequest gave for the request of a span with these attributes.
func kindOfSpan(attributes pcommon.Map) kind {
	target := kube.Target{
		Path: textOf(attributes, attr.Path), Group: textOf(attributes, attr.Group),
		Resource: textOf(attributes, attr.Resource), Subresource: textOf(attributes, attr.Subresource),
	}
	status := 0
	if value, found := attributes.Get(attr.StatusCode); found {
		status = int(value.Int())
	}
	return newKind(textOf(attributes, attr.Verb), target, status)
}

func textOf(attributes pcommon.Map, key string) string {
	if value, found := attributes.Get(key); found {
		return value.Str()
	}
	return ""
}

func newKind(verb string, target kube.Target, status int) kind {
	if kube.Method(verb) == "" {
		verb = otherVerb
	}
	resource := target.Resource
	if resource == "" {
		details := traffic.Details{Target: target}
		resource = details.What() // such as /readyz
	}
	return kind{verb, label(target.Group), label(resource), label(target.Subresource), classOf(status)}
}

var classes = [...]string{1: "1xx", 2: "2xx", 3: "3xx", 4: clientError, 5: "5xx"}

// classOf sets 429 apart, since it is the server's refusal under load and no fault of the request.
func classOf(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "429"
	case status < 100 || status >= 600:
		return "unknown"
	}
	return classes[status/100]
}

func (k kind) clone() kind {
	return kind{strings.Clone(k.verb), strings.Clone(k.group), strings.Clone(k.resource), strings.Clone(k.subresource), k.statusClass}
}

func (k kind) put(attributes pcommon.Map) {
	putText(attributes, attr.Verb, k.verb)
	putText(attributes, attr.Group, k.group)
	putText(attributes, attr.Resource, k.resource)
	putText(attributes, attr.Subresource, k.subresource)
	putText(attributes, statusClassKey, k.statusClass)
}
