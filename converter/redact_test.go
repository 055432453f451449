package converter_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kubelag/kubelag/converter"
	"github.com/kubelag/kubelag/internal/dev/tracetest"
	"github.com/kubelag/kubelag/internal/model/attr"
)

var word = regexp.MustCompile(`[A-Za-z]{2,}`)

// Each round plants a marker in another tenth of the words, so that over the
// rounds every word has had one, and most lines stay whole enough to be read.
func TestAMarkerInAnyFieldOfAnyFormatIsRedacted(t *testing.T) {
	const marker, parts = "zqacme", 10
	plantings := []func(string) string{
		func(string) string { return marker },
		func(w string) string { return w + marker },
		func(w string) string { return marker + "." + w },
		func(w string) string { return w + "/" + marker },
	}
	random := rand.New(rand.NewPCG(1, 2))
	logs := slices.Concat(tracetest.Files(t, "testdata/formats/*.log"), tracetest.Files(t, "testdata/ids/*.log"), tracetest.Files(t, "testdata/forms/*.log"))
	reached := 0
	for _, log := range logs {
		for _, plant := range plantings {
			turns := random.Perm(len(word.FindAllString(log.Text, -1)))
			for part := range parts {
				n := 0
				text := word.ReplaceAllStringFunc(log.Text, func(w string) string {
					n++
					if turns[n-1]%parts == part {
						return plant(w)
					}
					return w
				})
				planted := tracetest.Log{Path: marker + ".log", Text: text}
				redacted := marshal(t, tracetest.Run(t, converter.Settings{Redact: true, Sources: true}, planted).Batches)
				if at := strings.Index(strings.ToLower(redacted), marker); at >= 0 {
					t.Fatalf("%s leaks: %s", log.Path, redacted[max(at-120, 0):min(at+40, len(redacted))])
				}
				reached += strings.Count(redacted, "x-")
			}
		}
	}
	assert.Greater(t, reached, 10_000, "the planted logs no longer give spans")
}

func TestRedactionOfPrivateGroupsNumbersAndControllers(t *testing.T) {
	failed := strings.Replace(audit(idA, "list", "/apis/lab.example.com/v1/widgets", 500, 0, 901), `"code":500`,
		`"message":"account 4815162342 at /acme.io/payroll: status 503 from 10.0.0.1:2379 after 2.5s","code":500`, 1)
	list := block(1, 0, 900, handler("List", idA, "/apis/lab.example.com/v1/widgets"),
		`["cacher.GetList" audit-id:`+idA+`,type:widgets.lab.example.com 899ms (12:00:00.001)]`)
	reconcile := etcdLine(5000, "Reconciler error", `,"controller":"payroll","controllerKind":"Payroll","name":"a","error":"no"`)
	r := scene(t, converter.Settings{Redact: true, Sources: true}, failed, list, reconcile)
	out := marshal(t, r.Batches)
	for _, private := range []string{"widgets", "example", "4815162342", "ayroll", "acme"} {
		assert.NotContains(t, out, private)
	}
	require.Len(t, r.Roots, 2)
	assert.Regexp(t, `status 503 from x-\w+:2379 after 2.5s$`, r.Roots[0].Status().Message())
	assert.Regexp(t, `^audit-log-[0-9a-f]{8}$`, r.Roots[0].Text(attr.File))
	assert.Regexp(t, `^kube-apiserver-log-[0-9a-f]{8}$`, r.Roots[0].Children[0].Text(attr.File))
}
