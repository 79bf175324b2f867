// Package plan has what a query or a change of rows is made of, and chooses how to run it. It serves the server and is not a supported API.
//
//	syntax tree --bind--> Statement --Optimize--> Statement --run--> batches
//
// Every column has an id that is unique in its statement. An expression is evaluated on the statement's registers,
// a row with a place for each id, so it reads the columns of its own query and of those around it alike. A step
// passes on all the columns of its inputs, unless it groups or unites them; what nothing needs is pruned last.
//
// Optimize applies the [Rule] list. Each has a file, and can be switched off without changing any answer.
package plan
