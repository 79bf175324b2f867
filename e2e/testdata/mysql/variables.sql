SET sql_mode = 'traditional';
SELECT FIND_IN_SET('NO_ZERO_DATE', @@sql_mode) > 0, FIND_IN_SET('TRADITIONAL', @@sql_mode) > 0
----
1 | 1

CREATE TABLE t (id INT PRIMARY KEY, d DATE); INSERT INTO t VALUES (1, 1 / 0)
----
error 1365

INSERT INTO t VALUES (1, '0000-00-00')
----
error 1292

SET sql_mode = ANSI; CREATE TABLE r (a REAL); ALTER TABLE r ADD b REAL; SET sql_mode = DEFAULT; ALTER TABLE r ADD c REAL;
SELECT GROUP_CONCAT(data_type ORDER BY ordinal_position) FROM information_schema.columns WHERE table_schema = 'test' AND table_name = 'r'
----
float,float,double

SET sql_notes = 0; DROP TABLE IF EXISTS nothing; SHOW WARNINGS
----

SET sql_notes = 1, max_error_count = 1; DO 1 / 0, 2 / 0; SHOW WARNINGS
----
Warning | 1365 | Division by 0

INSERT INTO t (id) VALUES (1), (2), (3), (4), (5), (6); SET max_join_size = 3; SELECT COUNT(*) FROM t a, t b, t c WHERE a.d <=> b.d OR c.d IS NULL
----
error 1104

SELECT id FROM t WHERE id = 1
----
1

SET sql_big_selects = 1; SELECT COUNT(*) FROM t a, t b, t c WHERE a.d <=> b.d OR c.d IS NULL
----
216

# What dumps and drivers send.
SET unique_checks = 0, sql_log_bin = 0, sql_auto_is_null = 0, sql_quote_show_create = 1, information_schema_stats_expiry = 0,
  default_storage_engine = INNODB, sql_require_primary_key = OFF, lc_messages = 'en_US', completion_type = DEFAULT, sort_buffer_size = 1000000
