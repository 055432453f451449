package kubelagconnector

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/model/attr"
)

// record is a log record, copied out of the caller's batch.
type record struct {
	converter.Line
	from                *source
	observed, timestamp pcommon.Timestamp
	arrived             time.Time
}

func (r *record) size() int { return len(r.Text) + 128 }

type source struct {
	converter.Source
	key string
}

// pathKeys are the attributes of a record that tell apart the files of one resource.
var pathKeys = []string{attr.File, "log.file.name"}

func recordsOf(logs plog.ResourceLogs) (records []record) {
	resource, identity := map[string]string{}, ""
	for key, value := range logs.Resource().Attributes().All() {
		resource[key] = value.AsString()
	}
	for _, key := range slices.Sorted(maps.Keys(resource)) {
		identity += "\x00" + key + "=" + resource[key]
	}
	var from *source
	for _, scope := range logs.ScopeLogs().All() {
		for _, l := range scope.LogRecords().All() {
			if path := pathOf(l); from == nil || from.Path != path {
				from = &source{converter.Source{Path: path, Resource: resource}, path + identity}
			}
			r := record{Line: converter.Line{Text: textOf(l)}, from: from, observed: l.ObservedTimestamp(), timestamp: l.Timestamp()}
			if number, ok := l.Attributes().Get(attr.Line); ok {
				r.Number = int(number.Int())
			}
			// The observed time says nothing of a line that was read from a backlog.
			if r.timestamp != 0 {
				r.Time = r.timestamp.AsTime()
			}
			records = append(records, r)
		}
	}
	return records
}

func pathOf(l plog.LogRecord) string {
	for _, key := range pathKeys {
		if path, ok := l.Attributes().Get(key); ok {
			return path.AsString()
		}
	}
	return ""
}

// textOf undoes a parser, since the converter reads any JSON record by its usual fields.
func textOf(l plog.LogRecord) []byte {
	body := l.Body()
	if body.Type() == pcommon.ValueTypeBytes {
		return body.Bytes().AsRaw()
	}
	text := body.AsString()
	if !wasParsed(l.Attributes()) || strings.Contains(text[:min(len(text), 96)], `{"`) || strings.Contains(text, ".go:") {
		return []byte(text)
	}
	fields := l.Attributes().AsRaw()
	if _, ok := fields["msg"]; !ok && text != "" {
		fields["msg"] = text
	}
	if _, ok := fields["ts"]; !ok && l.Timestamp() != 0 {
		fields["ts"] = l.Timestamp().AsTime().Format(time.RFC3339Nano)
	}
	if encoded, err := json.Marshal(fields); err == nil {
		return encoded
	}
	return []byte(text)
}

// wasParsed reports whether a JSON line's fields have been moved into the attributes.
func wasParsed(attributes pcommon.Map) bool {
	return slices.ContainsFunc([]string{"caller", "auditID", "reconcileID"}, func(key string) bool {
		_, ok := attributes.Get(key)
		return ok
	})
}
