package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubelag/kubelag/internal/model/attr"
	"github.com/kubelag/kubelag/internal/model/tree"
	"github.com/kubelag/kubelag/internal/model/words"
)

const (
	// renewing is how long before a loss a leader was already failing to renew.
	renewing    = 30 * time.Second
	maxLosses   = 1000
	maxRenewals = 4096
)

// leases pairs each lost lease with the slow requests for it.
type leases struct {
	lost []LostLease
	// recent holds the last slow requests for any lock.
	recent []Request
}

// isLock knows the resources that leader election uses, or used to.
func isLock(resource string) bool {
	return resource == "leases" || resource == "endpoints" || resource == "configmaps"
}

func (l *leases) addLoss(s *tree.Span) {
	if len(l.lost) == maxLosses {
		return
	}
	loss := LostLease{Time: s.Start(), Lease: s.Text(attr.Lease), Service: s.Service(), Source: s.Source()}
	for _, r := range l.recent {
		loss.consider(r)
	}
	l.lost = append(l.lost, loss)
}

func (l *leases) addRenewal(r Request) {
	for i := max(len(l.lost)-16, 0); i < len(l.lost); i++ {
		l.lost[i].consider(r)
	}
	if l.recent = append(l.recent, r); len(l.recent) > maxRenewals {
		l.recent = slices.Delete(l.recent, 0, maxRenewals/2)
	}
}

func (loss *LostLease) consider(r Request) {
	if r.Object == loss.Lease && r.Start.Before(loss.Time) && loss.Time.Sub(r.Start) < renewing+duration(r.Seconds) &&
		(loss.Renewal == nil || r.Seconds > loss.Renewal.Seconds) {
		loss.Renewal = &r
	}
}

func (l *leases) report(incidents []Incident) []LostLease {
	found := []LostLease{}
	for _, loss := range l.lost {
		var worst time.Duration
		for _, in := range incidents {
			if in.Start.Before(loss.Time) && loss.Time.Sub(in.End) < renewing/2 && in.harm > worst && in.Cause != Unknown {
				loss.Cause, worst = in.Cause, in.harm
			}
		}
		loss.Summary = "no slow request for it is in these logs"
		if r := loss.Renewal; r != nil {
			loss.Summary = fmt.Sprintf("%s took %s, mostly in the %s layer", r.Name, words.Duration(duration(r.Seconds)), r.Layer)
		}
		if loss.Cause != "" {
			loss.Summary += "; it was lost during an incident: " + loss.Cause
		}
		i := slices.IndexFunc(found, func(other LostLease) bool { return other.Lease == loss.Lease })
		if i < 0 {
			i, found = len(found), append(found, loss)
		}
		found[i].Losses = append(found[i].Losses, loss.Time)
		if loss.Renewal != nil || found[i].Renewal == nil && (loss.Cause != "" || found[i].Cause == "") {
			loss.Losses = found[i].Losses
			found[i] = loss
		}
	}
	return found
}
