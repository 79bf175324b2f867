ALTER DATABASE test COLLATE utf8mb4_0900_ai_ci; SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE person (id INT PRIMARY KEY, mail VARCHAR(20) UNIQUE, n INT); CREATE TABLE sent (mail VARCHAR(9), n INT);
CREATE TABLE exact (mail VARCHAR(9) COLLATE utf8mb4_0900_bin PRIMARY KEY);
INSERT INTO person VALUES (1, 'ann@x', 1), (2, 'Zoë@x', 2), (3, 'az', 3), (4, 'ann@x ', 4);
INSERT INTO sent VALUES ('ANN@X', 1), ('zoe@x', 9); INSERT INTO exact VALUES ('ANN@X'), ('az')

INSERT INTO person VALUES (5, 'Ann@X', 0)
----
error 1062

# Hashes and rows of values go by the collation, whatever the lengths of the columns.
SET @mail = 'ANN@x';
SELECT (SELECT COUNT(*) FROM sent a JOIN (SELECT DISTINCT mail FROM person) b USING (mail)),
  (SELECT SUM((mail, n) IN (SELECT mail, n FROM sent)) FROM person), (SELECT SUM((mail, n) IN (('AZ', 3), ('q', 1))) FROM person),
  (SELECT id FROM person WHERE (mail, n) = ('AZ', 3)), (SELECT id FROM person WHERE mail = @mail), (SELECT COUNT(DISTINCT ELT(1, LEFT(mail, 1))) FROM (SELECT mail FROM person UNION ALL SELECT mail FROM sent) u)
----
2 | 1 | 1 | 3 | 1 | 2

SELECT id FROM person WHERE mail LIKE 'AZ%' OR mail LIKE 'zoe@X' ORDER BY id
----
2
3

# The binary one of two collations wins, so the other's index cannot answer.
SELECT /*+ JOIN_ORDER(e, p) LOOKUP_JOIN(e, p) */ p.id FROM exact e JOIN person p ON p.mail = e.mail
UNION ALL SELECT id FROM person WHERE mail IN (SELECT mail FROM exact)
----
3
3

INSERT INTO person VALUES (9, 'AZ', 3) ON DUPLICATE KEY UPDATE mail = VALUES(mail)
----
ok 2

CREATE PROCEDURE same(a VARCHAR(9), b TEXT) SELECT a = b; CALL same('a', 'A')
----
1

# BINARY compares bytes, with an index or without. A mere literal of bytes takes the column's collation.
CREATE TABLE name (id INT PRIMARY KEY, e VARCHAR(9), t VARCHAR(9), KEY (e)); INSERT INTO name VALUES (1, 'Ann', 'Ann'), (2, 'ANN', 'ANN'), (4, 'ann', 'ann');
SELECT SUM(id) FROM name WHERE t LIKE BINARY 'a%'; SELECT SUM(id) FROM name WHERE e LIKE BINARY '%nn%'; SELECT SUM(id) FROM name WHERE e LIKE CAST('A%' AS BINARY);
SELECT SUM(id) FROM name WHERE e IN (BINARY 'ann'); SELECT SUM(id) FROM name WHERE e NOT IN (BINARY 'ann', BINARY 'x'); SELECT SUM(id) FROM name WHERE e <> BINARY 'ann';
SELECT SUM(id) FROM name WHERE e < BINARY 'a'; SELECT SUM(id) FROM name WHERE e = BINARY 'Ann'; SELECT SUM(id) FROM name WHERE BINARY e = 'ANN'; SELECT SUM(id) FROM name WHERE e = _binary'ann'
----
4
5
3
4
3
3
3
1
2
7

SELECT CAST('"Paid"' AS JSON) LIKE '%PAID%'
----
0

CREATE TABLE currency (c VARCHAR(9) PRIMARY KEY); CREATE TABLE price (c VARCHAR(9), FOREIGN KEY (c) REFERENCES currency (c) ON UPDATE CASCADE);
INSERT INTO currency VALUES ('usd'); INSERT INTO price VALUES ('USD'), ('usd'); UPDATE currency SET c = 'Usd'; SELECT * FROM price
----
Usd
Usd

# PAD SPACE.
SET NAMES utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE padded (id INT PRIMARY KEY, s VARCHAR(9), u VARCHAR(9) UNIQUE, KEY (s)) COLLATE utf8mb4_general_ci;
INSERT INTO padded VALUES (1, 'a  ', 'x '), (2, 'A', 'y'), (3, 'a b', 'z'), (4, '', '')

INSERT INTO padded VALUES (5, '', 'X')
----
error 1062

SELECT 'a' = 'a ', 'a' LIKE 'a ', STRCMP('a', 'A '), COUNT(DISTINCT s), SUM(s = 'a '), SUM(s > 'a'), SUM(s IN (SELECT 'a ')) FROM padded
----
1 | 0 | 0 | 3 | 2 | 1 | 2

SELECT id FROM padded WHERE s IN ('a', 'a ', ' ') ORDER BY s, id
----
4
1
2

SELECT id FROM padded WHERE s LIKE 'a' UNION ALL SELECT id FROM padded WHERE u = 'x' AND u = 'X  ' UNION ALL SELECT COUNT(*) FROM padded WHERE s LIKE 'a %'
----
2
1
2

SELECT COUNT(*) FROM padded a JOIN padded b ON a.s = b.s
----
6
