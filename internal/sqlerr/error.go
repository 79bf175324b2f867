// Package sqlerr is the error that a client sees: a MySQL error number, its
// SQLSTATE and a message.
package sqlerr

import (
	"errors"
	"fmt"
)

// Error is an error with a MySQL error number.
type Error struct {
	Code    Code
	Message string
	// State overrides the code's own SQLSTATE, as SIGNAL may.
	State string

	cause error
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because returns a copy in whose chain errors.Is finds what led to it. Clients and other nodes see only the rest.
func (e *Error) Because(cause error) *Error {
	caused := *e
	caused.cause = cause
	return &caused
}

func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string { return e.Message }

// SQLState returns the five characters that drivers classify the error by.
func (e *Error) SQLState() string {
	if e.State != "" {
		return e.State
	}
	return e.Code.State()
}

// From returns the Error in err's chain, or else err's text under Unknown.
func From(err error) *Error {
	if found, ok := errors.AsType[*Error](err); ok {
		return found
	}
	return &Error{Code: Unknown, Message: err.Error(), cause: err}
}

// Is reports whether err's chain holds an Error with that code.
func Is(err error, code Code) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}
