// Package kill names running work and stops it.
//
// Handle is for programs that embed cqsql. The ids, the Registry and Join serve
// the server and are not a supported API.
package kill
