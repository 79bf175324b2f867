# The CHECK would not be enforced.
CREATE TABLE k (a INT, b INT AS (a + 1), CHECK (a < 5))
----
error 1235

CREATE TABLE k (a INT, b INT AS (a + 1) STORED, CHECK (a < 5)); INSERT INTO k (a) VALUES (7)
----
error 3819

ALTER TABLE k ADD COLUMN c INT AS (a + 2)
----
error 1235

CREATE INDEX twice ON k ((a * 2))
----
error 1235
