package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/bytesize"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/httpapi"
)

func addEvictionFlags(flags *pflag.FlagSet, options *engine.Options) {
	o := &options.Eviction
	flags.Var(setting(&o.SoftBudget, "0", zeroOr(bytesize.Parse)), "soft-memory",
		"`size` below --memory past which entries are evicted in the background; 0 is none")
	flags.Var(setting(&o.Policy, evict.LRU.Name, evict.Named), "eviction",
		"`policy` that picks the entries to evict: "+strings.Join(evict.Names(), ", "))
	flags.Var(setting(&options.MaxKeys, "0", parseCount), "max-keys", "`number` of resident keys for each query; 0 is no limit")
	flags.Var(setting(&o.TotalKeys, "0", parseCount), "max-total-keys", "`number` of resident keys for all queries; 0 is no limit")
	flags.Var(setting(&o.TTL, "0", parseDurationOrZero), "ttl", "`time` that a key stays without a read; 0 is no limit")
	flags.Var(setting(&o.KeepCostly, "on", isOff), "upkeep-limit",
		"`on` drops a key that has cost more to maintain since its last read than to refill; off keeps it")
	flags.Var(setting(&o.ColdStart, "on", isOff), "warm-restart", "`on` checkpoints the hot keys and refills them at start; off does neither")
	flags.Var(setting(&o.CheckpointInterval, engine.DefaultCheckpointInterval.String(), parseDuration), "checkpoint-interval",
		"`time` between checkpoints of the hot keys")
}

func isOff(text string) (bool, error) {
	_, err := oneOf("on", "off")(text)
	return text == "off", err
}

func checkMemory(o engine.Options) error {
	return engine.CheckSoftLimit("--soft-memory", o.Eviction.SoftBudget, "--memory", o.Budget)
}

func applyViews(views []httpapi.ViewSettings, o *engine.EvictionOptions) error {
	first := map[string]int{}
	for i, settings := range views {
		view, err := settings.Rules()
		if err != nil {
			return fmt.Errorf("views[%d].%w", i, err)
		}
		if other, seen := first[view.SQL]; seen {
			return fmt.Errorf("views[%d].sql: views[%d] has the same query", i, other)
		}
		first[view.SQL], o.Views = i, append(o.Views, view)
	}
	return nil
}
