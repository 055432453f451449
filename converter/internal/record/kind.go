package record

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
