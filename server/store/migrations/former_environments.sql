-- While a change of environment_json has yet to restart the sandbox: the one that it runs in, {} for the default.
ALTER TABLE sandboxes ADD COLUMN former_environment_json TEXT;
