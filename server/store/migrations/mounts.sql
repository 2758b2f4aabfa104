-- The host's paths that a sandbox has mounted; see core/mounts.h.
ALTER TABLE sandboxes ADD COLUMN mounts_json TEXT;
