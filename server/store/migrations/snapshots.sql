-- Each has the volume snap-<id>.
CREATE TABLE snapshots (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants,
    status TEXT NOT NULL CHECK (status IN ('uploading', 'creating', 'ready', 'deleting')),
    kind TEXT NOT NULL CHECK (kind IN ('named', 'undo')),
    name TEXT NOT NULL,
    source_sandbox_id TEXT,
    sandbox_id TEXT, -- the source, or the sandbox that took its place
    app_id TEXT,
    external_user_id TEXT,
    external_project_id TEXT,
    size_bytes INTEGER NOT NULL, -- during an import, what is reserved for it
    created_at INTEGER NOT NULL,
    base_image TEXT NOT NULL,
    settings_json TEXT NOT NULL -- the source's row
) STRICT;
CREATE INDEX snapshots_by_age ON snapshots (tenant_id, created_at, id);
CREATE INDEX snapshots_by_sandbox ON snapshots (tenant_id, sandbox_id, status, size_bytes);

-- A set is the rows with one set_id.
CREATE TABLE attempts (
    sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes ON DELETE CASCADE, -- the fork
    tenant_id TEXT NOT NULL,
    source_id TEXT NOT NULL,
    set_id TEXT NOT NULL,
    position INTEGER NOT NULL,
    task_id TEXT, -- NULL until the whole set has begun
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX attempts_by_source ON attempts (tenant_id, source_id);

CREATE TABLE home_sizes (
    sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes ON DELETE CASCADE,
    bytes INTEGER NOT NULL,
    measured_at INTEGER NOT NULL
) STRICT;

ALTER TABLE sandboxes ADD COLUMN forked_from TEXT;
ALTER TABLE sandboxes ADD COLUMN replaces TEXT; -- during a restore; a restart deletes such a sandbox
