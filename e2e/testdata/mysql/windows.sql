CREATE TABLE r (id INT PRIMARY KEY, day DATE, site VARCHAR(10), kwh DECIMAL(8,2), n INT, v DOUBLE)

INSERT INTO r VALUES (1,'2024-01-05','a',1.25,1,0.5),(2,'2024-01-20','b',2.50,2,1.5),(3,'2024-02-03','a',4.00,NULL,2),(4,'2024-02-10','b',8.75,4,NULL),(5,'2024-03-01','a',16.00,5,8),(6,'2024-03-01',NULL,32.10,5,16)

# A window over groups.
SELECT MONTH(day) AS m, SUM(kwh) - LAG(SUM(kwh)) OVER (ORDER BY MONTH(day)) AS rise FROM r GROUP BY MONTH(day) ORDER BY m
----
1 | NULL
2 | 9.00
3 | 35.35

SELECT day, SUM(SUM(kwh)) OVER (ORDER BY day) FROM r GROUP BY 1 ORDER BY 1
----
2024-01-05 | 1.25
2024-01-20 | 3.75
2024-02-03 | 7.75
2024-02-10 | 16.50
2024-03-01 | 64.60

SELECT site, COUNT(*), RANK() OVER (ORDER BY COUNT(*) DESC), 100 * SUM(kwh) / SUM(SUM(kwh)) OVER () FROM r GROUP BY site ORDER BY SUM(kwh) DESC LIMIT 2
----
NULL | 1 | 3 | 49.690402
a | 3 | 1 | 32.894737

SELECT MONTH(day) m, SUM(kwh) total, ROW_NUMBER() OVER w, LEAD(SUM(kwh), 1, 0) OVER w FROM r GROUP BY m HAVING total > 4 WINDOW w AS (ORDER BY MONTH(day)) ORDER BY total * -1
----
3 | 48.10 | 2 | 0.00
2 | 12.75 | 1 | 48.10

SELECT MONTH(day) m, SUM(kwh) total, RANK() OVER (ORDER BY total DESC) FROM r GROUP BY m ORDER BY m
----
error 1054

SELECT r.site, COUNT(*) OVER () FROM r GROUP BY r.site ORDER BY r.site
----
NULL | 3
a | 3
b | 3

SELECT DISTINCT COUNT(*) OVER (PARTITION BY site) c FROM r GROUP BY site, day ORDER BY c
----
1
2
3

SELECT SUM(n), COUNT(*) OVER () FROM r
----
17 | 1

SELECT site FROM r GROUP BY site ORDER BY ROW_NUMBER() OVER (ORDER BY SUM(kwh))
----
b
a
NULL

SELECT CASE WHEN SUM(n) > AVG(SUM(n)) OVER () THEN 'above' ELSE 'below' END, day + INTERVAL RANK() OVER (ORDER BY day) DAY FROM r GROUP BY day ORDER BY day
----
below | 2024-01-06
below | 2024-01-22
below | 2024-02-06
below | 2024-02-14
above | 2024-03-06

CREATE VIEW rises AS SELECT day, SUM(kwh) - LAG(SUM(kwh)) OVER (ORDER BY day) AS rise FROM r GROUP BY day

SELECT * FROM rises WHERE day > '2024-02-01' ORDER BY day
----
2024-02-03 | 1.50
2024-02-10 | 4.75
2024-03-01 | 39.35

PREPARE p FROM 'SELECT site, ROUND(SUM(kwh) * ? + MAX(SUM(kwh)) OVER ()) FROM r WHERE id > ? GROUP BY site ORDER BY 1'

SET @a = 2, @b = 1

EXECUTE p USING @a, @b
----
NULL | 96
a | 72
b | 55

EXECUTE p USING @b, @a
----
NULL | 64
a | 52
b | 41

# Each partition starts anew.
SELECT id, LAG(kwh) OVER w, LEAD(kwh, 1, -1) OVER w, LAG(id, 0) OVER w, LAG(site, 2, 'none at all') OVER w FROM r WINDOW w AS (PARTITION BY site ORDER BY id) ORDER BY id
----
1 | NULL | 4.00 | 1 | none at all
2 | NULL | 8.75 | 2 | none at all
3 | 1.25 | 16.00 | 3 | none at all
4 | 2.50 | -1.00 | 4 | none at all
5 | 4.00 | -1.00 | 5 | a
6 | NULL | -1.00 | 6 | none at all

