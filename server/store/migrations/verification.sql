CREATE TABLE screenshots (
    task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    tenant_id TEXT NOT NULL,
    sandbox_id TEXT NOT NULL,
    task_id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    jpeg_base64 TEXT NOT NULL
) STRICT;
CREATE INDEX screenshots_by_sandbox ON screenshots (tenant_id, sandbox_id, created_at, task_id);
