package main

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/internal/bytesize"
	"github.com/freshetdb/freshet/internal/plancache"
)

func addPlanCacheFlags(flags *pflag.FlagSet, o *plancache.Options) {
	flags.Var(setting(&o.Size, strconv.Itoa(plancache.DefaultSize), parseCountAboveZero), "plan-cache-size",
		"`number` of query shapes whose plans are kept")
	flags.Var(setting(&o.MaxCost, "16MiB", bytesize.Parse), "plan-cache-memory", "estimated `size` that cached plans may take")
	flags.Var(setting(&o.TTL, "0", parseDurationOrZero), "plan-cache-ttl", "`time` for which a plan is kept; 0 is no limit")
	flags.Var(setting(&o.LFU, "lru", func(text string) (bool, error) {
		policy, err := oneOf("lru", "lfu")(text)
		return policy == "lfu", err
	}), "plan-cache-policy", "`policy` that picks the plans to evict: lru or lfu")
}