SELECT id, ROW_NUMBER() OVER w, RANK() OVER w, DENSE_RANK() OVER w, PERCENT_RANK() OVER w, NTILE(2) OVER w FROM r WINDOW w AS (PARTITION BY site ORDER BY day) ORDER BY id
----
1 | 1 | 1 | 1 | 0 | 1
2 | 1 | 1 | 1 | 0 | 1
3 | 2 | 2 | 2 | 0.5 | 1
4 | 2 | 2 | 2 | 1 | 2
5 | 3 | 3 | 3 | 1 | 2
6 | 1 | 1 | 1 | 0 | 1

SELECT id, FIRST_VALUE(kwh) OVER w, LAST_VALUE(kwh) OVER w, MIN(kwh) OVER w, MAX(kwh) OVER w, COUNT(n) OVER w, SUM(n) OVER w, AVG(v) OVER w FROM r WINDOW w AS (PARTITION BY site ORDER BY day) ORDER BY id
----
1 | 1.25 | 1.25 | 1.25 | 1.25 | 1 | 1 | 0.5
2 | 2.50 | 2.50 | 2.50 | 2.50 | 1 | 2 | 1.5
3 | 1.25 | 4.00 | 1.25 | 4.00 | 1 | 1 | 1.25
4 | 2.50 | 8.75 | 2.50 | 8.75 | 2 | 6 | 1.5
5 | 1.25 | 16.00 | 1.25 | 16.00 | 2 | 6 | 3.5
6 | 32.10 | 32.10 | 32.10 | 32.10 | 1 | 5 | 16

SELECT id, LAST_VALUE(n) OVER w, COUNT(*) OVER w, SUM(kwh) OVER w, MAX(id) OVER w, VAR_POP(id) OVER w FROM r WINDOW w AS (ORDER BY day) ORDER BY id
----
1 | 1 | 1 | 1.25 | 1 | 0
2 | 2 | 2 | 3.75 | 2 | 0.25
3 | NULL | 3 | 7.75 | 3 | 0.6666666666666666
4 | 4 | 4 | 16.50 | 4 | 1.25
5 | 5 | 6 | 64.60 | 6 | 2.9166666666666665
6 | 5 | 6 | 64.60 | 6 | 2.9166666666666665

SELECT id, CUME_DIST() OVER (ORDER BY day), NTH_VALUE(kwh, 2) OVER (PARTITION BY site ORDER BY id) FROM r ORDER BY id
----
1 | 0.16666666666666666 | NULL
2 | 0.3333333333333333 | NULL
3 | 0.5 | 4.00
4 | 0.6666666666666666 | 8.75
5 | 1 | 4.00
6 | 1 | NULL

SELECT id, SUM(kwh) OVER w, COUNT(*) OVER w, FIRST_VALUE(id) OVER w, MIN(id) OVER w FROM r WINDOW w AS (ORDER BY day RANGE BETWEEN INTERVAL 20 DAY PRECEDING AND CURRENT ROW) ORDER BY id
----
1 | 1.25 | 1 | 1 | 1
2 | 3.75 | 2 | 1 | 1
3 | 6.50 | 2 | 2 | 2
4 | 12.75 | 2 | 3 | 3
5 | 56.85 | 3 | 4 | 4
6 | 56.85 | 3 | 4 | 4

SELECT id, SUM(kwh) OVER w, COUNT(*) OVER w FROM r WINDOW w AS (ORDER BY day DESC RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND CURRENT ROW) ORDER BY id
----
1 | 7.75 | 3
2 | 15.25 | 3
3 | 60.85 | 4
4 | 56.85 | 3
5 | 48.10 | 2
6 | 48.10 | 2

SELECT id, SUM(id) OVER w, COUNT(*) OVER w FROM r WINDOW w AS (ORDER BY n RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) ORDER BY id
----
1 | 3 | 2
2 | 3 | 2
3 | 3 | 1
4 | 15 | 3
5 | 15 | 3
6 | 15 | 3

SELECT id, SUM(id) OVER w, COUNT(*) OVER w FROM r WINDOW w AS (ORDER BY n DESC) ORDER BY id
----
1 | 18 | 5
2 | 17 | 4
3 | 21 | 6
4 | 15 | 3
5 | 11 | 2
6 | 11 | 2

SELECT id, SUM(id) OVER w, COUNT(*) OVER w, RANK() OVER w FROM r WINDOW w AS (ORDER BY site, day DESC) ORDER BY id
----
1 | 15 | 4 | 4
2 | 21 | 6 | 6
3 | 14 | 3 | 3
4 | 19 | 5 | 5
5 | 11 | 2 | 2
6 | 6 | 1 | 1

