CREATE TABLE git_credentials (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name TEXT NOT NULL,
    host TEXT NOT NULL, -- empty for any
    username TEXT NOT NULL,
    sealed_token TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (tenant_id, name)
) STRICT;

-- Lists as core/repositories.h describes them.
ALTER TABLE apps ADD COLUMN repositories_json TEXT;
ALTER TABLE sandboxes ADD COLUMN repositories_json TEXT;
