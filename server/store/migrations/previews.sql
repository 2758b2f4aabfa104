-- What opens a sandbox's private previews. A token is good only while the grant that it names is here.
CREATE TABLE grants (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    sandbox_id TEXT NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('link', 'caller')),
    pass_id TEXT REFERENCES passes ON DELETE CASCADE, -- a caller's, if it has one
    name TEXT, -- a link's, like the port and the path
    port INTEGER,
    path TEXT,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (tenant_id, sandbox_id, id)
) STRICT;
CREATE INDEX grants_by_pass ON grants (pass_id) WHERE pass_id IS NOT NULL;
CREATE INDEX grants_by_expiry ON grants (expires_at);
