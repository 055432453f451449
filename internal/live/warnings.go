package live

import (
	"time"

	"go.uber.org/zap"
)

// Warn logs the options that are valid, but are unlikely to do what was meant.
func (c Conversion) Warn(logger *zap.Logger) {
	switch {
	case c.Redact && c.RedactKey == "":
		logger.Warn("redact has no redact_key, so anyone can check a guess at a name against its pseudonym. Set redact_key to a secret.")
	case !c.Redact && c.RedactKey != "":
		logger.Warn("redact_key is set but redact is not, so names, users and addresses are sent in the clear. Set redact: true.")
	}
	WarnIfUnitless(logger, "threshold", c.Threshold)
	WarnIfUnitless(logger, "window", c.Window)
	WarnIfUnitless(logger, "max_delay", c.MaxDelay)
	WarnIfUnitless(logger, "metrics::flush_interval", c.Metrics.FlushInterval)
	WarnIfUnitless(logger, "filter::min_duration", c.Filter.MinDuration)
	if c.Threshold == 0 {
		// This may be meant, and the Collector does not say what was written.
		logger.Info("threshold is 0, so every request is kept. A fraction with no unit, such as 0.5, is read as 0.")
	}
}

// WarnIfUnitless logs a duration that looks like a bare number, which the
// Collector reads as nanoseconds. A count of seconds or milliseconds then comes
// to less than a second, and hardly ever to whole milliseconds.
func WarnIfUnitless(logger *zap.Logger, option string, d time.Duration) {
	if d < time.Second && d%time.Millisecond != 0 {
		logger.Warn("A duration seems to have no unit, and is taken as nanoseconds. Write it as 500ms or 60s.",
			zap.String("option", option), zap.Stringer("taken_as", d))
	}
}
