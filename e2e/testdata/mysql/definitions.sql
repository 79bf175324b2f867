CREATE DATABASE elsewhere; CREATE TABLE same (here INT); CREATE TABLE elsewhere.same (there INT);
INSERT INTO same VALUES (1); INSERT INTO elsewhere.same VALUES (2);
RENAME TABLE elsewhere.same TO elsewhere.older; ALTER TABLE elsewhere.older RENAME TO elsewhere.oldest;
SELECT here, there FROM same, elsewhere.oldest
----
1 | 2

# A view keeps the columns that it was made with.
CREATE VIEW whole AS SELECT *, here + 1, here AS `Odd name` FROM same -- all of it
;CREATE VIEW renamed (p) AS SELECT s.* FROM same s;
ALTER TABLE same ADD secret INT DEFAULT 7 FIRST, ADD kind ENUM('a', 'b') NOT NULL;
SELECT * FROM whole, renamed WHERE p = 1
----
1 | 2 | 1 | 1

SELECT kind FROM same
----
a

CREATE USER leaver; GRANT INSERT ON elsewhere.oldest TO leaver; GRANT SELECT ON elsewhere.* TO leaver;
REVOKE SELECT ON elsewhere.* FROM leaver; SHOW GRANTS FOR leaver
----
GRANT USAGE ON *.* TO `leaver`@`%`
GRANT INSERT ON `elsewhere`.`oldest` TO `leaver`@`%`

GRANT SELECT ON elsewhere.* TO leaver; GRANT PROCESS ON *.* TO leaver;
REVOKE ALL PRIVILEGES, GRANT OPTION FROM leaver; SHOW GRANTS FOR leaver
----
GRANT USAGE ON *.* TO `leaver`@`%`

DROP USER leaver; DROP DATABASE elsewhere
