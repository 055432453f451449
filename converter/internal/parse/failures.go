package parse

import (
	"regexp"
	"strings"
	"time"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

var timeoutLine = &format{
	name: "timeout line",
	starts: []string{"timeout or abort while handling", "Timeout or abort while handling",
		"post-timeout activity", "Post-timeout activity"},
	parse: parseTimeout,
}

var (
	oldTimeout     = regexp.MustCompile(`handling: (\w+) "(.*)"`)
	oldPostTimeout = regexp.MustCompile(`time-elapsed: (\S+), (\w+) "(.*)" result`)
)

func parseTimeout(l *logLine) (*record.Record, error) {
	note := &record.Note{Kind: record.Timeout, Message: "timeout or abort while handling"}
	if m := oldPostTimeout.FindStringSubmatch(l.Message); m != nil {
		l.Fields = append(l.Fields, record.Field{Key: "timeElapsed", Value: m[1]})
		note.Method, note.URI = m[2], m[3]
	} else if m := oldTimeout.FindStringSubmatch(l.Message); m != nil {
		note.Method, note.URI = m[1], m[2]
	} else {
		if _, pairs, ok := strings.Cut(l.Message, "handling: "); ok {
			l.Fields = envelope.Pairs(pairs, l.Fields)
		}
		note.Method = l.Fields.Get("method")
		note.URI = l.Fields.Get("URI", "path")
		note.AuditID = l.Fields.Get("auditID", "audit-ID")
	}
	if note.URI == "" {
		return nil, nil
	}
	// Past the timeout, the record runs from the timeout to the handler's return.
	var elapsed time.Duration
	if strings.Contains(l.Message, "ost-timeout") {
		note.Kind, note.Message = record.PostTimeout, "the handler outlived the request's timeout"
		elapsed, _ = l.duration("timeElapsed")
	}
	r := l.ending(elapsed)
	r.Note = note
	return r, nil
}

// Failing open also logs the error on a second line, which is left out.
var webhookFailure = &format{
	name:   "webhook failure",
	starts: []string{"Failed calling webhook, failing ", "rejected by webhook "},
	parse:  parseWebhookFailure,
}

var (
	failedWebhook   = regexp.MustCompile(`(?s)^Failed calling webhook, failing (open|closed) (\S+): (.*)`)
	rejectedWebhook = regexp.MustCompile(`^rejected by webhook "([^"]+)"`)
)

func parseWebhookFailure(l *logLine) (*record.Record, error) {
	r := l.ending(0)
	if m := failedWebhook.FindStringSubmatch(l.Message); m != nil {
		r.Note = &record.Note{Kind: record.WebhookFailed, Closed: m[1] == "closed", Webhook: m[2], Message: m[3]}
	} else if m := rejectedWebhook.FindStringSubmatch(l.Message); m != nil {
		// The rest is a dump of the status, which may quote the object.
		r.Note = &record.Note{Kind: record.WebhookRejected, Webhook: m[1], Message: m[0]}
	} else {
		return nil, nil
	}
	return r, nil
}
