CREATE TABLE agent_sets (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name TEXT NOT NULL,
    global INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    sealed_content TEXT NOT NULL, -- see core/agent_set_content.h
    PRIMARY KEY (tenant_id, name)
) STRICT;

CREATE TABLE agent_set_choices (
    sandbox_id TEXT PRIMARY KEY REFERENCES sandboxes ON DELETE CASCADE,
    tenant_id TEXT NOT NULL,
    name TEXT NOT NULL,
    FOREIGN KEY (tenant_id, name) REFERENCES agent_sets ON DELETE CASCADE
) STRICT;
CREATE INDEX agent_set_choices_by_set ON agent_set_choices (tenant_id, name);
