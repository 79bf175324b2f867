CREATE TABLE r (id INT PRIMARY KEY, day DATE, site VARCHAR(10), kwh DECIMAL(8,2), n INT, v DOUBLE)

INSERT INTO r VALUES (1,'2024-01-05','a',1.25,1,0.5),(2,'2024-01-20','b',2.50,2,1.5),(3,'2024-02-03','a',4.00,NULL,2),(4,'2024-02-10','b',8.75,4,NULL),(5,'2024-03-01','a',16.00,5,8),(6,'2024-03-01',NULL,32.10,5,16)

SELECT * FROM (SELECT id FROM r ORDER BY id LIMIT 3) q ORDER BY id DESC LIMIT 2
----
3
2

SELECT * FROM (SELECT id, day FROM r ORDER BY id DESC LIMIT 3) q ORDER BY id
----
4 | 2024-02-10
5 | 2024-03-01
6 | 2024-03-01

SELECT * FROM (SELECT id FROM r LIMIT 3) q ORDER BY id DESC
----
3
2
1

SELECT * FROM (SELECT id, SUM(kwh) OVER (ORDER BY id) s FROM r) q WHERE id > 4 ORDER BY id DESC
----
6 | 64.60
5 | 32.50

SELECT * FROM (SELECT id, COUNT(*) OVER () s FROM r) q WHERE id = 4
----
4 | 6

SELECT * FROM (SELECT id FROM r ORDER BY id LIMIT 3) q WHERE id > 2
----
3

SELECT * FROM (SELECT 7 - id AS id FROM r) q ORDER BY id
----
1
2
3
4
5
6

SELECT * FROM (SELECT id FROM r UNION ALL SELECT n FROM r) q ORDER BY id DESC LIMIT 4
----
6
5
5
5

SELECT * FROM (SELECT site, MAX(id) id FROM r GROUP BY site) q ORDER BY id
----
b | 4
a | 5
NULL | 6

SELECT id, SUM(kwh) OVER (ORDER BY day DESC, id) FROM r ORDER BY id DESC LIMIT 2
----
6 | 48.10
5 | 16.00

CREATE VIEW d AS SELECT id, day, site, kwh, n, v FROM (SELECT * FROM r) x

SELECT * FROM d WHERE id = 1
----
1 | 2024-01-05 | a | 1.25 | 1 | 0.5

CREATE VIEW e AS SELECT id, n FROM (SELECT id, n FROM r) e

SELECT * FROM e WHERE id = 1
----
1 | 1

CREATE TABLE ci (name VARCHAR(10) COLLATE utf8mb4_0900_ai_ci)

INSERT INTO ci VALUES ('a'), ('A'), ('á'), ('b')

SELECT COUNT(*) FROM ci WHERE name IN (SELECT 'A')
----
3

SELECT SUM(name IN (SELECT name FROM ci WHERE BINARY name = 'A')), SUM(name NOT IN (SELECT name FROM ci WHERE BINARY name = 'A')) FROM ci
----
3 | 1

SELECT COUNT(*) FROM ci WHERE name NOT IN (SELECT name FROM ci WHERE BINARY name = 'A')
----
1

SELECT id, kwh IN (SELECT n FROM r), n IN (SELECT kwh FROM r), day IN (SELECT '2024-1-5'), id IN (SELECT 1.4) FROM r
----
1 | NULL | 0 | 1 | 0
2 | NULL | 0 | 0 | 0
3 | 1 | NULL | 0 | 0
4 | NULL | 1 | 0 | 0
5 | NULL | 0 | 0 | 0
6 | NULL | 0 | 0 | 0

CREATE VIEW f AS SELECT * FROM d WHERE id > 1

CREATE VIEW g AS SELECT DISTINCT a.*, 2 * a.id AS twice, b.* FROM e a JOIN (SELECT id AS k, site FROM r) b ON b.k = a.id

CREATE VIEW h (x, y) AS WITH c AS (SELECT * FROM e) SELECT * FROM c

CREATE VIEW i AS SELECT * FROM e JOIN ci

CREATE VIEW j AS SELECT * FROM r JOIN e USING (id, n)

ALTER TABLE r ADD later INT FIRST

SELECT * FROM f, g, h, j WHERE f.id = 2 AND g.k = 3 AND x = 4 AND j.id = 5
----
2 | 2024-01-20 | b | 2.50 | 2 | 1.5 | 3 | NULL | 6 | 3 | a | 4 | 4 | 5 | 5 | 2024-03-01 | a | 16.00 | 8

SELECT * FROM i WHERE id = 1 AND name = 'b'
----
1 | 1 | b
