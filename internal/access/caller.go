package access

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/named"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A Caller is an authenticated client: the operator, who may run any SQL; a user with a JWT, who may call by name; or
// an anonymous one, who may call public queries. It is immutable.
type Caller struct {
	gate    *Gate
	address netip.Addr
	client  client
	identity
}

// ErrExpired refuses a token, and ends a stream that has outlived its own.
var ErrExpired = refusal(sqlerr.InvalidAuthorization, "the token has expired")

var (
	errNoToken      = refusal(sqlerr.InvalidAuthorization, "this needs a token")
	errOtherSubject = refusal(sqlerr.InvalidAuthorization, "the new token is someone else's")
)

// IsOperator reports whether the caller may do and see everything.
func (c *Caller) IsOperator() bool { return c.client.role == operator }

// RequireOperator refuses anyone else something that is named in the error.
func (c *Caller) RequireOperator(what string) error {
	switch c.client.role {
	case operator:
		return nil
	case anonymous:
		return refusal(sqlerr.InvalidAuthorization, "%s needs the operator's token", what)
	}
	return refusal(sqlerr.InsufficientPrivilege, "%s needs the operator's token", what)
}

// Address returns where the caller connects from.
func (c *Caller) Address() netip.Addr { return c.address }

// Expires returns when the caller's streams must end, or the zero time.
func (c *Caller) Expires() time.Time { return c.expires }

// CheckExpiry returns ErrExpired once that time has come.
func (c *Caller) CheckExpiry() error {
	if !c.expires.IsZero() && !time.Now().Before(c.expires) {
		return ErrExpired
	}
	return nil
}

// UntilExpiry returns a context that ends with ErrExpired as its cause.
func (c *Caller) UntilExpiry(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.expires.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, c.expires, ErrExpired)
}

// MayStay reports whether there is anything that the caller could run.
func (c *Caller) MayStay() bool {
	file := c.gate.config.Queries
	return c.client.role != anonymous ||
		file != nil && slices.ContainsFunc(file.Definitions, func(d *named.Definition) bool { return d.Public })
}

// Refresh returns the caller under a new token, which must be the same subject's unless the caller was anonymous.
func (c *Caller) Refresh(ctx context.Context, token string) (*Caller, error) {
	next, err := c.gate.Authenticate(ctx, token, c.address)
	if err == nil && c.client.role != anonymous && next.client != c.client {
		return nil, errOtherSubject
	}
	return next, err
}

// MaxMessage returns the most bytes that the caller may send at once, given the operator's limit.
func (c *Caller) MaxMessage(operators int64) int64 {
	switch c.client.role {
	case anonymous:
		return min(operators, 64<<10)
	case user:
		return min(operators, 1<<20)
	}
	return operators
}

// LimitTime bounds a statement, or the first fill of a subscription.
func (c *Caller) LimitTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if limit := c.Limits().StatementTime; limit > 0 {
		return context.WithTimeout(ctx, limit)
	}
	return ctx, func() {}
}
