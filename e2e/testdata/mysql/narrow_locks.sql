# A statement that is about one customer keeps no writer from another's rows.
CREATE TABLE c (id INT PRIMARY KEY, mail VARCHAR(9) UNIQUE, bal INT); CREATE TABLE i (id INT PRIMARY KEY, cid INT, no INT, amt INT, KEY (cid, no));
CREATE TABLE pay (id INT PRIMARY KEY, cid BIGINT, mail VARCHAR(20)); CREATE TABLE copied (id INT);
INSERT INTO c WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT i, CONCAT('m', i), 0 FROM n;
INSERT INTO i SELECT id, 1 + id % 100, id, 0 FROM c; ANALYZE TABLE c, i;
CREATE TRIGGER paid AFTER INSERT ON pay FOR EACH ROW BEGIN
  UPDATE c SET bal = bal + 1 WHERE id = NEW.cid;
  UPDATE c AS x SET bal = bal + 10 WHERE x.mail = NEW.mail;
  DELETE FROM i WHERE cid = NEW.cid AND no = NEW.id + 99;
  INSERT INTO copied SELECT id FROM i WHERE cid = NEW.cid;
  SET @seen = (SELECT bal FROM c WHERE id = NEW.cid);
END

@a
BEGIN; INSERT INTO pay VALUES (1, 1, 'm2'), (2, NULL, NULL), (3, 2, 'm1'); SELECT @seen, GROUP_CONCAT(id ORDER BY id) FROM copied
----
11 | 1,101,200,201,300

@a
UPDATE i JOIN c ON c.id = i.cid SET amt = amt + 1 WHERE c.mail = 'm1'
----
ok 2

@a
UPDATE i SET amt = amt + 1 WHERE cid IN (SELECT id FROM c WHERE mail = 'm2')
----
ok 3

@a
DELETE i FROM i JOIN c ON c.id = i.cid WHERE c.mail = 'm3'
----
ok 3

@a
UPDATE c SET bal = 5 WHERE id = (SELECT MAX(no) FROM i WHERE cid = 4)
----
ok 1

@a
SELECT no FROM i WHERE id = (SELECT MAX(no) FROM i WHERE cid = 5) FOR UPDATE
----
204

@a
DELETE FROM i WHERE id IN (SELECT id FROM (SELECT id FROM i WHERE cid = 8 ORDER BY no LIMIT 2) x)
----
ok 2

@a
DELETE FROM i WHERE id IN (SELECT id FROM (SELECT id FROM i WHERE cid = -1 LIMIT 2) x)
----
ok 0

@a
UPDATE i SET amt = 3 WHERE id IN (SELECT v FROM (SELECT 31 v UNION ALL SELECT 31 UNION ALL SELECT NULL UNION ALL SELECT 99999999999 LIMIT 9) x)
----
ok 1

@a
UPDATE c JOIN i ON c.id = i.cid SET bal = 0 WHERE c.id = 9
----
ok 0

@a
UPDATE i JOIN (SELECT 30 AS id) x USING (id) SET amt = 1
----
ok 1

@a
INSERT INTO copied SELECT MAX(id) FROM c

@b
SET innodb_lock_wait_timeout = 1; UPDATE c SET bal = 7 WHERE id = 50; UPDATE i SET amt = 7 WHERE id = 150; INSERT INTO pay VALUES (9, 60, 'm61')

@a
COMMIT; SELECT GROUP_CONCAT(id, '=', bal ORDER BY id) FROM c WHERE bal > 0
----
1=11,2=11,50=7,60=1,61=10,203=5

# A value that the column cannot hold finds nothing.
INSERT INTO pay VALUES (10, 99999999999, 'a long address'); INSERT INTO pay VALUES (11, 7, NULL), (12, -99999999999, NULL); SELECT SUM(bal) FROM c
----
46
