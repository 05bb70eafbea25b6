package access

import (
	"crypto/rand"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// refusal returns an error that any caller may see.
func refusal(code, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(code, format, args...).AsSafe()
}

// summaries stand in for messages, by SQLSTATE or else by its class.
var summaries = map[string]string{
	"0A":                       "the statement cannot be used in this way",
	"22":                       "a value is not valid",
	"23":                       "a constraint is violated",
	"40":                       "the transaction conflicted with another",
	"53":                       "the server is short of a resource",
	"54":                       "a limit was passed",
	"57":                       "the server is not available",
	sqlerr.NotNullViolation:    "a required value is missing",
	sqlerr.ForeignKeyViolation: "a reference between rows would be broken",
	sqlerr.UniqueViolation:     "such a row already exists",
	sqlerr.LockNotAvailable:    "the server is busy with another write",
	sqlerr.QueryCanceled:       "the statement was canceled, or ran out of time",
}

// Redact returns an error as the caller may see it. Unless that is the operator, or the error is marked safe or is about
// the form of a request, only its SQLSTATE is left, and a reference to the whole of it in the log. A nil caller is
// one that failed to authenticate.
func (c *Caller) Redact(err error) *sqlerr.Error {
	e := sqlerr.From(err)
	if c != nil && c.IsOperator() || e.Safe || e.Code == sqlerr.ProtocolViolation {
		return e
	}
	summary, ok := summaries[e.Code]
	if !ok {
		if summary, ok = summaries[e.Code[:2]]; !ok {
			summary = "the statement failed"
		}
	}
	redacted := refusal(e.Code, "%s", summary)
	if c == nil {
		return redacted
	}
	reference := rand.Text()[:10]
	c.gate.config.Logger.Warn("hid an error from a client", "reference", reference, "subject", c.subject, "address", c.address,
		"error", err.Error(), "detail", e.Detail, "hint", e.Hint, "where", e.Where, "constraint", e.Constraint)
	return redacted.WithHint("The server's log has it under reference %s.", reference)
}
