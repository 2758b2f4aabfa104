ALTER TABLE apps ADD COLUMN release_id TEXT; -- the live one, unless its sandbox is gone
ALTER TABLE apps ADD COLUMN data_mb INTEGER; -- the size of its production data, once it has any
ALTER TABLE sandboxes ADD COLUMN is_release INTEGER NOT NULL DEFAULT 0;

CREATE TABLE releases (
    id TEXT PRIMARY KEY, -- its sandbox's
    tenant_id TEXT NOT NULL,
    app_id TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    number INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('building', 'ready', 'failed')),
    error_message TEXT,
    log TEXT,
    created_at INTEGER NOT NULL,
    UNIQUE (app_id, number)
) STRICT;

CREATE TABLE domains (
    tenant_id TEXT NOT NULL,
    app_id TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    name TEXT NOT NULL,
    verified INTEGER NOT NULL,
    PRIMARY KEY (app_id, name)
) STRICT;
CREATE UNIQUE INDEX domains_by_name ON domains (name) WHERE verified;
