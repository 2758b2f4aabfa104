CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    all_tenants INTEGER NOT NULL,
    enabled INTEGER NOT NULL,
    url TEXT NOT NULL,
    events_json TEXT NOT NULL,
    sealed_secret TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    queued INTEGER NOT NULL DEFAULT 0, -- ever; numbers its deliveries
    dropped INTEGER NOT NULL DEFAULT 0,
    last_attempt_at INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX webhooks_by_tenant ON webhooks (tenant_id);
CREATE INDEX webhooks_for_all ON webhooks (all_tenants);

CREATE TABLE webhook_deliveries (
    webhook_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    n INTEGER NOT NULL,
    event_id TEXT NOT NULL,
    type TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    next_attempt_at INTEGER, -- only while pending
    last_error TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (webhook_id, n)
) STRICT;
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_attempt_at, n);
