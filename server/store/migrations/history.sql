-- About what a task takes in this file. Its result is also its last event; its other events count once it ends.
ALTER TABLE tasks ADD COLUMN stored_bytes INTEGER AS (512 + event_bytes + length(CAST(prompt AS BLOB))
    + length(CAST(options_json AS BLOB)) + 2 * ifnull(length(CAST(result_json AS BLOB)), 0));

CREATE TABLE history_sizes (
    tenant_id TEXT PRIMARY KEY REFERENCES tenants ON DELETE CASCADE,
    bytes INTEGER NOT NULL -- the sum of its tasks' stored_bytes
) STRICT;
INSERT INTO history_sizes SELECT tenant_id, sum(stored_bytes) FROM tasks GROUP BY tenant_id;

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    INSERT INTO history_sizes VALUES (new.tenant_id, new.stored_bytes)
        ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
END;
CREATE TRIGGER task_resized AFTER UPDATE OF event_bytes, prompt, options_json, result_json ON tasks BEGIN
    UPDATE history_sizes SET bytes = bytes + new.stored_bytes - old.stored_bytes WHERE tenant_id = new.tenant_id;
END;
CREATE TRIGGER task_deleted AFTER DELETE ON tasks BEGIN
    UPDATE history_sizes SET bytes = bytes - old.stored_bytes WHERE tenant_id = old.tenant_id;
END;
