package access

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// Limits bound one client, over both protocols together. Zero is no limit.
type Limits struct {
	Connections, Subscriptions int
	// Rate is in requests a second. Two seconds' worth may come at once.
	Rate          int
	StatementTime time.Duration
}

// The limits of a server that has credentials. An open one has none.
var (
	DefaultClientLimits   = Limits{Connections: 100, Subscriptions: 1000, Rate: 200, StatementTime: 10 * time.Second}
	DefaultOperatorLimits = Limits{Connections: 5000, Subscriptions: 50_000, StatementTime: 10 * time.Minute}
)

// Limits returns those that apply to the caller.
func (c *Caller) Limits() *Limits {
	if c.IsOperator() {
		return &c.gate.config.Operator
	}
	return &c.gate.config.Client
}

func overLimit(code, what string, limit int) error {
	return refusal(code, "too many %s from this client: the limit is %d", what, limit)
}

// Allow counts a request, unless the caller is over its rate or its token has expired.
func (c *Caller) Allow() error {
	if err := c.CheckExpiry(); err != nil {
		return err
	} else if rate := c.Limits().Rate; rate > 0 && c.gate.ledger.spend(c.client, rate, 1) > 0 {
		return overLimit(sqlerr.ConfigurationLimitExceeded, "requests a second", rate)
	}
	return nil
}

// Await counts a request as soon as the rate allows it.
func (c *Caller) Await(ctx context.Context) error {
	for rate := c.Limits().Rate; rate > 0; {
		wait := c.gate.ledger.spend(c.client, rate, 1)
		if wait == 0 {
			break
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// HoldSubscription counts a subscription, or anything else that keeps an entry resident, until release is called once.
func (c *Caller) HoldSubscription() (release func(), err error) {
	limit := c.Limits().Subscriptions
	if limit == 0 {
		return func() {}, nil
	} else if !c.gate.ledger.hold(c.client, subscriptions, limit) {
		return nil, overLimit(sqlerr.ConfigurationLimitExceeded, "subscriptions", limit)
	}
	return func() { c.gate.ledger.release(c.client, subscriptions) }, nil
}
