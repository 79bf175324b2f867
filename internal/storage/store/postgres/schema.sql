-- Advisory locks of class 1668379505 ("cqsq"): 0 is for creating this schema, 1 is the fence.
-- Those of class 1668379506 stand for guarded keys, which may have no row to lock.

DO $$ BEGIN
    -- An administrator may have made it for a role that cannot.
    IF to_regnamespace('cqsql') IS NULL THEN CREATE SCHEMA cqsql; END IF;
END $$;

CREATE TABLE cqsql.kv (k bytea PRIMARY KEY, v bytea NOT NULL)
    WITH (fillfactor = 95, vacuum_truncate = false, autovacuum_vacuum_scale_factor = 0.02);

CREATE TABLE cqsql.state (version int NOT NULL, fence bigint NOT NULL);
INSERT INTO cqsql.state VALUES (1, 0);

-- Under READ COMMITTED each statement of a function has a new snapshot, so a
-- read that follows a lock sees what the lock's last holder committed.

CREATE FUNCTION cqsql.expect(guarded bytea, wanted bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1668379506, hashtext(encode(guarded, 'hex')));
    IF (SELECT v FROM cqsql.kv WHERE k = guarded FOR SHARE) IS DISTINCT FROM wanted THEN
        RAISE 'a guard does not hold' USING ERRCODE = 'CQ001';
    END IF;
END $$;

CREATE FUNCTION cqsql.pass_fence(tso bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(1668379505, 1);
    IF tso <= (SELECT fence FROM cqsql.state) THEN
        RAISE 'the commit is fenced' USING ERRCODE = 'CQ002';
    END IF;
END $$;

CREATE FUNCTION cqsql.advance_fence(tso bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1668379505, 1);
    UPDATE cqsql.state SET fence = greatest(fence, tso);
END $$;
