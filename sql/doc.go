// Package sql turns the text of cqsql's own statements into syntax trees, and
// leaves every other statement alone. It executes nothing and knows no catalog.
// It serves the cqsql server and is not a supported API.
//
// Every error is a *sqlerr.Error: 1064 for text that does not parse, with its
// position, and 1210 for a statement that makes no sense, with what to write
// instead.
package sql