SELECT id, SUM(id) OVER w, FIRST_VALUE(id) OVER w, LAST_VALUE(id) OVER w, COUNT(*) OVER w, MAX(id) OVER w FROM r WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) ORDER BY id
----
1 | NULL | NULL | NULL | 0 | NULL
2 | NULL | NULL | NULL | 0 | NULL
3 | 1 | 1 | 1 | 1 | 1
4 | 3 | 1 | 2 | 2 | 2
5 | 5 | 2 | 3 | 2 | 3
6 | 7 | 3 | 4 | 2 | 4

SELECT id, SUM(id) OVER w, FIRST_VALUE(id) OVER w, LAST_VALUE(id) OVER w, COUNT(*) OVER w FROM r WINDOW w AS (PARTITION BY site ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) ORDER BY id
----
1 | 8 | 3 | 5 | 2
2 | 4 | 4 | 4 | 1
3 | 5 | 5 | 5 | 1
4 | NULL | NULL | NULL | 0
5 | NULL | NULL | NULL | 0
6 | NULL | NULL | NULL | 0

SELECT id, SUM(id) OVER (ORDER BY id ROWS 1 PRECEDING), SUM(id) OVER (ORDER BY id DESC ROWS 1 PRECEDING), SUM(id) OVER (ORDER BY id ROWS 2 PRECEDING) FROM r ORDER BY id
----
1 | 1 | 3 | 1
2 | 3 | 5 | 3
3 | 5 | 7 | 6
4 | 7 | 9 | 9
5 | 9 | 11 | 12
6 | 11 | 6 | 15

SELECT id, RANK() OVER (), NTILE(4) OVER (ORDER BY id), BIT_OR(id) OVER (ORDER BY id) FROM r ORDER BY id
----
1 | 1 | 1 | 1
2 | 1 | 1 | 3
3 | 1 | 2 | 3
4 | 1 | 2 | 7
5 | 1 | 3 | 7
6 | 1 | 4 | 7

# WITH ROLLUP.
SELECT site, MONTH(day), SUM(kwh), COUNT(*) FROM r GROUP BY site, MONTH(day) WITH ROLLUP
----
NULL | 3 | 32.10 | 1
NULL | NULL | 32.10 | 1
a | 1 | 1.25 | 1
a | 2 | 4.00 | 1
a | 3 | 16.00 | 1
a | NULL | 21.25 | 3
b | 1 | 2.50 | 1
b | 2 | 8.75 | 1
b | NULL | 11.25 | 2
NULL | NULL | 64.60 | 6

SELECT IF(GROUPING(site), 'all', site) AS s, COUNT(DISTINCT day), MAX(site), GROUPING(site) FROM r GROUP BY site WITH ROLLUP
----
NULL | 1 | NULL | 0
a | 3 | a | 0
b | 2 | b | 0
all | 5 | b | 1

SELECT MONTH(day) AS m, r.site, AVG(n), GROUPING(site, MONTH(day)) g FROM r WHERE id > 1 GROUP BY m, site WITH ROLLUP ORDER BY g DESC, m, 2 LIMIT 5
----
NULL | NULL | 4.0000 | 3
1 | NULL | 2.0000 | 2
2 | NULL | 4.0000 | 2
3 | NULL | 5.0000 | 2
1 | b | 2.0000 | 0

SELECT day, SUM(kwh) FROM r GROUP BY 1 WITH ROLLUP HAVING GROUPING(day) = 1 OR day > '2024-02-05'
----
2024-02-10 | 8.75
2024-03-01 | 48.10
NULL | 64.60

SELECT site, SUM(n), RANK() OVER (ORDER BY SUM(n)) FROM r GROUP BY site WITH ROLLUP ORDER BY 2, 1
----
NULL | 5 | 1
a | 6 | 2
b | 6 | 2
NULL | 17 | 4

SELECT a.site, COUNT(*) FROM r a JOIN r b ON a.n = b.id GROUP BY a.site WITH ROLLUP
----
NULL | 1
a | 2
b | 2
NULL | 5

SELECT site, GROUPING(n) FROM r GROUP BY site WITH ROLLUP
----
error 3602

# What is constant may stand beside an aggregate.
SELECT @a, @@autocommit, PI() > 3, SUM(n) * @a FROM r
----
2 | 1 | 1 | 34

SELECT site, @a + COUNT(*), (SELECT MAX(id) FROM r), (SELECT COUNT(*) FROM r o WHERE o.site = r.site) FROM r GROUP BY site ORDER BY site
----
NULL | 3 | 6 | 0
a | 5 | 6 | 3
b | 4 | 6 | 2

SELECT @a, site, COUNT(*) FROM r
----
error 1140

SELECT @a, day, COUNT(*) FROM r GROUP BY site
----
error 1055

SELECT COUNT(id IN (SELECT n FROM r)), SUM(EXISTS (SELECT 1 FROM r o WHERE o.n = r.id)) FROM r
----
4 | 4
