package main

import (
	"strings"
	"testing"
)

func TestBenchReportsOrRefusesByName(t *testing.T) {
	const small = "--keys=200 --operations=300 --batch-window=1ms "
	for args, want := range map[string]string{
		small + "--pattern=temporal --policy=cost":         "200 keys of 100 bytes, temporal, 10% resident, cost, tuple",
		small + "--mode=batch --writes=1":                  "commits each",
		small + "--pattern=uniform --resident=1 --json":    `"hit_rate": 1,`,
		"matrix --rows=read-heavy --scale=0.001":           "MISSED: hit rate over 95%",
		"matrix --rows=write-heavy --scale=0.001 --json":   `"must_show": "p99 write under 10 ms"`,
		"matrix --rows=read-heavy --plot=" + t.TempDir():   "--plot needs",
		"matrix --rows=absent":                             `"absent" for "--rows"`,
		"--resident=1.5":                                   `"1.5" for "--resident"`,
		"--skew=NaN":                                       `"NaN" for "--skew"`,
		"--keys=1000000000000 --value-size=10000000000000": "--keys and --value-size",
	} {
		if output, _ := freshet(t, nil, strings.Fields("bench "+args)...).CombinedOutput(); !strings.Contains(string(output), want) {
			t.Errorf("%s gave %s, want %s", args, output, want)
		}
	}
}
