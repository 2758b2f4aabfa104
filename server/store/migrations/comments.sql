CREATE TABLE comments (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    tenant_id TEXT NOT NULL,
    sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
    task_id TEXT, -- once it is sent
    created_at INTEGER NOT NULL,
    path TEXT NOT NULL,
    line INTEGER,
    end_line INTEGER,
    author TEXT,
    quote TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX comments_by_sandbox ON comments (sandbox_id, task_id);
