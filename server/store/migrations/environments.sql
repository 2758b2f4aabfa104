-- NULL for the default image and the locked profile; core/environment.h has its fields.
ALTER TABLE sandboxes ADD COLUMN environment_json TEXT;
