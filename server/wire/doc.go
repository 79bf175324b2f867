// Package wire is the server side of the MySQL client/server protocol: logins,
// commands, prepared statements and result sets. It knows no SQL; a [Handler]
// supplies the accounts and the sessions. It serves the cqsql server and is not
// a supported API.
//
// Each connection has one goroutine, which makes every call to its [Session]. A
// panic in one of those calls ends that connection and nothing else.
package wire
