CREATE TABLE parent (id INT PRIMARY KEY, note INT);
CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id));
CREATE TABLE dependant (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE SET NULL);
INSERT INTO parent VALUES (1, 0), (2, 0), (3, 0), (4, 0)

INSERT INTO child VALUES (1, 9)
----
error 1452

# A parent's delete waits for a child that is being inserted, and then sees it.
@a
BEGIN; INSERT INTO child VALUES (1, 1); INSERT INTO dependant VALUES (1, 2)

@b &
DELETE FROM parent WHERE id = 1

@c &
DELETE FROM parent WHERE id = 2

@a
COMMIT

@b wait
----
error 1451

@c wait

SELECT COUNT(*) FROM dependant
----
0

# A child waits for a parent that is being deleted, or only changed.
@a
BEGIN; DELETE FROM parent WHERE id = 3; UPDATE parent SET note = 1 WHERE id = 4

@b &
INSERT INTO child VALUES (2, 3)

@c &
INSERT INTO dependant VALUES (2, 4)

@a
COMMIT

@b wait
----
error 1452

@c wait

UPDATE parent SET id = 5 WHERE id = 4; SELECT * FROM dependant
----
2 | NULL

DROP TABLE parent
----
error 3730

CREATE TABLE orphan (parent INT); INSERT INTO orphan VALUES (77)

ALTER TABLE orphan ADD FOREIGN KEY (parent) REFERENCES parent (id)
----
error 1452

RENAME TABLE parent TO elder; INSERT INTO child VALUES (3, 77)
----
error 1452

ALTER TABLE child DROP FOREIGN KEY child_ibfk_1; INSERT INTO child VALUES (3, 77)
