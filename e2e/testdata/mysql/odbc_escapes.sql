CREATE TABLE t (n INT, at DATETIME(3));
INSERT INTO t VALUES (1, {ts '2024-02-29 10:00:00.125'}), ({fn ABS({fn MOD(-5, 3)})}, {d '2024-03-01'});
SELECT n, at, {fn CONCAT('{fn ', '}')} FROM t WHERE at >={d '2024-02-29'} ORDER BY n
----
1 | 2024-02-29 10:00:00.125 | {fn }
2 | 2024-03-01 00:00:00.000 | {fn }

SELECT DATE_ADD({d '2024-01-31'}, INTERVAL 1 MONTH), {ts '2024-01-31 09:00:00'}, HOUR({t '09:30:00'})
----
2024-02-29 | 2024-01-31 09:00:00 | 9

SELECT a.n, b.n FROM {oj t a LEFT OUTER JOIN t b ON b.n = a.n + 1} ORDER BY a.n
----
1 | 2
2 | NULL

SELECT {fn ABS(1)
----
error 1064
