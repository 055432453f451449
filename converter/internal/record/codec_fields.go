package record

// This file lists the fields of each type for the codec.

// Kind says which part of a record is set.
type Kind uint8

const (
	noKind Kind = iota
	callKind
	blockKind
	requestKind
	noteKind
	eventKind
	identityKind
	controllerKind
	remarkKind
)

// Kind is 0 for a record with no part, and 1 for a Call.
func (r *Record) Kind() Kind {
	switch {
	case r.Call != nil:
		return callKind
	case r.Block != nil:
		return blockKind
	case r.Request != nil:
		return requestKind
	case r.Note != nil:
		return noteKind
	case r.Event != nil:
		return eventKind
	case r.Identity != nil:
		return identityKind
	case r.Controller != nil:
		return controllerKind
	case r.Remark != nil:
		return remarkKind
	}
	return noKind
}

func (c *codec) record(r *Record) {
	k := small(c, r.Kind())
	r.Doubt = small(c, r.Doubt)
	numbers(c, &r.Line, &r.PID)
	numbers(c, (*int64)(&r.Start), (*int64)(&r.Length), (*int64)(&r.Jump))
	c.strings(&r.Quote)
	switch k {
	case callKind:
		c.call(part(&r.Call))
	case blockKind:
		c.block(part(&r.Block))
	case requestKind:
		c.request(part(&r.Request))
	case noteKind:
		c.note(part(&r.Note))
	case eventKind:
		c.event(part(&r.Event))
	case identityKind:
		c.process(part(&r.Identity))
	case controllerKind:
		c.controllerLine(part(&r.Controller))
	case remarkKind:
		remark := part(&r.Remark)
		c.flags(&remark.Warns, &remark.FromHost)
	default:
		c.broken = true
	}
}

func (c *codec) call(v *Call) {
	c.strings(&v.TraceID, &v.Operation, &v.Key, &v.RangeEnd, &v.Intent, &v.Method, &v.Remote, &v.Query, &v.Error)
	hasSteps := len(v.Steps) > 0
	c.flags(&v.Census, &v.ApplyOnly, &v.KeyInQuery, &hasSteps)
	v.From = small(c, v.From)
	v.Hit = small(c, v.Hit)
	numbers(c, &v.Rows, &v.Bytes, &v.Revision)
	if hasSteps {
		c.items(&v.Steps)
	}
}

func (c *codec) block(v *Block) {
	c.strings(&v.ID, &v.Printed, &v.AuditID)
	c.flags(&v.Partial, &v.Precise)
	c.item(&v.Item)
}

func (c *codec) items(items *[]Item) {
	for i := range list(c, items) {
		c.item(&(*items)[i])
	}
}

func (c *codec) item(it *Item) {
	c.strings(&it.Name, &it.Estimated)
	numbers(c, &it.Offset, &it.Length)
	hasFields, hasItems := len(it.Fields) > 0, len(it.Items) > 0
	c.flags(&it.Step, &hasFields, &hasItems)
	if hasFields {
		c.fields(&it.Fields)
	}
	if hasItems {
		c.items(&it.Items)
	}
}

func (c *codec) fields(fs *Fields) {
	for i := range list(c, fs) {
		c.strings(&(*fs)[i].Key, &(*fs)[i].Value)
	}
}

func (c *codec) request(v *Request) {
	c.strings(&v.AuditID, &v.Verb, &v.URI, &v.Name, &v.User, &v.Impersonated, &v.UserAgent, &v.Client,
		&v.Message, &v.PriorityLevel, &v.FlowSchema, &v.FailedOpen)
	c.flags(&v.Audited, &v.Unfinished, &v.Rewritten)
	numbers(c, &v.Status)
	c.items(&v.Latencies)
}

func (c *codec) note(v *Note) {
	c.strings(&v.Kind, &v.AuditID, &v.Method, &v.URI, &v.Webhook, &v.Message)
	c.flags(&v.Closed)
}

func (c *codec) event(v *Event) {
	c.strings(&v.Kind)
	hasTrip := v.Trip != nil
	c.flags(&v.Opens, &hasTrip)
	c.fields(&v.Fields)
	if hasTrip {
		c.roundTrip(part(&v.Trip))
	}
}

func (c *codec) roundTrip(v *RoundTrip) {
	v.From = small(c, v.From)
	numbers(c, &v.Status)
	c.strings(&v.Method, &v.Host, &v.Path, &v.AuditID, &v.ReconcileID)
	c.flags(&v.Watch, &v.Discovery)
	c.items(&v.Steps)
}

func (c *codec) process(v *Process) {
	c.strings(&v.Program, &v.Name, &v.Version, &v.MemberID, &v.ClusterID)
	c.flags(&v.Starts)
}

func (c *codec) controllerLine(v *ControllerLine) {
	c.strings(&v.Manager, &v.Controller, &v.Kind, &v.Namespace, &v.Name, &v.ID, &v.Message, &v.Caller, &v.Level, &v.Error, &v.Outcome)
	hasStated := v.Stated != nil
	c.flags(&v.Begins, &v.Coarse, &hasStated)
	numbers(c, &v.Workers)
	numbers(c, &v.Refined)
	if hasStated {
		c.stated(part(&v.Stated))
	}
}

func (c *codec) stated(v *Stated) {
	numbers(c, &v.Length)
	c.strings(&v.Outcome)
	c.flags(&v.OnlySlow)
	c.items(&v.Phases)
}
