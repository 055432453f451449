package redact

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/kubelag/kubelag/internal/model/fact"
)

// This file lists what is the same in every cluster, and so survives.

func set(members ...string) map[string]bool {
	s := make(map[string]bool, len(members))
	for _, m := range members {
		s[m] = true
	}
	return s
}

var (
	programs = set("kube-apiserver", "etcd", "kine", "kubelet", "kubectl", "kube-scheduler", "kube-controller-manager",
		"kube-proxy", "coredns", "controller-manager", "unknown_service", "k3s", "kubelite", "k8s-dqlite",
		"microk8s.daemon-kubelite", "microk8s.daemon-k8s-dqlite", "snap.microk8s.daemon-kubelite", "snap.microk8s.daemon-k8s-dqlite")
	systemUsers  = set("system:apiserver", "system:kube-controller-manager", "system:kube-scheduler", "system:kube-proxy", "system:anonymous")
	verbs        = set("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "connect", "post", "put", "head", "options")
	subresources = set("status", "scale", "binding", "eviction", "exec", "attach", "log", "portforward", "proxy", "token", "finalize",
		"approval", "ephemeralcontainers", "resize")
	wellKnownPaths = set("api", "apis", "healthz", "livez", "readyz", "metrics", "openapi", "version")
	addOnGroups    = set("metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io", "gateway.networking.k8s.io", "snapshot.storage.k8s.io")
	// storageNames stand in keys where a resource does.
	storageNames = set("minions", "specs", "controllers", "ingress", "podsecuritypolicy", "masterleases", "health", "ranges", "compact_rev_key")
	// fieldKeys are those of the apiserver's and client-go's traces.
	fieldKeys = set(strings.Fields(`Depth ID Reason UID configuration continue count custom-resource-definition desired-api-version
		encoder err error group key len limit mediaType method name namespace object-count operation protocol resource resource-version
		resourceVersion resourceVersionMatch size subresource transformer.provider.name type url`)...)
)

// spanNames holds the names of traces, steps, calls, annotations and events, one a line.
var spanNames = set(strings.Split(`About to Encode
About to Get from storage
About to List from storage
About to apply patch
About to check admission control
About to convert to expected version
About to delete object from database
About to store object in database
About to write a response
Call conversion webhook
Call mutating webhook
Call validating webhook
Conversion done
Create
Create etcd3
DEK decryption succeeded
DNS lookup
Decoded delete options
Delete
DeltaFIFO Pop Process
Encode succeeded
Filtered items
Get
Get call failed
Get call succeeded
Get etcd3
GetToList etcd3
GuaranteedUpdate etcd3
List
List etcd3
List(recursive=false) etcd3
List(recursive=true) etcd3
Listed items from cache
Listing from storage done
Object deleted from database
Object stored in database
Objects listed
Patch
Ready
RealFIFO Pop Process
Recorded the audit event
Reflector ListAndWatch
Reflector WatchList
Request completed
Resized result
Retry value restored
Scheduling
SerializeObject
Trace
Transaction committed
Transaction prepared
TransformFromStorage with envelopeTransformer
TransformToStorage failed
TLS handshake
TransformToStorage succeeded
TransformToStorage with envelopeTransformer
Transformed response object
Txn call completed
Txn call failed
Txn call finished
Txn call succeeded
Update
WatchList
WatchServer.HandleHTTP
Write call succeeded
Write to database call failed
Write to database call finished
Write to database call succeeded
Writing http response done
Writing initial events done
agreement among raft nodes before linearized reading
allocate dynamic ClusterIP address
apf-queue-wait
applied index is now lower than readState.Index
apply
assemble the response
attach lease to kv pair
authentication
authorization
before handler
cacher list
cacher.Get
cacher.GetList
cacher.GuaranteedUpdate
cacher.Watch
check and update compact revision
check requests
client-side throttling
compact
compaction
compare
count revisions from in-memory index tree
debug
decode succeeded
decode-response-object
defragment
defragmentation
delete_range
dial
error
etcd
etcdserverpb.KV/Compact
etcdserverpb.KV/Range
etcdserverpb.KV/Txn
etcdserverpb.Lease/LeaseGrant
filter and sort the key-value pairs
get authentication metadata
get key's previous created_revision and leaseID
get previous kv pair
getCurrentRV success
impersonation
info
initial value restored
iptables ChainExists
iptables restore
iptables save
late heartbeat
leader change
leader lease lost
lease_grant
lease_revoke
limitedReadBody succeeded
linearizableReadLoop
marshal mvccpb.KeyValue
mutating-webhook
physically apply compaction
physically toApply compaction
process raft request
process start
range
range keys from bolt db
range keys from in-memory index tree
read index received
response-write
schedule compaction
serialize-response-object
server processing
slow fdatasync
store kv pair into bolt db
total
transaction
transform-response-object
validating-webhook
warn
watchCache fresh enough
webhook failure`, "\n")...)

// vocabulary holds the words that survive in free text: those of the errors of
// Kubernetes, etcd, gRPC and Go, and their well-known ports. Words
// that people also like as names, such as "cache" or "web", are left out.
var vocabulary = set(strings.Fields(`
a abort activity admission after again allotted allowed already an and apiserver apply are at available be been before
but by call called calling can canceled cancelled cannot certificate changed changes clone closed code compacted
complete completed condition conflict connect connection context could create deadline delete denied desc dial did
does done due eof err error etcd etcd3 etcdserver exceeded exists expired failed failing failure false find for
forbidden found from fulfilled get getting handler handling has have host i/o in internal invalid is kind large later
latest leader limit list listandwatch listed many may modified no not object objects occurred of on operation or out
outlived patch peer please pop possibly post post-timeout previous process processing put quota read ready reason
reconcile reconciled reconciler reconciling reflector refused rejected rejection request requests requeueing reset
resource response return returned route rpc s server space status still successful successfully such tcp the time timed
timeout tls to too true try unable unauthorized unavailable unexpected unknown unreachable update version waiting was
watchlist webhook while with within write x509 your deltafifo realfifo scheduling trace extracted saved synced syncwith

compare count_only key keys_only lease mod mod_revision range_end request_delete_range request_put request_range
revision success target txn value value_size continue dryrun fieldmanager fieldselector labelselector resourceversion
resourceversionmatch timeoutseconds watch allowwatchbookmarks

2379 2380 6443 8443 9443 10250
`)...)

// loggedWords holds the words of the lines that are quoted as evidence, and of their keys.
var loggedWords = wordsOf(slices.Concat(fact.Texts(), slices.Collect(maps.Keys(spanNames)), []string{`
accept actual agent anon-rss audit-id authenticator authorizer balancer code content count database detail duration elected end err
exceeded-duration expected-duration http https http/1.1 http/2.0 less level local-member-id locked logger mvcc peer-id prefix protocol
raft.node range_begin read-only remote remote-peer-id requesturi response_count response_revision retry-timeout retrying scope sec size
spent start step_count steps sync term than throttling took total-vm transport type unhandled unhandlederror url user user-agent useragent verb
deadlineexceeded resourceexhausted rpctypes.etcderror metav1.status priority fairness waited slow sql lost kill memory`}))

func wordsOf(texts []string) map[string]bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`:;,()[]='`, r) }
	return set(strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), isSeparator)...)
}
