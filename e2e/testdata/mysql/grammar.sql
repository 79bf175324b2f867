CREATE TABLE r (id INT PRIMARY KEY, day DATE, site VARCHAR(10), kwh DECIMAL(8,2), n INT, v DOUBLE)

INSERT INTO r VALUES (1,'2024-01-05','a',1.25,1,0.5),(2,'2024-01-20','b',2.50,2,1.5),(3,'2024-02-03','a',4.00,NULL,2),(4,'2024-02-10','b',8.75,4,NULL),(5,'2024-03-01','a',16.00,5,8),(6,'2024-03-01',NULL,32.10,5,16)

SELECT @n := 0, @s := 'x' name, @a := @b := 2 + 3, @a + @b
----
0 | x | 5 | 10

SELECT id, @n := @n + kwh AS running FROM r ORDER BY id
----
1 | 1.25
2 | 3.75
3 | 7.75
4 | 16.50
5 | 32.50
6 | 64.60

SELECT @i := @i + 1 rn, site FROM r, (SELECT @i := 0) start WHERE id < 4
----
1 | a
2 | b
3 | a

SELECT @c := CASE WHEN 1 IN (1, 2) THEN DATE '2024-01-31' + INTERVAL 1 MONTH END, @c, IF(@z := 1 IS NOT NULL, @z, 7)
----
2024-02-29 | 2024-02-29 | 1

SET @p := 1, @q := (@r := 5) + 1

SELECT @p, @q, @r
----
1 | 6 | 5

SELECT @total := SUM(kwh) FROM r
----
64.60

SELECT @total
----
64.60

DO 1, @d := 4

SELECT @d
----
4

(SELECT 1, 1)
----
1 | 1

(SELECT id FROM r ORDER BY id LIMIT 3) ORDER BY id DESC LIMIT 2
----
3
2

SELECT SUBSTRING(site FROM 1), SUBSTR(CONCAT('ab', site) FROM 2 FOR 1), SUBSTRING('hello' FROM -3), ~0, ~id, POSITION('a' IN site) FROM r WHERE id = 1
----
a | b | llo | 18446744073709551615 | 18446744073709551614 | 1

SELECT DATE '2024-02-29' + INTERVAL 1 YEAR, TIMESTAMP '2024-02-29 10:00:00.50', TIME '10:00', DATE '2024-02-29' + 0, DATE'2024-1-5' = '2024-01-05'
----
2025-02-28 | 2024-02-29 10:00:00.50 | 10:00:00 | 20240229 | 1

SELECT id FROM r WHERE day = DATE '2024-1-5'
----
1

SELECT DATE '2024-02-30'
----
error 1525

CREATE TABLE c1 AS WITH w AS (SELECT id FROM r) SELECT * FROM w

SELECT COUNT(*) FROM c1
----
6

CREATE TABLE c2 AS (SELECT id FROM r)

SELECT COUNT(*) FROM c2
----
6

CREATE TABLE c3 (k INT AUTO_INCREMENT PRIMARY KEY, note CHAR(3) DEFAULT 'new') SELECT site FROM r WHERE id < 3

SELECT * FROM c3
----
1 | new | a
2 | new | b

SELECT -(-9223372036854775808), INTERVAL(5, 1, 5, 9)
----
9223372036854775808 | 2

CREATE VIEW v AS SELECT * FROM r

CREATE VIEW v2 AS SELECT * FROM v WHERE id = 1

SELECT * FROM v2
----
1 | 2024-01-05 | a | 1.25 | 1 | 0.5

ALTER VIEW v2 (x) AS SELECT id FROM v WHERE id = 2

SELECT x FROM v2
----
2

ALTER VIEW absent AS SELECT 1
----
error 1146

SELECT * FROM v WHERE id = 1
----
1 | 2024-01-05 | a | 1.25 | 1 | 0.5

CREATE VIEW w AS SELECT id FROM (SELECT id, n FROM r) d

CREATE VIEW w2 AS SELECT id FROM w WHERE id = 1

CREATE VIEW w3 AS (SELECT r.*, 1 AS one, w.id AS other FROM r JOIN w USING (id))

SELECT * FROM w2, w3 WHERE w3.id = 2
----
1 | 2 | 2024-01-20 | b | 2.50 | 2 | 1.5 | 1 | 2
