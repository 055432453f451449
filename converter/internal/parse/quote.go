package parse

import (
	"strings"

	"github.com/kubelag/kubelag/converter/internal/envelope"
	"github.com/kubelag/kubelag/converter/internal/record"
)

// bodyMarks are where an object's content, or a secret, can begin in a line. The quote ends there.
var bodyMarks = []string{
	"{ObjectMeta", "{TypeMeta", "&errors.StatusError", `"metadata":{`, `\"metadata\":{`, // an object that a message dumps
	`value:"`, `value:\"`, "authenticate:", "auth_user", // etcd's requests, in old versions and in its auth API
	" : [",         // the arguments of kine's statement
	"command=",     // of an exec
	`"stacktrace"`, // no secret, but no evidence either
}

// quoteOf returns a line from its message on, up to a limit and up to any body.
func quoteOf(e *Entry, limit int) string {
	if e.Block != nil {
		return cutBody("Trace["+e.Block.ID+"]:"+e.Block.Header, limit)
	}
	text := e.Text
	if e.Shape == envelope.Console {
		columns, fields := consoleColumns(text)
		return cutBody(strings.Join(columns[max(len(columns)-1, 0):], "")+" "+fields, limit)
	}
	start := len(text) - len(messageOf(e.Shape, []byte(text)))
	if e.Shape == envelope.ZapJSON && start > 0 {
		start-- // the quotation mark that opens the message
	}
	if message := text[start:]; strings.HasPrefix(message, "error in txn ") {
		// kine prints the request first, and its database's error after that.
		if end := strings.LastIndex(message, "}: "); end > 0 {
			return "error in txn …" + cutBody(message[end+1:], limit)
		}
	}
	return cutBody(text[start:], limit)
}

func cutBody(text string, limit int) string {
	whole := len(text)
	text = text[:min(len(text), limit)]
	for _, mark := range bodyMarks {
		text, _, _ = strings.Cut(text, mark)
	}
	if len(text) < whole {
		return text + "…"
	}
	return text
}

// quote keeps a record's line. That of a request or a round trip is written from its fields instead, since the line may hold bodies and headers.
func (p *Parser) quote(r *record.Record, e *Entry) {
	// The longest of etcd's usual lines has about this much.
	const limit = 700
	if p.Keep.Quotes && r.Request == nil && r.RoundTrip() == nil && r.Remark == nil && r.IsSound() {
		r.Quote = quoteOf(e, limit)
	}
}
