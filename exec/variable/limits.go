package variable

import "sync/atomic"

// Limits bound what statements may use. All but Memory are also global variables.
type Limits struct {
	Memory          int64 // bytes, for all queries together
	QueryMemory     int64 // query_memory_limit
	Temp            int64 // temp_limit, in bytes
	TransactionSize int64 // max_transaction_size, in bytes
	Packet          int64 // max_allowed_packet
	Connections     int64 // max_connections
	NestingDepth    int64 // max_nesting_depth
	WindowBuckets   int64 // max_window_buckets
}

// LiveLimits are the Limits as SET GLOBAL has left them.
type LiveLimits struct {
	QueryMemory, Temp, TransactionSize, Packet, Connections, NestingDepth, WindowBuckets atomic.Int64
}

// ByVariable returns the limits by the names of their variables.
func (l *LiveLimits) ByVariable() map[string]*atomic.Int64 {
	return map[string]*atomic.Int64{
		"query_memory_limit": &l.QueryMemory, "temp_limit": &l.Temp, "max_transaction_size": &l.TransactionSize, "max_allowed_packet": &l.Packet,
		"max_connections": &l.Connections, "max_nesting_depth": &l.NestingDepth, "max_window_buckets": &l.WindowBuckets,
	}
}

// Set gives each its first value.
func (l *LiveLimits) Set(limits Limits) {
	l.QueryMemory.Store(limits.QueryMemory)
	l.Temp.Store(limits.Temp)
	l.TransactionSize.Store(limits.TransactionSize)
	l.Packet.Store(limits.Packet)
	l.Connections.Store(limits.Connections)
	l.NestingDepth.Store(limits.NestingDepth)
	l.WindowBuckets.Store(limits.WindowBuckets)
}
