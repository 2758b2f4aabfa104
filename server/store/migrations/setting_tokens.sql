-- The SHA-256 of the token in SANDBOXD_API_TOKENS that a row was made with, and ends with.
ALTER TABLE passes ADD COLUMN setting_hash TEXT;
ALTER TABLE grants ADD COLUMN setting_hash TEXT;
