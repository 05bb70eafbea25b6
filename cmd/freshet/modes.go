package main

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/internal/engine"
)

func addModeFlags(flags *pflag.FlagSet, m *engine.UpdateMode) {
	flags.Var(setting(&m.Kind, string(engine.Tuple), parseModeKind), "update-mode",
		"`mode` in which commits are maintained: tuple, batch or adaptive")
	flags.Var(setting(&m.Size, strconv.Itoa(engine.DefaultBatchSize), parseCountAboveZero), "batch-size",
		"`number` of changed rows that ends a batch")
	flags.Var(setting(&m.Window, engine.DefaultBatchWindow.String(), parseDuration), "batch-window",
		"longest `time` that a commit waits for others; the latency target of adaptive")
	flags.Var(setting(&m.Throughput, strconv.Itoa(engine.DefaultThroughput), parseCountAboveZero), "batch-throughput",
		"`number` of changed rows a second below which adaptive does not batch")
}

func parseModeKind(text string) (engine.ModeKind, error) {
	kind, err := oneOf(string(engine.Tuple), string(engine.Batch), string(engine.Adaptive))(text)
	return engine.ModeKind(kind), err
}

// tableSettings are named as the flags are, which give what is left out.
type tableSettings struct {
	Mode       *string       `json:"update_mode"`
	Size       *int          `json:"batch_size"`
	Window     time.Duration `json:"batch_window"`
	Throughput *int          `json:"batch_throughput"`
}

func applyTables(tables map[string]tableSettings, modes *engine.UpdateModes) (err error) {
	modes.Tables = map[string]engine.UpdateMode{}
	for name, t := range tables {
		m := modes.Default
		if t.Mode != nil {
			if m.Kind, err = parseModeKind(*t.Mode); err != nil {
				return fmt.Errorf("tables.%s.update_mode: invalid value %q: %w", name, *t.Mode, err)
			}
		}
		m.Size, m.Throughput = *cmp.Or(t.Size, &m.Size), *cmp.Or(t.Throughput, &m.Throughput)
		switch m.Window = cmp.Or(t.Window, m.Window); {
		case m.Size < 1:
			return fmt.Errorf("tables.%s.batch_size: want a whole number above zero", name)
		case m.Throughput < 1:
			return fmt.Errorf("tables.%s.batch_throughput: want a whole number above zero", name)
		case m.Kind == engine.Tuple && (t.Size != nil || t.Window != 0 || t.Throughput != nil):
			return fmt.Errorf("tables.%s: its batch settings need an update_mode of batch or adaptive", name)
		}
		modes.Tables[name] = m
	}
	return nil
}
