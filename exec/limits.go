package exec

import "sync/atomic"

// Limits bound what statements may use. All but Memory are also global variables.
type Limits struct {
	Memory          int64 // bytes, for all queries together
	QueryMemory     int64 // query_memory_limit
	TransactionSize int64 // max_transaction_size, in bytes
	Packet          int64 // max_allowed_packet
	Connections     int64 // max_connections
	NestingDepth    int64 // max_nesting_depth
	WindowBuckets   int64 // max_window_buckets
}

// liveLimits are the Limits as SET GLOBAL has left them.
type liveLimits struct {
	queryMemory, transactionSize, packet, connections, nestingDepth, windowBuckets atomic.Int64
}

// byVariable returns the limits by the names of their variables.
func (l *liveLimits) byVariable() map[string]*atomic.Int64 {
	return map[string]*atomic.Int64{
		"query_memory_limit": &l.queryMemory, "max_transaction_size": &l.transactionSize, "max_allowed_packet": &l.packet,
		"max_connections": &l.connections, "max_nesting_depth": &l.nestingDepth, "max_window_buckets": &l.windowBuckets,
	}
}

func (l *liveLimits) set(limits Limits) {
	l.queryMemory.Store(limits.QueryMemory)
	l.transactionSize.Store(limits.TransactionSize)
	l.packet.Store(limits.Packet)
	l.connections.Store(limits.Connections)
	l.nestingDepth.Store(limits.NestingDepth)
	l.windowBuckets.Store(limits.WindowBuckets)
}

// MaxPacket returns max_allowed_packet.
func (e *Engine) MaxPacket() int { return int(e.limits.packet.Load()) }

// MaxWindowBuckets returns max_window_buckets.
func (e *Engine) MaxWindowBuckets() int64 { return e.limits.windowBuckets.Load() }
