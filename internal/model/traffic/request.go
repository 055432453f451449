// Package traffic counts every request of the audit or HTTP log, however quick,
// in bounded memory: exact counts, and quantiles within 1%.
package traffic

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kubelag/kubelag/internal/model/kube"
)

// Log is the kind of log that a request is known from.
type Log uint8

// Only an audit log names users. Trace blocks show only slow requests, and stand in where there is no other log.
const (
	AuditLog Log = iota
	HTTPLog
	TraceBlocks
)

// Request is one request that has ended.
type Request struct {
	Log     Log
	End     time.Time
	Length  time.Duration
	Status  int
	AuditID string
	// Verb is the audit log's, whichever log this is from.
	Verb                          string
	User, Impersonated, UserAgent string
	URI                           string
	// Rewritten means that the log leaves out the query, and the length of a quick request, as GKE does.
	Rewritten bool
	// Created is the name of an object that the request created, which its URI lacks.
	Created string
	// Annotated means that the log says where the time went. Excused is then the time in webhooks and in the queue.
	Annotated bool
	Excused   time.Duration
	// Instance is the apiserver's pod or node, if that is known. Server is that, or else its log.
	Instance, Server string
	File             string
	Line             int
	// Hidden means that the user's filter leaves it out.
	Hidden bool

	details    Details
	hasDetails bool
}

// Details are what takes time to work out, and many counts do not need.
type Details struct {
	kube.Target
	// Selector is the text of the request's selectors, and Selects their kind.
	Selector string
	Selects  Selects
	// Limited means that a list asks for a page, and Continued that it is not the first.
	Limited, Continued bool
	// Cached means that a read accepts what the watch cache has, and AnyAge however old that is, as an informer's first list does.
	Cached, AnyAge bool
	// Refills means that a watch begins with every object, as a list would.
	Refills bool
	// BuiltIn means that the client is part of Kubernetes.
	BuiltIn bool
}

// Selects is the kind of a request's selector. A name and a node are indexed, and so are cheap.
type Selects string

// The kinds of selector, the narrowest first.
const (
	ByName  Selects = "name"
	ByNode  Selects = "node"
	ByLabel Selects = "label"
	ByField Selects = "field"
)

// Details works them out once. Redaction changes them in place.
func (r *Request) Details() *Details {
	if r.hasDetails {
		return &r.details
	}
	r.hasDetails = true
	d := &r.details
	*d = Details{Target: kube.ParseURI(r.URI), BuiltIn: kube.IsBuiltInClient(r.User, r.Program())}
	d.Name = cmp.Or(d.Name, r.Created)
	for param := range strings.SplitSeq(d.Query, "&") {
		d.readParam(param)
	}
	return d
}

func (d *Details) readParam(param string) {
	key, value, _ := strings.Cut(param, "=")
	if value == "" {
		return
	}
	switch key {
	case "limit":
		d.Limited = value != "0"
	case "continue":
		d.Continued = true
	case "resourceVersion":
		d.Cached = true
		d.AnyAge = value == "0"
	case "sendInitialEvents":
		d.Refills = value == "true"
	case "labelSelector":
		d.Selector += value
		d.Selects = cmp.Or(d.Selects, ByLabel)
	case "fieldSelector":
		d.Selector += value
		switch {
		case strings.HasPrefix(value, "metadata.name%3D"), strings.HasPrefix(value, "metadata.name="):
			d.Selects = ByName
		case strings.Contains(value, "spec.nodeName%3D"), strings.Contains(value, "spec.nodeName="):
			d.Selects = ByNode
		default:
			d.Selects = cmp.Or(d.Selects, ByField)
		}
	}
}

// Start is when the request arrived.
func (r *Request) Start() time.Time { return r.End.Add(-r.Length) }

// Source is FILE:LINE.
func (r *Request) Source() string { return r.File + ":" + strconv.Itoa(r.Line) }

// Quote stands for the request's line, which has no body and no command then.
func (r *Request) Quote() string {
	d := r.Details()
	return fmt.Sprintf("verb=%q requestURI=%q user=%q code=%d", r.Verb, strings.TrimSuffix(d.Path+"?"+d.Query, "?"), r.User, r.Status)
}

// Failed reports whether the server failed the request, or refused it under load.
func (r *Request) Failed() bool { return kube.Failed(r.Status) }

// Reads is true of a get and a list.
func (r *Request) Reads() bool { return r.Verb == "get" || r.Verb == "list" }

// Writes reports whether the request changes something.
func (r *Request) Writes() bool { return kube.Writes(r.Verb) }

// Streams reports whether the request stays open by design, and so has no latency.
func (r *Request) Streams() bool {
	return r.Verb == "watch" || (r.hasDetails || kube.MayStream(r.URI)) && r.Details().Streams()
}

// Program is the user agent less its version.
func (r *Request) Program() string { return kube.ProgramOf(r.UserAgent) }

// Client is who sent a request. All nodes are one client, since they do the same work.
type Client struct {
	Program string
	User    string
}

// AllNodes is the User of the nodes' Client.
const AllNodes = "system:node:*"

// Client returns who sent the request.
func (r *Request) Client() Client {
	if strings.HasPrefix(r.User, "system:node:") {
		return Client{r.Program(), AllNodes}
	}
	return Client{r.Program(), r.User}
}

func (c Client) String() string {
	return cmp.Or(kube.ClientName(c.Program, c.User), kube.NoClient)
}

// What names a resource as kubectl does, "deployments.apps/status", or else the start of a path, "/readyz".
func (d *Details) What() string {
	if d.Resource == "" {
		first, _, _ := strings.Cut(strings.TrimPrefix(d.Path, "/"), "/")
		return d.Path[:min(len(first)+1, len(d.Path))]
	}
	what := d.Resource
	if d.Group != "" {
		what += "." + d.Group
	}
	if d.Subresource != "" {
		what += "/" + d.Subresource
	}
	return what
}

// Object is "namespace/name", or "" for a request that names none.
func (d *Details) Object() string {
	if d.Name == "" || d.Namespace == "" {
		return d.Name
	}
	return d.Namespace + "/" + d.Name
}

// The scopes, as the apiserver's metrics have them.
const (
	ObjectScope    = "object"
	NamespaceScope = "namespace"
	ClusterScope   = "cluster"
)

// Scope says how much a request addresses, or "" for a path that is no resource.
func (d *Details) Scope() string {
	switch {
	case d.Resource == "":
		return ""
	case d.Name != "", d.Selects == ByName:
		return ObjectScope
	case d.Namespace != "":
		return NamespaceScope
	}
	return ClusterScope
}
