-- Points 37 hours apart for four years, and 7 minutes apart around clock changes.
SET time_zone = '+00:00';
CREATE TABLE points (
  ts TIMESTAMP NOT NULL, series VARCHAR(8) NOT NULL, ms TIMESTAMP(3) NULL, dt DATETIME, d DATE, epoch BIGINT,
  v DOUBLE, kwh DECIMAL(8,3), n INT, doc JSON, PRIMARY KEY (series, ts)
);
INSERT INTO points
WITH RECURSIVE steps (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM steps WHERE i < 960),
changes (at) AS (
  SELECT 1710054000 UNION ALL SELECT 1730613600           -- New York, 2024
  UNION ALL SELECT 1711846800 UNION ALL SELECT 1729990800 -- Berlin, 2024
  UNION ALL SELECT 1712415600 UNION ALL SELECT 1728142200 -- Lord Howe, by half an hour
  UNION ALL SELECT 1541300400 UNION ALL SELECT 1550368800 -- São Paulo, at midnight
),
instants (i, e, series) AS (
  SELECT i, 1608422411 + i * 133200, 'sparse' FROM steps
  UNION ALL SELECT i, at + (i - 20) * 420, 'dense' FROM steps, changes WHERE i <= 40
)
SELECT FROM_UNIXTIME(e), series, FROM_UNIXTIME(e + i / 1000), FROM_UNIXTIME(e), DATE(FROM_UNIXTIME(e)), e,
  NULLIF(i % 17, 3) / 4, i / 8, i % 5, JSON_OBJECT('n', i % 3, 'x', i % 4 + 0.5, 's', 'a')
FROM instants;
