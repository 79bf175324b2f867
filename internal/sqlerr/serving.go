package sqlerr

// ZoneRulesBehind refuses to write buckets on a node whose time zone rules are older than another's.
const ZoneRulesBehind Code = 5110
