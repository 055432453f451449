package spans

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubelag/kubelag/converter/internal/draft"
	"github.com/kubelag/kubelag/converter/internal/record"
	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/kube"
)

const scopeName = "github.com/kubelag/kubelag/converter"

// resource holds values, not the Origin, so that a rotation does not split one.
type resource struct {
	service, instance, version, member string
	node, namespace, pod, container    string
	pid                                int
	passedOn                           string
}

// writer is what a resource follows from. It is much quicker to compare than one.
type writer struct {
	origin  *record.Origin
	process *record.Process
	pid     int
	service string
}

// resources are kept from batch to batch.
type resources struct {
	byValue  map[resource]*draft.Resource
	byWriter map[writer]*draft.Resource
	// inBatch are those that have an Index.
	inBatch []*draft.Resource
	// last is that of lastRecord, which most often gives the next span too.
	last       *draft.Resource
	lastRecord *record.Record
	lastWriter writer
}

const (
	// maxWriters is more processes than a control plane has at one time.
	maxWriters = 1024
	notInBatch = -1
)

func (rs *resources) startBatch() {
	if rs.byWriter == nil || len(rs.byWriter) > maxWriters {
		*rs = resources{byValue: map[resource]*draft.Resource{}, byWriter: map[writer]*draft.Resource{}}
	}
	for _, r := range rs.inBatch {
		r.Index = notInBatch
	}
	rs.inBatch, rs.lastRecord = rs.inBatch[:0], nil
}

// resourceOf returns the process that wrote r.
func (b *Builder) resourceOf(r *record.Record) *draft.Resource {
	rs := &b.resources
	if r == rs.lastRecord {
		return rs.last
	}
	rs.lastRecord = r
	if w := (writer{r.Origin, r.Process, r.PID, serviceOf(r)}); w != rs.lastWriter {
		rs.last, rs.lastWriter = b.findResource(w, r), w
	}
	if rs.last.Index == notInBatch {
		rs.last.Index = len(rs.inBatch)
		rs.inBatch = append(rs.inBatch, rs.last)
	}
	return rs.last
}

func (b *Builder) findResource(w writer, r *record.Record) *draft.Resource {
	rs := &b.resources
	if found := rs.byWriter[w]; found != nil {
		return found
	}
	key := describeWriter(r, w.service)
	if rs.byValue[key] == nil {
		rs.byValue[key] = b.newResource(key, r.Origin.Resource)
	}
	rs.byWriter[w] = rs.byValue[key]
	return rs.byValue[key]
}

// WriterOf returns the process that wrote a line with no span. Program is set if only one program writes that line.
func WriterOf(r *record.Record, program string) fact.Writer {
	key := describeWriter(r, cmp.Or(program, serviceOf(r)))
	return fact.NewWriter(key.service, key.instance, key.node, key.member, r.Origin.File)
}

func describeWriter(r *record.Record, service string) resource {
	o, p := r.Origin, cmp.Or(r.Process, &record.Process{})
	key := resource{service: service, node: o.Node, namespace: o.Namespace, pod: o.Pod, container: o.Container, pid: r.PID}
	// k3s has several programs in one log.
	if p.Program == "" || p.Program == key.service {
		key.instance = p.Name
		key.version = p.Version
		key.member = p.MemberID
	}
	key.instance = cmp.Or(o.Pod, o.Node, key.instance, key.member, o.Instance)
	if len(o.Resource) > 0 {
		for _, name := range slices.Sorted(maps.Keys(o.Resource)) {
			key.passedOn += name + "\x00" + o.Resource[name] + "\x00"
		}
	}
	return key
}

func (b *Builder) newResource(key resource, passedOn map[string]string) *draft.Resource {
	s := &draft.Resource{Scope: scopeName, Index: notInBatch}
	for _, extra := range []map[string]string{b.Resource, passedOn} {
		for _, name := range slices.Sorted(maps.Keys(extra)) {
			s.Text(record.Clean(name), record.Clean(extra[name]))
		}
	}
	s.Text(attr.ServiceName, key.service)
	s.Text(attr.ServiceInstance, key.instance)
	s.Text(attr.ServiceVersion, key.version)
	s.Text(attr.Cluster, record.Clean(cmp.Or(passedOn[attr.Cluster], b.Cluster)))
	s.Text(attr.Node, key.node)
	s.Text(attr.Namespace, key.namespace)
	s.Text(attr.Pod, key.pod)
	s.Text(attr.Container, key.container)
	s.Text(attr.Member, key.member)
	s.Number(attr.ProcessPID, key.pid)
	return s
}

// serviceOf names the program that wrote r: by what it wrote, if only one
// program writes that, and otherwise by what is around it.
func serviceOf(r *record.Record) string {
	switch {
	case r.Call != nil && r.Call.From == record.SQLLine:
		return record.Kine
	case r.Call != nil, r.Event != nil && isEtcdEvent(r):
		return record.Etcd
	case r.Request != nil, r.Note != nil, r.Block != nil && (kube.RoleOf(r.Block.Name) != kube.Foreign || r.Block.AuditID != ""):
		// An aggregated server writes the same, in a container of its own.
		if name := workload(r.Origin); name != "" && !strings.Contains(name, record.APIServer) && !isBundle(name) {
			return name
		}
		return record.APIServer
	}
	program := ""
	if r.Process != nil && r.Process.Program != record.Etcd {
		program = r.Process.Program
	}
	switch {
	case r.Controller != nil:
		return cmp.Or(workload(r.Origin), r.Controller.Manager, r.Origin.Program, program, "controller-manager")
	case r.Block != nil && r.Block.Name == "Scheduling":
		return "kube-scheduler"
	case r.Block != nil && strings.Contains(r.Block.Name, "ClusterIP"):
		return record.APIServer
	}
	return cmp.Or(workload(r.Origin), r.Origin.Program, program, "unknown_service")
}

func isEtcdEvent(r *record.Record) bool {
	switch r.Event.Kind {
	case attr.ProcessStart:
		return r.Process.Program == record.Etcd
	case attr.LeaseLost, attr.Throttled, attr.RoundTrip:
		return false
	}
	return true
}

// isBundle knows the distributions that run the apiserver inside a larger program.
func isBundle(name string) bool {
	return slices.ContainsFunc([]string{"k3s", "k3d", "k0s", "rke2", "kubelite", "hyperkube", "syncer"},
		func(bundle string) bool { return strings.Contains(name, bundle) })
}

// generated is what a Deployment or a StatefulSet adds to its pods' names.
var generated = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2-9]{6,10})?-[bcdfghjklmnpqrstvwxz2-9]{5}$|-\d+$`)

// workload is the container's name, or the pod's where that says nothing.
func workload(o *record.Origin) string {
	switch o.Container {
	case "", "manager", "controller", "operator":
		if o.Pod != "" {
			return generated.ReplaceAllString(o.Pod, "")
		}
	}
	return o.Container
}
