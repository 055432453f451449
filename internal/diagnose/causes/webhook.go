package causes

import (
	"time"

	"github.com/kubelag/kubelag/internal/diagnose/episode"
	"github.com/kubelag/kubelag/internal/model/fact"
	"github.com/kubelag/kubelag/internal/model/words"
)

var webhook = &Cause{
	Name: Webhook,
	// A webhook sees only some requests, so it is slow on and off.
	Bridge:  time.Minute,
	Check:   "`apiserver_admission_webhook_admission_duration_seconds`",
	Examine: examineWebhook,
}

func examineWebhook(e *episode.Episode) Finding {
	if !e.In(episode.WebhookLane) {
		return Finding{}
	}
	failures := own(e, fact.WebhookFailed)
	found := Finding{
		Fit: Confirmed, Culprit: e.Subject, Summary: "Calls to this webhook failed.", Evidence: citeFirst(failures),
		Next: "Look at the pods behind it. `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o yaml` names their Service.",
	}
	if len(e.Requests) > 0 {
		r := slowest(e.Requests)
		found.Summary = "Requests waited up to " + words.Duration(r.Spent) + " for this webhook."
		found.Evidence = append(cite(r.Name+" waited "+words.Duration(r.Spent)+" for it", r.Line), found.Evidence...)
	}
	return found
}
