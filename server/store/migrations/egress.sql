CREATE TABLE secrets (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    sandbox_id TEXT REFERENCES sandboxes ON DELETE CASCADE, -- NULL for all of the tenant's
    name TEXT NOT NULL,
    sealed_value TEXT NOT NULL,
    hosts_json TEXT NOT NULL,
    allow_http INTEGER NOT NULL,
    allow_url INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX secrets_by_name ON secrets (tenant_id, ifnull(sandbox_id, ''), name);
CREATE INDEX secrets_by_sandbox ON secrets (sandbox_id);

CREATE TABLE refusals (
    sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
    tenant_id TEXT NOT NULL,
    host TEXT NOT NULL,
    port INTEGER NOT NULL,
    reason TEXT NOT NULL,
    count INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    PRIMARY KEY (sandbox_id, host, port, reason)
) STRICT;

-- Model calls, summed. Rows outlive their sandbox and task. An empty text stands for none.
CREATE TABLE usage (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    day TEXT NOT NULL, -- YYYY-MM-DD in UTC
    sandbox_id TEXT NOT NULL,
    task_id TEXT NOT NULL,
    external_user_id TEXT NOT NULL,
    model TEXT NOT NULL,
    key_owner TEXT NOT NULL, -- tenant or operator
    calls INTEGER NOT NULL,
    estimated_calls INTEGER NOT NULL,
    unpriced_calls INTEGER NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    reasoning INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cost REAL NOT NULL, -- US dollars
    PRIMARY KEY (tenant_id, day, sandbox_id, task_id, external_user_id, model, key_owner)
) STRICT, WITHOUT ROWID;
CREATE INDEX usage_by_task ON usage (tenant_id, task_id);

-- The same by month, as budgets need it after every call.
CREATE TABLE monthly_usage (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    month TEXT NOT NULL, -- YYYY-MM
    tokens REAL NOT NULL,
    cost REAL NOT NULL,
    PRIMARY KEY (tenant_id, month)
) STRICT;
