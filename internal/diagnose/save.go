package diagnose

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/kubelag/kubelag/internal/diagnose/episode"
)

// stateVersion changes when a field's meaning does. A new field needs no new version.
const stateVersion = 1

// envelope has a checksum because the causes trust their episodes: a state that is damaged but still JSON must not reach them.
type envelope struct {
	Version int             `json:"version"`
	Sum     uint32          `json:"crc32"`
	State   json.RawMessage `json:"state"`
}

type saved struct {
	state
	// Packed holds the Finder, and the episode of each of state.judged in turn.
	Packed episode.Packed `json:"packed"`
}

// judged lists the incidents that may hold an episode.
func (s *state) judged() []*incident { return slices.Concat(s.Active, s.Doubts.Incidents) }

// Save returns, as JSON, all that a live Diagnoser needs to go on, and the events that have not been read.
func (d *Diagnoser) Save() ([]byte, error) {
	var episodes []*episode.Episode
	for _, in := range d.judged() {
		episodes = append(episodes, in.episode)
	}
	data, err := json.Marshal(saved{d.state, d.Finder.Pack(episodes)})
	if err != nil {
		return nil, fmt.Errorf("saving the diagnosis: %w", err)
	}
	// Marshalling an envelope would scan all of the state again.
	return fmt.Appendf(nil, `{"version":%d,"crc32":%d,"state":%s}`, stateVersion, crc32.ChecksumIEEE(data), data), nil
}

// Restore goes on from what Save returned. After an error the Diagnoser is as it was.
func (d *Diagnoser) Restore(data []byte) error {
	s, err := decode(data)
	if err != nil {
		return fmt.Errorf("the saved diagnosis cannot be read: %w", err)
	}
	d.state = s.state
	episodes := s.Packed.Unpack(&d.Finder)
	for i, in := range d.judged() {
		in.episode = episodes[i]
	}
	return nil
}

func decode(data []byte) (s saved, err error) {
	var e envelope
	err = json.Unmarshal(data, &e)
	if err != nil {
		return s, err
	}
	if e.Version != stateVersion {
		return s, fmt.Errorf("it has version %d, and this release reads version %d", e.Version, stateVersion)
	}
	// Whoever stores it may indent it.
	var compact bytes.Buffer
	err = json.Compact(&compact, e.State)
	if err != nil || crc32.ChecksumIEEE(compact.Bytes()) != e.Sum {
		return s, errors.New("it is damaged: its checksum does not match")
	}
	err = json.Unmarshal(e.State, &s)
	return s, err
}
