package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func eventOn(name, verb, agent string, status int, second string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"%[1]s-%[5]s","stage":"ResponseComplete",`+
		`"requestURI":"/api/v1/namespaces/shop/configmaps/%[1]s","verb":%[2]q,"userAgent":%[3]q,"responseStatus":{"code":%[4]d},`+
		`"requestObject":{"data":"s3cr3t"},"requestReceivedTimestamp":"2026-03-04T12:00:%[5]s00000Z","stageTimestamp":"2026-03-04T12:00:%[5]s05000Z"}`+"\n",
		name, verb, agent, status, second)
}

var lifeOfWeb = eventOn("web", "get", "editor", 200, "00.5") + eventOn("web", "update", "editor", 200, "01.0") +
	eventOn("web-10", "update", "editor", 200, "01.1") +
	`{"level":"error","ts":"2026-03-04T12:00:01.300Z","msg":"Reconciler error","controller":"paint","namespace":"shop","name":"web","reconcileID":"1","error":"too wet"}` + "\n" +
	eventOn("web", "update", "painter", 409, "02.0")

func TestHistoryOfOneObject(t *testing.T) {
	t.Setenv("COLUMNS", "100")
	o := run(t, lifeOfWeb, "show", "--name", "shop/web", "--order", "time", "-")
	require.Zero(t, o.code, o.stderr)
	assert.Regexp(t, `^shop/web · 2 writes by 2 clients, 1 conflict, 1 reconcile, 1 quick read, which --verb get lists
2026-03-04 UTC
12:00:01.000 +5.* 200 +update configmaps +editor
12:00:01.300 .* error +reconcile paint .*
 +↳ 300 ms after the update of editor at 12:00:01.000
 +↳ too wet
12:00:02.000 +5.* 409 +update configmaps +painter
 +↳ conflict: the last write before it was the update of editor at 12:00:01.000
$`, o.stdout)
}

func TestHistoryIsRedacted(t *testing.T) {
	o := run(t, lifeOfWeb, "show", "--redact", "--name", "shop/web", "--order", "time", "-")
	assert.Contains(t, o.stdout, "2 writes by 2 clients, 1 conflict, 1 reconcile")
	assert.NotRegexp(t, `web|shop|editor|paint|s3cr3t`, o.stdout)
}

func TestANameKeepsTheQuickRequestsOfThatObjectOnly(t *testing.T) {
	var objects []string
	for _, root := range treesOf(t, converted(t, lifeOfWeb, "--name", "web", "-")) {
		objects = append(objects, root.Name()+" "+root.Object())
	}
	assert.ElementsMatch(t, []string{"get configmaps shop/web", "update configmaps shop/web", "update configmaps shop/web", "reconcile paint shop/web"}, objects)
}

func TestOrderByTimeNeedsAName(t *testing.T) {
	o := run(t, lifeOfWeb, "show", "--order", "time", "-")
	assert.Equal(t, exitUsage, o.code)
	assert.Contains(t, o.stderr, "add --name")
}
