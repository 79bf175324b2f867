-- What 1-maintenance.zip, .postgres.sql and .backup were filled with, in UTC.
CREATE DATABASE kept; USE kept;
CREATE TABLE readings (ts DATETIME PRIMARY KEY, v INT, KEY (v));
INSERT INTO readings VALUES ('1900-01-01', 1), ('2024-01-01', 2), ('2024-01-02', 2);
ALTER TABLE readings SET MAINTENANCE (history = '200y');
ALTER TABLE readings ADD note VARCHAR(9) DEFAULT 'none';
CREATE CQ yearly LATE DATA REPAIR BEGIN SELECT SUM(v) AS v INTO yearly FROM readings GROUP BY time(1y) END;
REFRESH CQ yearly;
ALTER TABLE readings SET MAINTENANCE (retention = '110y', min_interval = '10m');
CREATE TABLE brief (id INT PRIMARY KEY);
INSERT INTO brief VALUES (1);
ALTER TABLE brief SET MAINTENANCE (history = '1s');
DO SLEEP(2);
MAINTAIN TABLE readings; MAINTAIN TABLE brief;
