CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
PREPARE rows_up_to FROM 'SELECT n FROM t ORDER BY n + 0 LIMIT ?';
PREPARE rows_after FROM 'SELECT n FROM t ORDER BY n + 0 LIMIT 1 OFFSET ?'

SET @n = 1; EXECUTE rows_up_to USING @n; EXECUTE rows_after USING @n
----
1
2

# NULL counts as 0.
SET @n = NULL; EXECUTE rows_up_to USING @n; EXECUTE rows_after USING @n
----
1

SET @n = -1; EXECUTE rows_up_to USING @n
----
error 1690

SET @n = 'many'; EXECUTE rows_up_to USING @n
----
error 1210

SET @n = 1.5; EXECUTE rows_after USING @n
----
error 1210

SET @n = 18446744073709551615; EXECUTE rows_up_to USING @n
----
1
2
3
