# A query depends on the views that it reads, and on all that is under them.
CREATE TABLE t (ts TIMESTAMP, site INT, v INT, PRIMARY KEY (site, ts));
CREATE TABLE sites (id INT PRIMARY KEY, area INT, spare INT);
CREATE DATABASE other;
CREATE VIEW other.inner_ AS SELECT id, area FROM sites;
CREATE VIEW regions AS SELECT id AS site, area AS region FROM other.inner_;
CREATE VIEW unread AS SELECT 1;
CREATE CQ c BEGIN SELECT region, SUM(v) AS v INTO sums FROM t JOIN regions USING (site) GROUP BY time(1h), region END

DROP VIEW regions
----
error 1210: test.c, which reads view test.regions

DROP VIEW IF EXISTS other.inner_
----
error 1210: reads view other.inner_

CREATE OR REPLACE VIEW regions AS SELECT 1
----
error 1210: reads view test.regions

RENAME TABLE regions TO areas
----
error 1210: reads view test.regions

DROP DATABASE other
----
error 1210: reads view other.inner_

DROP TABLE sites
----
error 1210: reads table test.sites

ALTER TABLE sites DROP COLUMN area
----
error 1210: reads column area

ALTER TABLE sums ADD UNIQUE KEY (ts)
----
error 1210: differ only by all of [ts region]

ALTER TABLE sites DROP COLUMN spare; DROP VIEW unread; REFRESH CQ c FROM '2024-01-01'; DROP CQ c; DROP VIEW regions; DROP DATABASE other

# A copy relies on its source's primary key, if its target has a unique key.
CREATE CQ copier RESAMPLE EVERY 1h BEGIN SELECT site, v INTO copied FROM t END

ALTER TABLE t DROP PRIMARY KEY
----
error 1210: test.copier, which tells the rows

ALTER TABLE copied DROP PRIMARY KEY; ALTER TABLE t DROP PRIMARY KEY

# A query and its views go together with their database.
CREATE VIEW known AS SELECT id FROM sites;
CREATE CQ c BEGIN SELECT SUM(v) AS v INTO totals FROM t WHERE site IN (SELECT id FROM known) GROUP BY time(1h) END

DROP VIEW known
----
error 1210: reads view test.known

DROP DATABASE test
