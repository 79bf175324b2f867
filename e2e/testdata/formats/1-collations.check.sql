# A database keeps its collation, for new tables too.
USE kept; CREATE TABLE later (name VARCHAR(9) PRIMARY KEY); INSERT INTO later SELECT * FROM exact;
SELECT name FROM exact WHERE name = 'a' UNION ALL SELECT name FROM later WHERE name = 'A'
----
a
A

# Keys that count trailing spaces still find every row that now compares equal.
SELECT GROUP_CONCAT(TRIM(code) ORDER BY n, code) FROM spaced WHERE name = 'A '
----
x,x,y,z

SELECT n FROM spaced WHERE name = 'a' ORDER BY name, n
----
1
2
2
3

SELECT COUNT(*) FROM spaced WHERE name = 'a' AND n = 2; SELECT COUNT(*) FROM spaced WHERE name = 'a' AND n = 2;
SELECT COUNT(*) FROM spaced WHERE name = 'a' AND n = 2; SELECT COUNT(*) FROM spaced WHERE name > 'a';
SELECT /*+ JOIN_ORDER(a, b) LOOKUP_JOIN(a, b) */ COUNT(*) FROM spaced a JOIN spaced b ON a.code = b.code
----
2
2
2
2
8

UPDATE spaced SET n = n + 10 WHERE code = 'X'
----
ok 2

ALTER TABLE spaced ADD extra INT, ADD KEY (name); DELETE FROM spaced WHERE code = 'y'; CHECK TABLE spaced; SELECT COUNT(*) FROM spaced WHERE name = 'a'
----
kept.spaced | check | status | OK
3

# A new key pads.
ALTER TABLE spaced DROP KEY code; ALTER TABLE spaced ADD UNIQUE (code)
----
error 1062
