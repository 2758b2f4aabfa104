CREATE TABLE apps (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    tags_json TEXT NOT NULL,
    external_user_id TEXT,
    external_project_id TEXT,
    runtime_preset TEXT,
    sandbox_id TEXT, -- the current one, unless that is gone
    deleting INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX apps_by_age ON apps (tenant_id, created_at, id);

CREATE TABLE app_config (
    tenant_id TEXT NOT NULL,
    app_id TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    key TEXT NOT NULL,
    sealed_value TEXT,
    sensitive INTEGER NOT NULL,
    access_policy TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (app_id, key)
) STRICT;

ALTER TABLE sandboxes ADD COLUMN app_id TEXT;
CREATE INDEX sandboxes_by_app ON sandboxes (tenant_id, app_id, created_at, id) WHERE app_id IS NOT NULL;

CREATE INDEX events_by_id ON events (tenant_id, id);
CREATE INDEX events_by_app ON events (tenant_id, app_id, number) WHERE app_id IS NOT NULL;
CREATE INDEX events_by_task ON events (tenant_id, task_id, number) WHERE task_id IS NOT NULL;
