# Words that MySQL does not reserve are names.
CREATE TABLE plan (plan VARCHAR(5), variance INT, std INT, now INT, yes INT, next INT, off INT, escape INT, shared INT);
INSERT INTO plan (plan, variance, std, now, yes, next, off, escape) VALUES ('a_', 1, 2, 3, 4, 5, 6, 7), ('ab', 3, 2, 3, 4, 5, 6, 7);
UPDATE plan SET shared = yes + next + off WHERE plan LIKE 'a|_' ESCAPE '|' AND escape = 7;
ALTER TABLE plan ADD COLUMN copy INT DEFAULT 8, ALGORITHM = COPY, LOCK = SHARED;
SELECT plan, variance, now, shared, copy FROM plan ORDER BY variance
----
a_ | 1 | 3 | 15 | 8
ab | 3 | 3 | NULL | 8

SELECT VARIANCE(variance) AS variance, STD(std) std FROM plan
----
1 | 0

CREATE VIEW costs AS SELECT account.plan, file.std FROM plan account JOIN plan file ON account.variance < file.variance;
SELECT * FROM costs
----
a_ | 2

CREATE TRIGGER agree BEFORE INSERT ON plan FOR EACH ROW SET NEW.yes = NEW.std;
INSERT INTO plan (std) VALUES (9);
SELECT yes FROM plan WHERE std = 9
----
9

SELECT plan FROM plan WHERE
----
error 1064
