-- A browser's push subscription is a webhook with an owner. It ends with the login or key that made it.
ALTER TABLE webhooks ADD COLUMN push_owner TEXT;
ALTER TABLE webhooks ADD COLUMN pass_id TEXT REFERENCES passes ON DELETE CASCADE;
CREATE INDEX webhooks_by_pass ON webhooks (pass_id) WHERE pass_id IS NOT NULL;
