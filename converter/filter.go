package converter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/kubelag/kubelag/converter/internal/join"
	"github.com/kubelag/kubelag/internal/model/kube"
)

// Filter keeps or drops whole trees. A tree must pass every field that is set,
// and any one value of a list. The lists describe requests, so setting one drops
// all other trees, except that Namespaces and Names also keep reconciles.
type Filter struct {
	// Since and Until keep the trees that overlap that time.
	Since, Until time.Time
	MinDuration  time.Duration
	// Verbs are the audit log's: get, list, create, update, patch, delete, …
	Verbs []string
	// Resources are written "pods", "pods/status" or "deployments.apps", or as kubectl shortens them.
	Resources  []string
	Namespaces []string
	Users      []string
	// UserAgents match any part of the user agent.
	UserAgents []string
	// Statuses are written "504", "5xx" or "error".
	Statuses []string
	// AuditIDs are kept however quick the request was. A trace id serves as well.
	AuditIDs []string
	// Names are objects, written "web" or "shop/web", whose requests are kept however quick.
	// Beside them, Resources keeps the reconciles of those resources too.
	Names []string
}

var statusPattern = regexp.MustCompile(`^(?:[1-5](?:\d\d|xx)|error)$`)

func (f *Filter) validate() error {
	for _, status := range f.Statuses {
		if !statusPattern.MatchString(status) {
			return fmt.Errorf("status %q is not a code such as 504, a class such as 5xx, or error", status)
		}
	}
	if !f.Until.IsZero() && f.Until.Before(f.Since) {
		return errors.New("until is before since")
	}
	if f.MinDuration < 0 {
		return errors.New("the minimum duration must not be negative")
	}
	return nil
}

// condition is one field of a Filter.
type condition int

const (
	byTime condition = iota
	byDuration
	byVerb
	byResource
	byNamespace
	byUser
	byUserAgent
	byStatus
	byID
	byName
	conditions
)

// passed says which conditions a tree meets. One that is not set is met.
type passed [conditions]bool

func (p passed) all() bool { return !slices.Contains(p[:], false) }

func (f *Filter) isEmpty() bool { return !f.choosesWork() && f.Since.IsZero() && f.Until.IsZero() }

// choosesWork reports whether the filter asks for more than a time.
func (f *Filter) choosesWork() bool {
	lists := len(f.Verbs) + len(f.Resources) + len(f.Namespaces) + len(f.Users) + len(f.UserAgents) + len(f.Statuses) + len(f.AuditIDs)
	return lists > 0 || len(f.Names) > 0 || f.MinDuration > 0
}

// keepsFactAt treats a fact as a tree with no length that is no request.
func (f *Filter) keepsFactAt(t time.Time) bool {
	return !f.choosesWork() && !t.Before(f.Since) && (f.Until.IsZero() || !t.After(f.Until))
}

func (f *Filter) test(t join.Tree, trace pcommon.TraceID) passed {
	start, end := t.Times()
	facts := &join.Facts{}
	if t.Request != nil && t.Request.IsRequest() {
		facts = t.Request.Facts()
	} else if t.Reconcile != nil {
		facts.Namespace = t.Reconcile.About.Namespace
		facts.Name = t.Reconcile.About.Name
	}
	p := f.testWork(start.UTC(), end.UTC(), facts, trace.String())
	if t.Reconcile != nil && len(f.Names) > 0 {
		p[byResource] = f.admitsKind(t.Reconcile.About.Kind)
	}
	return p
}

func (f *Filter) testWork(start, end time.Time, facts *join.Facts, traceID string) (p passed) {
	p[byTime] = !end.Before(f.Since) && (f.Until.IsZero() || !start.After(f.Until))
	p[byDuration] = end.Sub(start) >= f.MinDuration
	p[byVerb] = anyOf(f.Verbs, func(verb string) bool { return strings.EqualFold(verb, facts.Verb) })
	p[byResource] = anyOf(f.Resources, facts.Is)
	p[byNamespace] = anyOf(f.Namespaces, func(name string) bool { return name == facts.Namespace })
	p[byName] = len(f.Names) == 0 || f.names(facts)
	p[byUser] = anyOf(f.Users, func(name string) bool { return name == facts.User || name == facts.Impersonated })
	p[byUserAgent] = anyOf(f.UserAgents, func(part string) bool { return strings.Contains(facts.UserAgent, part) })
	p[byStatus] = anyOf(f.Statuses, func(status string) bool { return isStatus(status, facts) })
	p[byID] = anyOf(f.AuditIDs, func(id string) bool {
		return kube.ShortAuditID(id) == kube.ShortAuditID(facts.AuditID) || asTraceID(id) == traceID
	})
	return p
}

// asTraceID writes a UUID or a trace id as a trace id is printed.
func asTraceID(id string) string { return strings.ToLower(strings.ReplaceAll(id, "-", "")) }

// idSpellings lists the ways in which the logs may have the AuditIDs.
func (f *Filter) idSpellings() []string {
	spellings := slices.Clone(f.AuditIDs)
	for _, id := range f.AuditIDs {
		if hex := asTraceID(id); len(hex) == 2*len(pcommon.TraceID{}) {
			uuid := strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
			spellings = append(spellings, hex, uuid, strings.ToUpper(uuid))
		}
	}
	return spellings
}

func anyOf(values []string, matches func(string) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, matches)
}

func isStatus(status string, f *join.Facts) bool {
	code := strconv.Itoa(f.Status)
	return status == code || status == code[:1]+"xx" || status == "error" && f.Failed()
}

// worthKeeping applies to a request that only an audit event or an HTTP line shows.
func (s *Settings) worthKeeping(q *join.Request) bool {
	r := q.Timing()
	if r.Request == nil || q.Candidate || len(q.Blocks())+len(q.Calls)+len(q.Notes)+len(q.Forwarded) > 0 {
		return true
	}
	f := q.Facts()
	if s.Filter.names(f) {
		return true
	}
	return r.Length >= s.threshold() && (s.KeepStreams || !f.Streams()) || f.Failed() || kube.Sampled(f.AuditID)
}
