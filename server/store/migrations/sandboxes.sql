-- Times are Unix milliseconds.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value_json TEXT NOT NULL
) STRICT;

CREATE TABLE tenants (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'suspended', 'deleting')),
    policy_json TEXT NOT NULL, -- only the fields set for this tenant
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sandboxes (
    id TEXT PRIMARY KEY,
    tenant_id TEXT REFERENCES tenants, -- NULL while in the warm pool
    state TEXT NOT NULL CHECK (state IN ('creating', 'running', 'paused', 'stopped', 'deleting', 'retained')),
    keep_workspace INTEGER NOT NULL, -- whether the home outlives a failed create or this delete
    nonce TEXT NOT NULL, -- its tokens derive from this
    address TEXT,
    image TEXT NOT NULL,
    template TEXT NOT NULL,
    ports_json TEXT NOT NULL,
    web_port INTEGER NOT NULL,
    expose_web_port INTEGER NOT NULL,
    private INTEGER NOT NULL,
    always_on INTEGER NOT NULL,
    sealed_env TEXT,
    cpus REAL NOT NULL,
    memory_mb INTEGER NOT NULL,
    disk_mb INTEGER NOT NULL,
    egress INTEGER NOT NULL, -- 0 public, 1 allowlist, 2 none
    egress_allow_json TEXT,
    memory_high TEXT NOT NULL,
    external_user_id TEXT,
    external_project_id TEXT,
    external_workspace_id TEXT,
    idempotency_key TEXT,
    request_hash TEXT,
    error_message TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    last_active_at INTEGER NOT NULL,
    stopped_at INTEGER NOT NULL,
    keepalive_until INTEGER NOT NULL
) STRICT;
CREATE INDEX sandboxes_by_age ON sandboxes (tenant_id, created_at, id);
CREATE INDEX sandboxes_by_user ON sandboxes (tenant_id, external_user_id, created_at, id);
CREATE INDEX sandboxes_by_project ON sandboxes (tenant_id, external_project_id, created_at, id);
CREATE UNIQUE INDEX sandboxes_by_key ON sandboxes (tenant_id, idempotency_key) WHERE idempotency_key IS NOT NULL;

-- An id names preview hosts, with their links and what browsers stored for them, so it stays with its tenant.
CREATE TABLE used_ids (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER sandbox_id_stays_used AFTER DELETE ON sandboxes WHEN old.tenant_id IS NOT NULL BEGIN
    REPLACE INTO used_ids VALUES (old.id, old.tenant_id);
END;

CREATE TABLE events (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number INTEGER NOT NULL, -- counts from 1 within the tenant
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    severity TEXT NOT NULL,
    message TEXT NOT NULL,
    app_id TEXT,
    sandbox_id TEXT,
    task_id TEXT,
    snapshot_id TEXT,
    payload_json TEXT,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant_id, number)
) STRICT;

-- The last usage report applied from each gateway process.
CREATE TABLE gateways (
    instance TEXT PRIMARY KEY,
    seq INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
