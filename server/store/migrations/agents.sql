CREATE TABLE providers (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    agent TEXT NOT NULL, -- the one that it was connected for
    sealed_secret TEXT NOT NULL,
    details_json TEXT NOT NULL, -- see core/providers.h
    created_at INTEGER NOT NULL,
    PRIMARY KEY (tenant_id, agent)
) STRICT;

CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    sandbox_id TEXT NOT NULL REFERENCES sandboxes ON DELETE CASCADE,
    agent TEXT NOT NULL,
    title TEXT,
    model TEXT,
    permissions TEXT NOT NULL,
    implicit INTEGER NOT NULL, -- made for tasks that name no thread
    session_id TEXT, -- the agent's own name for the conversation
    note TEXT, -- goes to the agent with the next prompt
    forked_from TEXT,
    created_at INTEGER NOT NULL,
    ended_at INTEGER
) STRICT;
CREATE INDEX threads_by_sandbox ON threads (sandbox_id);

CREATE TABLE tasks (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    tenant_id TEXT NOT NULL,
    sandbox_id TEXT NOT NULL,
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    started_at INTEGER, -- from then on, the guest may know of it
    finished_at INTEGER,
    checkpoint_id TEXT,
    reverted_by TEXT, -- the id of the revert's own checkpoint
    event_bytes INTEGER NOT NULL DEFAULT 0,
    options_json TEXT NOT NULL,
    result_json TEXT,
    prompt TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_sandbox ON tasks (sandbox_id, number);
CREATE INDEX tasks_by_thread ON tasks (thread_id, number);
CREATE INDEX tasks_unfinished ON tasks (number) WHERE finished_at IS NULL;
CREATE INDEX tasks_by_revert ON tasks (reverted_by) WHERE reverted_by IS NOT NULL;

-- Kept only until the task ends.
CREATE TABLE task_images (
    task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    images_json TEXT NOT NULL
) STRICT;

CREATE TABLE task_events (
    task INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
    n INTEGER NOT NULL,
    guest_n INTEGER, -- its number in the guest's journal, if it came from there
    type TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (task, n)
) STRICT;
