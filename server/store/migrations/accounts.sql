-- A role is 0 (reads), 1 (member), 2 (admin) or 3 (operator).

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    username TEXT NOT NULL COLLATE NOCASE,
    role INTEGER NOT NULL CHECK (role BETWEEN 1 AND 3),
    password_hash TEXT, -- Argon2id; without one, nobody can log in as this user
    created_at INTEGER NOT NULL,
    UNIQUE (tenant_id, username)
) STRICT;

-- Secrets that let a caller in.
CREATE TABLE passes (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('key', 'login', 'token')),
    secret_hash TEXT NOT NULL UNIQUE, -- SHA-256
    role INTEGER NOT NULL CHECK (role BETWEEN 0 AND 3), -- its user's role caps it
    user_id TEXT REFERENCES users ON DELETE CASCADE,
    parent_id TEXT REFERENCES passes ON DELETE CASCADE, -- the pass that a token was made with
    sandbox_id TEXT, -- a token's
    name TEXT, -- a key's, like the prefix
    prefix TEXT,
    client_ip TEXT, -- a login's, like the user agent
    user_agent TEXT,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    last_used_at INTEGER
) STRICT;
CREATE INDEX passes_by_tenant ON passes (tenant_id, kind, created_at);
CREATE INDEX passes_by_user ON passes (user_id) WHERE user_id IS NOT NULL;
CREATE INDEX passes_by_parent ON passes (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX passes_by_sandbox ON passes (sandbox_id) WHERE sandbox_id IS NOT NULL;
CREATE INDEX passes_by_expiry ON passes (expires_at) WHERE kind != 'key';
CREATE UNIQUE INDEX passes_by_name ON passes (tenant_id, name) WHERE name IS NOT NULL;

CREATE TABLE audit (
    position INTEGER PRIMARY KEY, -- the order across tenants
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number INTEGER NOT NULL, -- counts from 1 within the tenant
    entry_json TEXT NOT NULL,
    UNIQUE (tenant_id, number)
) STRICT;
