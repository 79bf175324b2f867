USE kept; SELECT * FROM readings WHERE meter = 'CAFE'; CALL logs()
----
2024-01-31 23:30:00.500 | Café | 2.000
2

SELECT id, tiny, big, x, f, wide, d, dt, TIME_TO_SEC(tm), y, b + 0, e, s, raw, doc, ST_AsText(p), twice FROM kinds WHERE wide < 0
----
1 | -3 | 18446744073709551615 | 0.1 | 2.5 | -1000000000000000000000000000000.00000 | 1969-12-31 | 2024-02-29 01:02:03.000004 | -43201 | 2024 | 65 | b | a,b | xyz | {"k": [1, null]} | POINT(1 2) | -6

INSERT INTO kinds (tiny) VALUES (1); SELECT kind FROM log ORDER BY kind
----
1
1
2

INSERT INTO log VALUES (9)
----
error 1452

INSERT INTO readings VALUES ('2024-03-01', 'x', -1)
----
error 3819

SELECT NAME, STATE, `EVERY`, FORMAT_VERSION FROM sys.CONTINUOUS_QUERIES; SELECT KIND, STATUS FROM sys.COMPUTE_JOBS WHERE KIND LIKE 'CQ%'
----
fixed | PAUSED | 1d | 1
monthly | PAUSED | 1mo | 2
CQ_REFRESH | COMPLETED

# The late row is still owed its repair, from the stored change log.
REFRESH CQ fixed; ALTER CQ monthly RESUME; SELECT 1 FROM fixed WHERE FALSE

@root until
SELECT * FROM kept.monthly; SELECT SUM(kwh) FROM kept.fixed
----
2024-01-31 23:00:00.000000 | 6.500
6.500

@clerk login clerk pw
SELECT COUNT(*) FROM kept.meters
----
3
