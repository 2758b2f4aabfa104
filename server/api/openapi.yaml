openapi: 3.1.0
info:
  title: sandboxd
  version: set by the server
  description: >-
    Sandboxes, the agents that work in them, and their previews. Request bodies are JSON whatever their
    Content-Type. Another tenant's object is a 404. Every reply has X-Request-Id. With the header
    X-Sandboxd-Tenant or the query parameter as_tenant, the operator makes any call for that tenant.
  license: { name: MIT, identifier: MIT }
security:
  - bearer: []
  - login: []
  - sandboxToken: []

paths:
  # The installation
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the server is up
      security: []
      responses:
        "200": { $ref: "#/components/responses/Text" }
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the database and the container engine answer
      security: []
      responses:
        "200": { $ref: "#/components/responses/Text" }
        default: { $ref: "#/components/responses/PlainError" }
  /metrics:
    get:
      operationId: getMetrics
      summary: Figures for Prometheus, for the operator
      responses:
        "200": { $ref: "#/components/responses/Text" }
        default: { $ref: "#/components/responses/PlainError" }
  /version:
    get:
      operationId: getVersion
      summary: The server's version
      security: []
      responses:
        "200":
          description: The version
          content:
            application/json:
              schema:
                type: object
                required: [version, commit]
                properties:
                  version: { type: string }
                  commit: { type: string }
  /v1/openapi.json:
    get:
      operationId: getOpenApi
      summary: This description
      security: []
      responses:
        "200":
          description: OpenAPI 3.1
          content:
            application/json:
              schema: { type: object }
  /v1/presets:
    get:
      operationId: listPresets
      summary: The starters
      responses:
        "200":
          description: The presets
          content:
            application/json:
              schema:
                type: object
                required: [presets]
                properties:
                  presets: { type: array, items: { $ref: "#/components/schemas/Preset" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/settings:
    get:
      operationId: getSettings
      summary: The installation's settings
      responses:
        "200": { $ref: "#/components/responses/Settings" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateSettings
      summary: Change settings (operator)
      description: Takes the paths listed in `editable`, as nested objects. Edits are stored and outrank the environment.
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, additionalProperties: { type: object } }
      responses:
        "200": { $ref: "#/components/responses/Settings" }
        default: { $ref: "#/components/responses/Error" }
  /v1/events:
    get:
      operationId: streamEvents
      summary: The tenant's lifecycle events, live
      description: >-
        Server-sent events named by their type, whose data is an Event and whose id is its number. Without
        `since` or Last-Event-ID the stream starts with the next event. The latest 50,000 are kept.
      parameters:
        - { $ref: "#/components/parameters/Since" }
        - { name: sandbox_id, in: query, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/EventStream" }
        default: { $ref: "#/components/responses/Error" }

  # Logins, keys, tokens, users and the audit log
  /v1/auth/status:
    get:
      operationId: getAuthStatus
      summary: Whether and as whom the caller is let in
      security: []
      responses:
        "200":
          description: The status
          content:
            application/json:
              schema:
                type: object
                required: [enabled, authenticated, password_set]
                properties:
                  enabled: { type: boolean }
                  authenticated: { type: boolean }
                  password_set: { type: boolean, description: Whether the first user has a password }
                  caller: { $ref: "#/components/schemas/Caller" }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/setup:
    post:
      operationId: setUpPassword
      summary: Give the first user, admin, a password
      description: >-
        409 for anyone once there is one. Until then it needs the operator's key.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [password]
              properties:
                password: { type: string, minLength: 8 }
      responses:
        "204": { $ref: "#/components/responses/LoggedIn" }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/login:
    post:
      operationId: logIn
      summary: Log in
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [password]
              properties:
                tenant: { type: string, default: default }
                username: { type: string, default: admin }
                password: { type: string }
      responses:
        "204": { $ref: "#/components/responses/LoggedIn" }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/logout:
    post:
      operationId: logOut
      summary: End this login, or all of the user's
      parameters: [{ name: all, in: query, schema: { type: boolean } }]
      responses:
        "204": { description: Logged out }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/password:
    post:
      operationId: changePassword
      summary: Change one's own password and end one's other logins
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [current_password, new_password]
              properties:
                current_password: { type: string }
                new_password: { type: string, minLength: 8 }
      responses:
        "204": { $ref: "#/components/responses/LoggedIn" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: clearPassword
      summary: Clear the first user's password and logins (operator's key)
      responses:
        "204": { description: Cleared }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/logins:
    get:
      operationId: listLogins
      summary: One's own logins or, for an admin, the tenant's
      responses:
        "200":
          description: The logins
          content:
            application/json:
              schema:
                type: object
                required: [logins]
                properties:
                  logins: { type: array, items: { $ref: "#/components/schemas/Pass" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/auth/logins/{login}:
    parameters: [{ name: login, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: revokeLogin
      summary: End a login
      responses:
        "204": { description: Ended }
        default: { $ref: "#/components/responses/Error" }
  /v1/api-keys:
    post:
      operationId: createApiKey
      summary: Create an API key
      description: >-
        The three key routes need a login, or the operator acting for another tenant.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string, maxLength: 64 }
                scope: { $ref: "#/components/schemas/Scope", description: "At most, and by default, the creator's" }
                ttl_s: { type: integer, minimum: 1, description: Without it the key does not expire }
      responses:
        "201":
          description: The key, shown this once
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Pass" }
                  - { type: object, required: [key], properties: { key: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listApiKeys
      summary: One's own keys or, for an admin, the tenant's
      responses:
        "200":
          description: The keys
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: { type: array, items: { $ref: "#/components/schemas/Pass" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/api-keys/{key}:
    parameters: [{ name: key, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: revokeApiKey
      summary: Revoke a key
      responses:
        "204": { description: Revoked }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tokens:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createSandboxToken
      summary: Create a short-lived token for this sandbox alone
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                scope: { type: string, enum: [read, write], default: write }
                ttl_s: { type: integer, minimum: 1, maximum: 3600, default: 900 }
      responses:
        "201":
          description: The token, shown this once
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Pass" }
                  - { type: object, required: [token], properties: { token: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tokens/{token}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: token, in: path, required: true, schema: { type: string } }
    delete:
      operationId: revokeSandboxToken
      summary: Revoke a token, by its id
      responses:
        "204": { description: Revoked }
        default: { $ref: "#/components/responses/Error" }
  /v1/users:
    post:
      operationId: createUser
      summary: Add a user to the tenant (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [username, password]
              properties:
                username: { type: string, pattern: "^[A-Za-z0-9._@+-]{1,254}$" }
                password: { type: string, minLength: 8 }
                role: { $ref: "#/components/schemas/Role", default: member }
      responses:
        "201":
          description: The user
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/User"
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listUsers
      summary: The tenant's users, by name (admin)
      responses:
        "200":
          description: The users
          content:
            application/json:
              schema:
                type: object
                required: [users]
                properties:
                  users: { type: array, items: { $ref: "#/components/schemas/User" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/users/{user}:
    parameters: [{ name: user, in: path, required: true, schema: { type: string } }]
    patch:
      operationId: updateUser
      summary: Change another user's role or password (admin)
      description: >-
        A new password ends that user's logins.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                password: { type: string, minLength: 8 }
                role: { $ref: "#/components/schemas/Role" }
      responses:
        "200":
          description: The user
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/User"
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteUser
      summary: Delete another user, with their logins and keys (admin)
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/audit:
    get:
      operationId: getAuditLog
      summary: A page of the tenant's audit log, newest first (admin)
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { name: cursor, in: query, description: The previous page's next_cursor, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/AuditPage" }
        default: { $ref: "#/components/responses/Error" }
  /v1/audit/all:
    get:
      operationId: getWholeAuditLog
      summary: A page of all tenants' audit logs, newest first (operator)
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { name: cursor, in: query, description: The previous page's next_cursor, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/AuditPage" }
        default: { $ref: "#/components/responses/Error" }

  # Private previews
  /v1/sandboxes/{id}/preview-access:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createPreviewAccess
      summary: Give the caller a way into one port's private preview
      description: The URL must be opened within a minute. Access ends with the caller's key, login or token.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                port: { type: integer, description: "An exposed port; by default the web port, or else the first" }
                path: { type: string, default: /, description: Where the URL leads }
                ttl_s: { type: integer, minimum: 1, maximum: 86400, default: 43200 }
      responses:
        "201":
          description: The access
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PreviewAccess" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/share-links:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createShareLink
      summary: Create a link that opens one port's private preview for whoever has it
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                name: { type: string, maxLength: 64 }
                port: { type: integer, description: "An exposed port; by default the web port, or else the first" }
                path: { type: string, default: /, description: Where the link leads }
                ttl_s: { type: integer, minimum: 1, maximum: 31622400, default: 604800 }
      responses:
        "201":
          description: The link
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ShareLink" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listShareLinks
      summary: The links in force, newest first (write)
      responses:
        "200":
          description: The links
          content:
            application/json:
              schema:
                type: object
                required: [links]
                properties:
                  links: { type: array, items: { $ref: "#/components/schemas/ShareLink" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/share-links/{link}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: link, in: path, required: true, schema: { type: string } }
    delete:
      operationId: revokeShareLink
      summary: Revoke a link, and close the connections that it let in
      responses:
        "204": { description: Revoked }
        default: { $ref: "#/components/responses/Error" }
  /preview-auth:
    get:
      operationId: enterPreviewWithSignedToken
      summary: Send a browser into a private preview with a token that an integrator signed
      security: []
      parameters:
        - { name: token, in: query, required: true, schema: { type: string } }
        - { name: return, in: query, required: true, description: A URL on a preview of the token's sandbox, schema: { type: string } }
      responses:
        "302": { description: "To the preview or, with a bad token, to SANDBOXD_AUTH_REDIRECT_URL" }
        default: { $ref: "#/components/responses/PlainError" }
  /preview-login:
    get:
      operationId: enterPreviewWithLogin
      summary: Send a logged-in user's browser back into the private preview that it came from
      security: []
      parameters:
        - { name: return, in: query, required: true, description: A URL on a preview, schema: { type: string } }
      responses:
        "302": { description: To the preview }
        "401": { description: A page that asks for a login, content: { text/html: {} } }
        "404": { description: A page that says that the user's tenant has no such sandbox, content: { text/html: {} } }
        default: { $ref: "#/components/responses/PlainError" }

  # Tenants
  /v1/tenants:
    post:
      operationId: createTenant
      summary: Create a tenant (operator)
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/TenantFields" }
                - type: object
                  properties:
                    id: { type: string, pattern: "^[A-Za-z0-9_@-][A-Za-z0-9._@-]{0,63}$", description: A new ULID if absent }
      responses:
        "201": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listTenants
      summary: A page of tenants, in the order of their ids (operator)
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - { name: cursor, in: query, description: The previous page's next_cursor, schema: { type: string } }
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                required: [tenants]
                properties:
                  tenants: { type: array, items: { $ref: "#/components/schemas/Tenant" } }
                  next_cursor: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/tenants/{tenant}:
    parameters: [{ name: tenant, in: path, required: true, schema: { type: string } }]
    get:
      operationId: getTenant
      summary: A tenant (operator)
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateTenant
      summary: Rename, suspend or resume a tenant, or change its policy (operator)
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TenantFields" }
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteTenant
      summary: Erase a tenant and everything it has (operator)
      responses:
        "204": { description: Erased }
        default: { $ref: "#/components/responses/Error" }
  /v1/tenant:
    get:
      operationId: getOwnTenant
      summary: The caller's tenant
      responses:
        "200": { $ref: "#/components/responses/Tenant" }
        default: { $ref: "#/components/responses/Error" }

  # Sandboxes
  /v1/sandboxes:
    post:
      operationId: createSandbox
      summary: Create a sandbox and wait until it runs
      description: Without `ports` it exposes 3000. A `project` that has a sandbox gets that one, with 200.
      parameters:
        - { $ref: "#/components/parameters/IdempotencyKey" }
      requestBody: { $ref: "#/components/requestBodies/CreateSandbox" }
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        "201": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listSandboxes
      summary: A page of sandboxes, newest first
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: cursor, in: query, description: The previous page's next_cursor, schema: { type: string } }
        - { name: app, in: query, description: Only those that belong to no app, schema: { enum: [none] } }
        - { $ref: "#/components/parameters/ExternalUserId" }
        - { $ref: "#/components/parameters/ExternalProjectId" }
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                required: [sandboxes]
                properties:
                  sandboxes: { type: array, items: { $ref: "#/components/schemas/Sandbox" } }
                  next_cursor: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getSandbox
      summary: One sandbox; this neither wakes it nor keeps it awake
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateSandbox
      summary: Change a sandbox, live
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SandboxFields" }
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteSandbox
      parameters: [{ $ref: "#/components/parameters/NamedSnapshots" }]
      summary: Delete a sandbox and erase its workspace
      responses:
        "204": { description: "Deleted, or there was no such sandbox" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/start:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: startSandbox
      summary: Wake a sandbox
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/stop:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: stopSandbox
      summary: End a sandbox's processes; its files stay
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/pause:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: pauseSandbox
      summary: Freeze a sandbox's processes
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                page_out: { type: boolean, description: Also move its memory to the host's swap }
      responses:
        "200": { $ref: "#/components/responses/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/keepalive:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: keepSandboxAlive
      summary: Keep a sandbox from sleeping until a time
      requestBody: { $ref: "#/components/requestBodies/Keepalive" }
      responses:
        "200": { $ref: "#/components/responses/Keepalive" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/stats:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getSandboxStats
      summary: What a sandbox uses now, as the host measures it; zeros while it is stopped
      responses:
        "200":
          description: Its use
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SandboxStats" }
        default: { $ref: "#/components/responses/Error" }

  /v1/sandboxes/{id}/stats/events:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: streamSandboxStats
      summary: The same every two seconds; it neither wakes the sandbox nor keeps it awake
      responses:
        "200":
          description: Events named `stats`, each a SandboxStats
          content:
            text/event-stream:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/host/stats:
    get:
      operationId: getHostStats
      summary: The host's memory, and how many sandboxes share it (operator)
      responses:
        "200":
          description: A reading
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HostStats" }
        default: { $ref: "#/components/responses/Error" }
  /v1/host/stats/events:
    get:
      operationId: streamHostStats
      summary: The same every two seconds (operator)
      responses:
        "200":
          description: Events named `stats`, each a HostStats
          content:
            text/event-stream:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }

  # Apps
  /v1/apps:
    post:
      operationId: createApp
      summary: Create an app, with no sandbox yet
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CreateApp" }
      responses:
        "201": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listApps
      summary: The apps, newest first, each with its current sandbox
      parameters:
        - { $ref: "#/components/parameters/ExternalUserId" }
        - { $ref: "#/components/parameters/ExternalProjectId" }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 500 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: The page
          content:
            application/json:
              schema:
                type: object
                required: [apps]
                properties:
                  apps: { type: array, items: { $ref: "#/components/schemas/App" } }
                  next_cursor: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getApp
      summary: One app
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateApp
      summary: Change an app's name, description, tags or repositories
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AppFields" }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteApp
      summary: Erase an app with all that it has
      responses:
        "204": { description: Erased }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/sandbox:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createAppSandbox
      summary: Give an app its sandbox
      description: 409 if it has one. The preset and the external ids default to the app's.
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody: { $ref: "#/components/requestBodies/CreateSandbox" }
      responses:
        "201":
          description: The sandbox, running
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Row" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/app:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: adoptSandbox
      summary: Make an app of a sandbox that has none
      description: The sandbox goes on as it is, and its snapshots and events become the app's. 409 if it has an app or host mounts.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
                description: { type: string }
                tags: { type: array, items: { type: string } }
      responses:
        "201": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/events:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listAppEvents
      summary: An app's timeline, newest first
      parameters: [{ $ref: "#/components/parameters/EventLimit" }, { $ref: "#/components/parameters/EventsBefore" }]
      responses:
        "200": { $ref: "#/components/responses/Timeline" }
        default: { $ref: "#/components/responses/Error" }
  /v1/tasks/{task}/events:
    parameters: [{ $ref: "#/components/parameters/Task" }]
    get:
      operationId: listTaskTimeline
      summary: A task's part of the timeline, newest first
      parameters: [{ $ref: "#/components/parameters/EventLimit" }, { $ref: "#/components/parameters/EventsBefore" }]
      responses:
        "200": { $ref: "#/components/responses/Timeline" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/config:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listAppConfig
      summary: An app's config, by key
      responses:
        "200":
          description: The entries
          content:
            application/json:
              schema:
                type: object
                required: [config]
                properties:
                  config: { type: array, items: { $ref: "#/components/schemas/Config" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createAppConfig
      summary: Add a config entry or a secret
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/ConfigFields" }
                - { type: object, required: [key], properties: { key: { type: string, maxLength: 256 } } }
      responses:
        "201": { $ref: "#/components/responses/Config" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/config/{key}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: key, in: path, required: true, schema: { type: string } }
    patch:
      operationId: updateAppConfig
      summary: Change a config entry
      description: A secret stops being sensitive only together with a new value.
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ConfigFields" }
      responses:
        "200": { $ref: "#/components/responses/Config" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteAppConfig
      summary: Remove a config entry
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/runtime-inspect:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: inspectAppRuntime
      summary: Detect the stack of the app's current sandbox
      responses:
        "200":
          description: The findings
          content:
            application/json:
              schema: { $ref: "#/components/schemas/RuntimeInspection" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/runtime/manifest:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getAppManifest
      summary: The sandbox.yaml of the app's current sandbox
      responses:
        "200":
          description: The manifest; without a sandbox, `reason` is no_workspace
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ManifestReport" }
        default: { $ref: "#/components/responses/Error" }

  # Git
  /v1/git-credentials:
    post:
      operationId: createGitCredential
      summary: Store a token for a git host
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, token]
              additionalProperties: false
              properties:
                name: { type: string, maxLength: 64 }
                token: { type: string, maxLength: 4096 }
                host: { type: string, description: The only host that may get the token }
                username: { type: string }
      responses:
        "201":
          description: The credential
          content:
            application/json:
              schema: { $ref: "#/components/schemas/GitCredential" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listGitCredentials
      summary: The git credentials, without their tokens
      responses:
        "200":
          description: The credentials
          content:
            application/json:
              schema:
                type: object
                required: [credentials]
                properties:
                  credentials: { type: array, items: { $ref: "#/components/schemas/GitCredential" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/git-credentials/{credential}:
    parameters: [{ name: credential, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: deleteGitCredential
      summary: Remove a git credential
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/status:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getAppGitStatus
      summary: The changed files
      responses:
        "200": { $ref: "#/components/responses/GitStatus" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/diff:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getAppGitDiff
      summary: The changes against HEAD, new files included
      parameters: [{ name: path, in: query, schema: { type: string } }]
      responses:
        "200": { $ref: "#/components/responses/GitDiff" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/log:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getAppGitLog
      summary: The commits, newest first
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: skip, in: query, schema: { type: integer, minimum: 0 } }
      responses:
        "200": { $ref: "#/components/responses/GitLog" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/init:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: initAppGit
      summary: Make the folder a repository
      responses:
        "200": { $ref: "#/components/responses/GitAvailable" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/commit:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: commitAppGit
      summary: Commit changed files
      requestBody: { $ref: "#/components/requestBodies/GitCommit" }
      responses:
        "200": { $ref: "#/components/responses/GitCommitted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/pull:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: pullAppGit
      summary: Fetch a branch and merge it
      requestBody: { $ref: "#/components/requestBodies/GitBranch" }
      responses:
        "200": { $ref: "#/components/responses/GitSynced" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/git/push:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: pushAppGit
      summary: Push HEAD to a new branch, or to one that this sandbox made
      requestBody: { $ref: "#/components/requestBodies/GitBranch" }
      responses:
        "200": { $ref: "#/components/responses/GitSynced" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/status:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getGitStatus
      summary: The changed files
      responses:
        "200": { $ref: "#/components/responses/GitStatus" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/diff:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getGitDiff
      summary: The changes against HEAD, new files included
      parameters: [{ name: path, in: query, schema: { type: string } }]
      responses:
        "200": { $ref: "#/components/responses/GitDiff" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/log:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    get:
      operationId: getGitLog
      summary: The commits, newest first
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
        - { name: skip, in: query, schema: { type: integer, minimum: 0 } }
      responses:
        "200": { $ref: "#/components/responses/GitLog" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/init:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: initGit
      summary: Make the folder a repository
      responses:
        "200": { $ref: "#/components/responses/GitAvailable" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/commit:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: commitGit
      summary: Commit changed files
      requestBody: { $ref: "#/components/requestBodies/GitCommit" }
      responses:
        "200": { $ref: "#/components/responses/GitCommitted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/pull:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: pullGit
      summary: Fetch a branch and merge it
      requestBody: { $ref: "#/components/requestBodies/GitBranch" }
      responses:
        "200": { $ref: "#/components/responses/GitSynced" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/git/push:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Repo" }]
    post:
      operationId: pushGit
      summary: Push HEAD to a new branch, or to one that this sandbox made
      requestBody: { $ref: "#/components/requestBodies/GitBranch" }
      responses:
        "200": { $ref: "#/components/responses/GitSynced" }
        default: { $ref: "#/components/responses/Error" }

  # The desktop
  /v1/sandboxes/{id}/desktop:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getDesktop
      summary: Whether the desktop runs
      responses:
        "200":
          description: Its state
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Desktop" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: startDesktop
      summary: Start the desktop
      description: Answers once it is ready. The first start on a host builds its layer.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                width: { type: integer, minimum: 320, maximum: 3840 }
                height: { type: integer, minimum: 320, maximum: 3840 }
      responses:
        "200":
          description: Its state
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Desktop" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: stopDesktop
      summary: End the desktop
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/socket:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: viewDesktop
      summary: VNC over a WebSocket
      responses:
        "101": { description: The socket }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/screenshot:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: screenshotDesktop
      summary: The desktop's screen
      responses:
        "200":
          description: The picture
          content:
            image/png: {}
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/click:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: clickOnDesktop
      summary: Click at a pixel
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [x, y]
              properties:
                x: { type: integer, minimum: 0 }
                y: { type: integer, minimum: 0 }
                button: { enum: [left, middle, right] }
                count: { type: integer, minimum: 1, maximum: 3 }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/scroll:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: scrollOnDesktop
      summary: Turn the mouse wheel at a pixel
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [x, y]
              properties:
                x: { type: integer, minimum: 0 }
                y: { type: integer, minimum: 0 }
                direction: { enum: [up, down, left, right] }
                count: { type: integer, minimum: 1, maximum: 100 }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/type:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: typeOnDesktop
      summary: Type text
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: { type: string }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/key:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: keyOnDesktop
      summary: Press keys together
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [keys]
              properties:
                keys: { type: string, description: "X key names, such as Return or ctrl+l" }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/desktop/open:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: openOnDesktop
      summary: Open a URL in the browser
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              properties:
                url: { type: string }
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }

  # Publishing
  /v1/apps/{id}/publish:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: publishApp
      summary: Build the workspace into a release and serve it
      description: Answers once the release is live. 422 publish_failed leaves the earlier one serving.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                env: { type: object, additionalProperties: { type: [string, "null"] } }
                limits: { $ref: "#/components/schemas/Limits" }
                egress: { $ref: "#/components/schemas/Egress" }
                data_mb: { type: integer, minimum: 16, description: "The size of the production data, fixed by the first publish" }
                seed: { type: boolean, description: "Start the production databases as copies of the sandbox's. Only for the first publish that has services" }
      responses:
        "201":
          description: The release, live
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Release" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: withdrawApp
      summary: Stop serving the app, and keep its releases and data
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/rollback:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: rollBackApp
      summary: Serve an earlier release
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                release_id: { type: string, description: By default the one before the live one }
      responses:
        "200":
          description: The release, live
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Release" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/releases:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listReleases
      summary: The latest releases, newest first
      responses:
        "200":
          description: The releases
          content:
            application/json:
              schema:
                type: object
                required: [releases]
                properties:
                  releases: { type: array, items: { $ref: "#/components/schemas/Release" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/domains:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listDomains
      summary: An app's own domains
      responses:
        "200":
          description: The domains
          content:
            application/json:
              schema:
                type: object
                required: [domains]
                properties:
                  domains: { type: array, items: { $ref: "#/components/schemas/Domain" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: addDomain
      summary: Add a domain, which is served once it is verified
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
      responses:
        "201":
          description: The domain, with the TXT record to make
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Domain" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/domains/{domain}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { name: domain, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: deleteDomain
      summary: Remove a domain
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/domains/{domain}/verify:
    parameters: [{ $ref: "#/components/parameters/Id" }, { name: domain, in: path, required: true, schema: { type: string } }]
    post:
      operationId: verifyDomain
      summary: Check a domain's TXT record
      description: 409 if the record is not there, or another app has the domain.
      responses:
        "200":
          description: The domain, verified
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Domain" }
        default: { $ref: "#/components/responses/Error" }

  # Snapshots, forks and attempts
  /v1/snapshots:
    post:
      operationId: createSnapshot
      summary: Snapshot a running or sleeping sandbox
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [source_sandbox_id, name]
              properties:
                source_sandbox_id: { type: string }
                name: { type: string }
      responses:
        "201":
          description: The snapshot
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Snapshot" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listSnapshots
      summary: List the tenant's snapshots
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 500 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SnapshotPage" }
        default: { $ref: "#/components/responses/Error" }
  /v1/snapshots/imports:
    post:
      operationId: importSnapshot
      summary: Begin a snapshot from an archive
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name, size]
              properties:
                name: { type: string }
                size: { type: integer, minimum: 1, description: The archive's length in bytes }
                app_id: { type: string }
                disk_mb: { type: integer, minimum: 16, description: "The most that it may unpack to; by default a new sandbox's limit" }
      responses:
        "201":
          description: It waits for the archive
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Snapshot" }
        default: { $ref: "#/components/responses/Error" }
  /v1/snapshots/{snapshot}:
    parameters: [{ $ref: "#/components/parameters/Snapshot" }]
    get:
      operationId: getSnapshot
      summary: Read a snapshot
      responses:
        "200":
          description: The snapshot
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Snapshot" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteSnapshot
      summary: Erase a snapshot
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/snapshots/{snapshot}/archive:
    parameters: [{ $ref: "#/components/parameters/Snapshot" }]
    put:
      operationId: uploadSnapshotPart
      summary: Send the next part of an import's archive
      parameters:
        - { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: After the last part it is ready
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Snapshot" }
        default: { $ref: "#/components/responses/Error" }
  /v1/snapshots/{snapshot}/export:
    parameters: [{ $ref: "#/components/parameters/Snapshot" }]
    get:
      operationId: exportSnapshot
      summary: Download a snapshot as one archive
      description: It needs the scope write.
      responses:
        "200":
          description: A tar.gz
          content:
            application/gzip: {}
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/snapshots:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listAppSnapshots
      summary: List an app's snapshots
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 500 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SnapshotPage" }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/restore:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: restoreApp
      summary: Replace the app's sandbox with one made from a snapshot
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [snapshot_id]
              properties:
                snapshot_id: { type: string }
      responses:
        "201":
          description: The new sandbox
          content:
            application/json:
              schema: { allOf: [{ $ref: "#/components/schemas/Row" }, { $ref: "#/components/schemas/Undoable" }] }
        default: { $ref: "#/components/responses/Error" }
  /v1/apps/{id}/fork:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: forkApp
      summary: Make a new app from a snapshot or from the current sandbox
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                snapshot_id: { type: string }
                name: { type: string }
      responses:
        "201":
          description: The new app
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AppFork" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/snapshots:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listSandboxSnapshots
      summary: List a sandbox's snapshots
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 500, default: 500 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SnapshotPage" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/disk:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getDiskUse
      summary: Measure a sandbox's disk use now
      responses:
        "200":
          description: The use
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DiskUse" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/restore:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: restoreSandbox
      summary: Replace the sandbox with one made from a snapshot
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [snapshot_id]
              properties:
                snapshot_id: { type: string }
      responses:
        "201":
          description: The new sandbox
          content:
            application/json:
              schema: { allOf: [{ $ref: "#/components/schemas/Sandbox" }, { $ref: "#/components/schemas/Undoable" }] }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/fork:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: forkSandbox
      summary: Make a sandbox with this one's home and settings
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/SandboxFields" }
                - type: object
                  properties:
                    threads: { type: boolean, default: false, description: Also copy the open threads and their tasks }
      responses:
        "201":
          description: The fork
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Sandbox" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/attempts:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: startAttempts
      summary: Try several prompts at once, each in a fork
      description: Any other field of a task is the default for each prompt.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [prompts]
              additionalProperties: true
              properties:
                prompts:
                  type: array
                  minItems: 1
                  maxItems: 8
                  items: { type: [string, object], additionalProperties: true, description: A prompt or the fields of a task }
      responses:
        "201":
          description: The forks run their tasks
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AttemptSet" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listAttemptSets
      summary: List the sets that are neither kept nor discarded
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema: { type: object, required: [attempt_sets], properties: { attempt_sets: { type: array, items: { $ref: "#/components/schemas/AttemptSet" } } } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/attempts/{set}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/AttemptSet" }]
    get:
      operationId: getAttemptSet
      summary: Report on each attempt
      responses:
        "200":
          description: The set
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AttemptSet" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: discardAttemptSet
      summary: Erase the set's forks
      responses:
        "204": { description: Done }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/attempts/{set}/keep:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/AttemptSet" }]
    post:
      operationId: keepAttempt
      summary: Replace the sandbox with one attempt, and erase the others
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [sandbox_id]
              properties:
                sandbox_id: { type: string }
      responses:
        "200":
          description: The attempt's sandbox
          content:
            application/json:
              schema: { allOf: [{ $ref: "#/components/schemas/Sandbox" }, { $ref: "#/components/schemas/Undoable" }] }
        default: { $ref: "#/components/responses/Error" }
  # Sandboxes, unversioned
  /sandbox:
    post:
      operationId: createRow
      summary: Create a sandbox and wait until it runs
      description: Without `ports` it has no preview.
      parameters:
        - { $ref: "#/components/parameters/IdempotencyKey" }
      requestBody: { $ref: "#/components/requestBodies/CreateSandbox" }
      responses:
        "201":
          description: The sandbox
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Row" }
        default: { $ref: "#/components/responses/PlainError" }
  /sandboxes:
    get:
      operationId: listRows
      summary: Every sandbox, newest first
      parameters:
        - { $ref: "#/components/parameters/ExternalUserId" }
        - { $ref: "#/components/parameters/ExternalProjectId" }
      responses:
        "200":
          description: The sandboxes
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Row" } }
        default: { $ref: "#/components/responses/PlainError" }
  /sandbox/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getRow
      summary: One sandbox, with its container's and its guest's state
      responses:
        "200":
          description: The sandbox
          content:
            application/json:
              schema:
                type: object
                required: [row, live_state]
                properties:
                  row: { $ref: "#/components/schemas/Row" }
                  live_state: { type: [object, "null"] }
                  runtime: { type: object, required: [runtimed, preview, active_task] }
        default: { $ref: "#/components/responses/PlainError" }
    delete:
      operationId: deleteRow
      parameters: [{ $ref: "#/components/parameters/NamedSnapshots" }]
      summary: Delete a sandbox but keep its workspace for a create with the same id and external user
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/PlainError" }
  /sandbox/{id}/purge:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: purgeRow
      parameters: [{ $ref: "#/components/parameters/NamedSnapshots" }]
      summary: Delete a sandbox and erase its workspace, or erase a kept workspace
      responses:
        "200":
          description: Erased, or there was nothing
          content:
            application/json:
              schema:
                type: object
                required: [purged, freed_bytes]
                properties:
                  purged: { const: true }
                  freed_bytes: { type: integer }
        default: { $ref: "#/components/responses/PlainError" }
  /sandbox/{id}/keepalive:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: keepRowAlive
      summary: Keep a sandbox from sleeping until a time
      requestBody: { $ref: "#/components/requestBodies/Keepalive" }
      responses:
        "200": { $ref: "#/components/responses/Keepalive" }
        default: { $ref: "#/components/responses/PlainError" }
  /wake/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: wakeRow
      summary: Wake a sandbox
      responses:
        "200":
          description: It runs
          content:
            application/json:
              schema:
                type: object
                required: [id, status, wake_duration_ms]
                properties:
                  id: { type: string }
                  status: { const: running }
                  wake_duration_ms: { type: integer }
        default: { $ref: "#/components/responses/PlainError" }
  /external-users/{user_id}/purge:
    parameters: [{ name: user_id, in: path, required: true, schema: { type: string } }]
    post:
      operationId: purgeExternalUser
      parameters: [{ $ref: "#/components/parameters/NamedSnapshots" }]
      summary: Erase an external user's sandboxes and kept workspaces
      responses:
        "200": { $ref: "#/components/responses/Purged" }
        default: { $ref: "#/components/responses/PlainError" }
  /external-projects/{project_id}/purge:
    parameters: [{ name: project_id, in: path, required: true, schema: { type: string } }]
    post:
      operationId: purgeExternalProject
      parameters: [{ $ref: "#/components/parameters/NamedSnapshots" }]
      summary: Erase an external project's sandboxes and kept workspaces
      responses:
        "200": { $ref: "#/components/responses/Purged" }
        default: { $ref: "#/components/responses/PlainError" }

  # Egress and secrets
  /v1/sandboxes/{id}/egress:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getEgress
      summary: What the sandbox may reach, and what the proxy refused it
      description: >-
        To allow a refused host, PATCH the sandbox with `egress.add`. The event `egress.refused` tells of new
        refusals.
      responses:
        "200":
          description: The policy and up to 100 refusals, latest first
          content:
            application/json:
              schema:
                type: object
                required: [mode, max_mode, allow, refusals]
                properties:
                  mode: { enum: [public, allowlist, none] }
                  max_mode: { enum: [public, allowlist, none], description: The most open that the operator allows }
                  allow: { type: array, items: { type: string } }
                  refusals: { type: array, items: { $ref: "#/components/schemas/Refusal" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/egress/refusals:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    delete:
      operationId: clearRefusals
      summary: Empty the list of refusals
      responses:
        "204": { description: Emptied }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/secrets:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listSandboxSecrets
      summary: The secrets of one sandbox, without their values
      responses:
        "200": { $ref: "#/components/responses/Secrets" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/secrets/{name}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, description: The variable that holds the placeholder, schema: { type: string } }
    put:
      operationId: putSandboxSecret
      summary: Bind a secret to hosts, for one sandbox
      description: Adding or removing a name restarts the app; a new value does not.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SecretFields" }
      responses:
        "200":
          description: The secret
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Secret" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteSandboxSecret
      summary: Delete a secret of one sandbox
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/secrets:
    get:
      operationId: listTenantSecrets
      summary: The secrets of all of the tenant's sandboxes, without their values
      responses:
        "200": { $ref: "#/components/responses/Secrets" }
        default: { $ref: "#/components/responses/Error" }
  /v1/secrets/{name}:
    parameters:
      - { name: name, in: path, required: true, description: The variable that holds the placeholder, schema: { type: string } }
    put:
      operationId: putTenantSecret
      summary: Bind a secret to hosts, for all of the tenant's sandboxes
      description: Adding or removing a name restarts the app; a new value does not.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SecretFields" }
      responses:
        "200":
          description: The secret
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Secret" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteTenantSecret
      summary: Delete a secret of all of the tenant's sandboxes
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }

  # Usage and prices
  /v1/usage:
    get:
      operationId: getUsage
      summary: The tenant's model usage
      parameters:
        - { $ref: "#/components/parameters/UsageFrom" }
        - { $ref: "#/components/parameters/UsageTo" }
        - { $ref: "#/components/parameters/ExternalUserId" }
        - { $ref: "#/components/parameters/KeyOwner" }
        - { name: sandbox_id, in: query, schema: { type: string } }
        - { name: group_by, in: query, schema: { enum: [day, month, model, external_user, sandbox, task, key_owner], default: day } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 10000, default: 1000 } }
        - { name: cursor, in: query, description: The previous page's next_cursor, schema: { type: string } }
      responses:
        "200":
          description: The sums, and a page of groups in the order of their keys
          content:
            application/json:
              schema:
                type: object
                required: [from, to, tenant, total, this_month, groups]
                properties:
                  from: { type: string }
                  to: { type: string }
                  tenant: { type: string }
                  total: { $ref: "#/components/schemas/UsageSums" }
                  this_month: { $ref: "#/components/schemas/MonthUsage" }
                  groups: { type: array, items: { $ref: "#/components/schemas/UsageSums" } }
                  next_cursor: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/usage/tenants:
    get:
      operationId: getUsageByTenant
      summary: Every tenant's model usage (operator)
      parameters:
        - { $ref: "#/components/parameters/UsageFrom" }
        - { $ref: "#/components/parameters/UsageTo" }
        - { $ref: "#/components/parameters/KeyOwner" }
      responses:
        "200":
          description: The sums of each
          content:
            application/json:
              schema:
                type: object
                required: [from, to, tenants]
                properties:
                  from: { type: string }
                  to: { type: string }
                  tenants:
                    type: array
                    items:
                      type: object
                      required: [tenant, total, this_month]
                      properties:
                        tenant: { type: string }
                        total: { $ref: "#/components/schemas/UsageSums" }
                        this_month: { $ref: "#/components/schemas/MonthUsage" }
        default: { $ref: "#/components/responses/Error" }
  /v1/prices:
    get:
      operationId: getPrices
      summary: What models cost
      responses:
        "200": { $ref: "#/components/responses/Prices" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updatePrices
      summary: Set prices (operator)
      description: They apply to calls made from now on. A null takes an edit back.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                prices:
                  type: object
                  additionalProperties: { oneOf: [{ $ref: "#/components/schemas/Price" }, { type: "null" }] }
      responses:
        "200": { $ref: "#/components/responses/Prices" }
        default: { $ref: "#/components/responses/Error" }

  # Commands, processes and terminals
  /v1/sandboxes/{id}/exec:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: exec
      summary: Run a command to its end
      description: >-
        A client that hangs up kills the command. A missing program gives exit code 127.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Exec" }
      responses:
        "200":
          description: The result or, with `stream`, stdout as it comes, then stderr and the exit code
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ExecResult" }
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /sandbox/{id}/exec:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: execInRow
      summary: Run a command to its end
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Exec" }
      responses:
        "200":
          description: The result or, with `stream`, stdout as it comes, then stderr and the exit code
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ExecResult" }
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/PlainError" }
  /v1/sandboxes/{id}/commands:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: startCommand
      summary: Start a command in the background
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StartCommand" }
      responses:
        "200": { $ref: "#/components/responses/EventStream" }
        "201":
          description: The command. With `attach`, the reply is its event stream instead.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Command" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listCommands
      summary: The running commands and the last that ended, newest first
      responses:
        "200":
          description: The commands
          content:
            application/json:
              schema:
                type: object
                required: [commands]
                properties:
                  commands: { type: array, items: { $ref: "#/components/schemas/Command" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/commands/{command}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: command, in: path, required: true, schema: { type: string } }
    get:
      operationId: getCommand
      summary: A command and the last 1 MiB of its output
      parameters:
        - { name: wait_s, in: query, description: "First wait this long for its end", schema: { type: integer, minimum: 0, maximum: 3600 } }
        - { name: encoding, in: query, schema: { enum: [text, base64], default: text } }
      responses:
        "200":
          description: The command
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CommandWithOutput" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteCommand
      summary: Kill a command with all its processes, and forget it
      responses:
        "204": { description: It is gone }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/commands/{command}/events:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: command, in: path, required: true, schema: { type: string } }
    get:
      operationId: streamCommand
      summary: A command's output and exit, live
      description: >-
        Events are `start`; `stdout` and `stderr`, with base64 `data`; `gap`, with the `bytes` that are no
        longer kept; and `exit`, with the Command. Bytes are numbered across both streams, and an event's id
        is that of its last byte. The command waits for a slow reader.
      parameters:
        - { $ref: "#/components/parameters/Since" }
      responses:
        "200": { $ref: "#/components/responses/EventStream" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/commands/{command}/signal:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: command, in: path, required: true, schema: { type: string } }
    post:
      operationId: signalCommand
      summary: Signal all of a command's processes
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Signal" }
      responses:
        "204": { description: Sent }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/commands/{command}/stdin:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: command, in: path, required: true, schema: { type: string } }
    post:
      operationId: writeCommandInput
      summary: Write to the stdin of a command started with keep_stdin_open
      parameters:
        - { name: close, in: query, description: "End the input afterwards", schema: { type: boolean } }
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "204": { description: Queued }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminal:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: openTerminal
      summary: Open a terminal over WebSocket
      description: >-
        Binary frames carry the terminal's bytes. The client may send the text frames
        {"resize":{"cols":N,"rows":N}} and {"signal":"SIGINT"}. When the program ends, the close reason is an
        Exit as JSON. A text frame from the server says why it could not start.
      parameters:
        - { name: name, in: query, description: "Join the running terminal of this name, or start one that outlasts the socket", schema: { type: string } }
        - { name: cmd, in: query, description: "A line for the shell; by default a login shell", schema: { type: string } }
        - { name: cwd, in: query, schema: { type: string } }
        - { name: cols, in: query, schema: { type: integer, minimum: 1, maximum: 10000 } }
        - { name: rows, in: query, schema: { type: integer, minimum: 1, maximum: 10000 } }
      responses:
        "101": { description: The WebSocket }
        default: { $ref: "#/components/responses/Error" }
  /v1/mount-roots:
    get:
      operationId: listMountRoots
      summary: The folders of the host under which the operator's sandboxes may mount paths
      responses:
        "200":
          description: SANDBOXD_MOUNT_ROOTS
          content:
            application/json:
              schema:
                type: object
                required: [roots]
                properties:
                  roots: { type: array, items: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/run:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: openRun
      summary: Run a command with its stdin, output and signals on one WebSocket
      description: >-
        The first text frame holds cmd, cwd, env, and optionally tty ({cols, rows}) or merge_stderr. Then binary
        frames are stdin, and text frames are {"eof":true}, {"signal":"SIGINT"} or {"resize":{"cols":N,"rows":N}}.
        From the server, a binary frame is the byte 1 or 2 and then stdout or stderr; {"taken":N} acknowledges
        input, of which 1 MiB may be outstanding; an error body says why the command could not run. The close
        reason is an Exit as JSON. Closing the socket ends the command.
      responses:
        "101": { description: The WebSocket }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/ports/{port}/socket:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: port, in: path, required: true, schema: { type: integer, minimum: 1, maximum: 65535 } }
    get:
      operationId: openPort
      summary: Connect to a TCP port of the sandbox, exposed or not, over WebSocket
      description: >-
        Binary frames carry the bytes. The text frame {"eof":true}, either way, ends that direction.
      parameters:
        - { name: wait_s, in: query, description: How long to wait for a listener, schema: { type: integer, minimum: 0, maximum: 25 } }
      responses:
        "101": { description: The WebSocket }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: startTerminal
      summary: Start a named terminal
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/StartTerminal" }
      responses:
        "201":
          description: The terminal
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Terminal" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listTerminals
      summary: The named terminals, newest first
      responses:
        "200":
          description: The terminals
          content:
            application/json:
              schema:
                type: object
                required: [terminals]
                properties:
                  terminals: { type: array, items: { $ref: "#/components/schemas/Terminal" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals/{name}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    get:
      operationId: getTerminal
      summary: One named terminal
      responses:
        "200":
          description: The terminal
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Terminal" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteTerminal
      summary: End a terminal with all that it started, and forget it
      responses:
        "204": { description: It is gone }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals/{name}/socket:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    get:
      operationId: joinTerminal
      summary: Join a named terminal over WebSocket, with the frames of openTerminal
      parameters:
        - { name: cols, in: query, schema: { type: integer, minimum: 1, maximum: 10000 } }
        - { name: rows, in: query, schema: { type: integer, minimum: 1, maximum: 10000 } }
      responses:
        "101": { description: The WebSocket }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals/{name}/input:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: writeTerminalInput
      summary: Type into a terminal
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "204": { description: Queued }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals/{name}/resize:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: resizeTerminal
      summary: Resize a terminal
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TerminalSize" }
      responses:
        "204": { description: Resized }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/terminals/{name}/signal:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: signalTerminal
      summary: Signal a terminal's foreground job
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Signal" }
      responses:
        "204": { description: Sent }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/processes:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listProcesses
      summary: The app's web process and workers
      responses:
        "200":
          description: The processes
          content:
            application/json:
              schema:
                type: object
                required: [processes]
                properties:
                  processes: { type: array, items: { $ref: "#/components/schemas/AppProcess" } }
                  manifest_error: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/processes/{name}/restart:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    post:
      operationId: restartProcess
      summary: End a process and start it again
      responses:
        "200":
          description: The process, once started
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AppProcess" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/processes/{name}/logs:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: name, in: path, required: true, schema: { type: string } }
    get:
      operationId: getProcessLogs
      summary: The end of a process's log
      parameters:
        - { name: tail, in: query, description: "Lines; more than 1,000 counts as 1,000", schema: { type: integer, minimum: 0, default: 200 } }
        - { name: follow, in: query, schema: { type: boolean } }
        - { $ref: "#/components/parameters/Wake" }
        - { name: crash, in: query, description: "The last run that failed", schema: { type: boolean } }
      responses:
        "200":
          description: The lines or, with `follow`, the events `line` and `gap`
          content:
            application/json:
              schema:
                type: object
                required: [process, lines]
                properties:
                  process: { type: string }
                  lines: { type: array, items: { type: string } }
            text/event-stream:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /v1/runtime/manifest/validate:
    post:
      operationId: validateManifest
      summary: Check a sandbox.yaml by the rules that run it
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [manifest], properties: { manifest: { type: string } } }
      responses:
        "200":
          description: The verdict, also for an invalid file
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Validation" }
        default: { $ref: "#/components/responses/Error" }

  # Screenshots
  /v1/sandboxes/{id}/screenshot:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getLatestScreenshot
      summary: The app's page after the latest task that loaded it; wakes nothing
      responses:
        "200": { description: The picture, content: { image/jpeg: {} } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/screenshot:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    get:
      operationId: getTaskScreenshot
      summary: The app's page after that task; a sandbox keeps its latest 10
      responses:
        "200": { description: The picture, content: { image/jpeg: {} } }
        default: { $ref: "#/components/responses/Error" }
  # Environments
  /v1/environments:
    get:
      operationId: listEnvironments
      summary: The images, layers and profiles that the tenant can choose from
      responses:
        "200":
          description: The choices
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EnvironmentChoices" }
        default: { $ref: "#/components/responses/Error" }
  /v1/layers/{layer}:
    parameters: [{ name: layer, in: path, required: true, schema: { type: string } }]
    post:
      operationId: buildLayer
      summary: Build a layer unless it is ready, which can take minutes
      responses:
        "204": { description: It is in every sandbox }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/environment:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getEnvironment
      summary: What a sandbox runs in, or is moving to
      responses:
        "200":
          description: The environment
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Environment" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: changeEnvironment
      summary: Move a sandbox to another image or profile; it restarts when that is ready
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: At most one of image, dockerfile and devcontainer. Paths are from `folder`.
              properties:
                profile: { enum: [locked, root] }
                nix: { type: boolean }
                image: { type: [string, "null"], description: null for the default }
                devcontainer: { type: [string, boolean], description: "A path, or true for the usual ones" }
                folder: { type: string, description: "The project in the sandbox; by default the app directory" }
                dockerfile: { type: string }
                context: { type: string, default: "." }
                args: { type: object, additionalProperties: { type: string } }
                target: { type: string }
      responses:
        "202":
          description: The request and its files are accepted
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Environment" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/environment/log:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: followEnvironmentLog
      summary: The log of the latest change, streamed until that ends
      responses:
        "200":
          description: The pull, the build and the lifecycle commands
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }

  # Webhooks
  /v1/webhooks:
    post:
      operationId: createWebhook
      summary: Add a webhook (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/WebhookFields" }
                - { type: object, required: [url], properties: { all_tenants: { type: boolean, description: Operator only } } }
      responses:
        "201":
          description: "Added, with the secret"
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listWebhooks
      summary: The tenant's webhooks (admin)
      responses:
        "200":
          description: The webhooks
          content:
            application/json:
              schema:
                type: object
                required: [webhooks]
                properties:
                  webhooks: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook}:
    parameters: [{ name: webhook, in: path, required: true, schema: { type: string } }]
    patch:
      operationId: updateWebhook
      summary: Change a webhook (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/WebhookFields" }
      responses:
        "200":
          description: Changed
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteWebhook
      summary: Delete a webhook and its queue (admin)
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook}/test:
    parameters: [{ name: webhook, in: path, required: true, schema: { type: string } }]
    post:
      operationId: testWebhook
      summary: Queue a webhook.test event (admin)
      responses:
        "202": { description: Queued }
        default: { $ref: "#/components/responses/Error" }
  /v1/webhooks/{webhook}/deliveries:
    parameters: [{ name: webhook, in: path, required: true, schema: { type: string } }]
    get:
      operationId: listWebhookDeliveries
      summary: The latest 100, newest first (admin)
      responses:
        "200":
          description: The deliveries
          content:
            application/json:
              schema:
                type: object
                required: [deliveries]
                properties:
                  deliveries: { type: array, items: { $ref: "#/components/schemas/WebhookDelivery" } }
        default: { $ref: "#/components/responses/Error" }
  # Web Push
  /v1/push-subscriptions:
    get:
      operationId: listPushSubscriptions
      summary: One's own subscriptions, and the key to subscribe with
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                required: [public_key, subscriptions]
                properties:
                  public_key: { type: string, description: "The applicationServerKey, as base64url" }
                  subscriptions: { type: array, items: { $ref: "#/components/schemas/PushSubscription" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createPushSubscription
      summary: Notify a browser for as long as the caller's login or key lasts
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [endpoint, keys]
              properties:
                endpoint: { type: string }
                keys:
                  type: object
                  required: [p256dh, auth]
                  properties:
                    p256dh: { type: string }
                    auth: { type: string }
      responses:
        "201":
          description: It replaces an earlier one with that endpoint
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PushSubscription" }
        default: { $ref: "#/components/responses/Error" }
  /v1/push-subscriptions/{subscription}:
    parameters: [{ name: subscription, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: deletePushSubscription
      summary: Stop notifying a browser
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/push-subscriptions/{subscription}/test:
    parameters: [{ name: subscription, in: path, required: true, schema: { type: string } }]
    post:
      operationId: testPushSubscription
      summary: Send a notification now, even with a tab open
      responses:
        "202": { description: Queued }
        default: { $ref: "#/components/responses/Error" }

  # Review comments
  /v1/sandboxes/{id}/comments:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createComment
      summary: Comment on a file or its lines
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CommentFields" }
      responses:
        "201":
          description: Kept
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Comment" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listComments
      summary: By path and line
      parameters: [{ name: status, in: query, schema: { type: string, enum: [open, sent], default: open } }]
      responses:
        "200":
          description: The comments
          content:
            application/json:
              schema:
                type: object
                required: [comments]
                properties:
                  comments: { type: array, items: { $ref: "#/components/schemas/Comment" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/comments/send:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: sendComments
      summary: Start one task with the open comments
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Also takes the other fields of a task
              properties:
                comment_ids: { type: array, items: { type: string }, description: By default all open ones }
                thread_id: { type: string }
                agent: { type: string }
                prompt: { type: string, description: Comes before the comments }
      responses:
        "202":
          description: Started or queued
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/TaskProgress" }
                  - { type: object, required: [sandbox_id, events_url], properties: { events_url: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/comments/{comment}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { name: comment, in: path, required: true, schema: { type: string } }]
    patch:
      operationId: updateComment
      summary: Change an open comment
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [body], properties: { body: { type: string } } }
      responses:
        "200":
          description: Changed
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Comment" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteComment
      summary: Delete a comment
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  # Agent sets
  /v1/agent-sets:
    get:
      operationId: listAgentSets
      summary: The tenant's sets, without their content
      responses:
        "200":
          description: The sets
          content:
            application/json:
              schema:
                type: object
                required: [agent_sets]
                properties:
                  agent_sets: { type: array, items: { $ref: "#/components/schemas/AgentSetOutline" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/agent-sets/{name}:
    parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
    get:
      operationId: getAgentSet
      summary: A set, with null for each secret
      responses:
        "200":
          description: The set
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AgentSet" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putAgentSet
      summary: Make or replace a set (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AgentSetFields" }
      responses:
        "200":
          description: Stored
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AgentSet" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteAgentSet
      summary: Delete a set (admin)
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/agent-set:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getSandboxAgentSet
      summary: What the sandbox's agents get
      responses:
        "200":
          description: The names
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AgentSetsInForce" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: chooseAgentSet
      summary: Choose the sandbox's own set
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { name: { type: [string, "null"] } } }
      responses:
        "200":
          description: The names
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AgentSetsInForce" }
        default: { $ref: "#/components/responses/Error" }
  # Files
  /v1/sandboxes/{id}/files:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: listFiles
      summary: List a folder, sorted by path
      parameters:
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: recursive, in: query, schema: { type: boolean } }
        - { name: details, in: query, description: "Adds mode, modified_at and target", schema: { type: boolean } }
        - { $ref: "#/components/parameters/AllFiles" }
        - { $ref: "#/components/parameters/Depth" }
        - { $ref: "#/components/parameters/Glob" }
      responses:
        "200":
          description: The entries
          content:
            application/json:
              schema: { $ref: "#/components/schemas/FileList" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: writeFile
      summary: Write a file of up to 25 MiB, whole or not at all
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/FileMode" }
        - { $ref: "#/components/parameters/IfMatch" }
        - { $ref: "#/components/parameters/IfNoneMatch" }
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "200":
          description: The file
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WrittenFile" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: setFileMode
      summary: Change permissions
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: mode, in: query, required: true, description: "Octal", schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/FileInfo" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteFile
      summary: Delete a file, link or folder
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: recursive, in: query, schema: { type: boolean } }
        - { $ref: "#/components/parameters/IfMatch" }
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/content:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: readFile
      summary: Read a file of up to 2 MiB, or a range of any file
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/Range" }
        - { $ref: "#/components/parameters/IfMatch" }
        - { $ref: "#/components/parameters/IfNoneMatch" }
      responses:
        "200": { $ref: "#/components/responses/FileText" }
        "206": { $ref: "#/components/responses/FileText" }
        "304": { description: The file has not changed }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/download:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: downloadFile
      summary: Download a file of any size
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/Range" }
        - { $ref: "#/components/parameters/IfMatch" }
        - { $ref: "#/components/parameters/IfNoneMatch" }
      responses:
        "200": { $ref: "#/components/responses/FileBytes" }
        "206": { $ref: "#/components/responses/FileBytes" }
        "304": { description: The file has not changed }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/stat:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: statFile
      summary: Describe a file, link or folder
      parameters:
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
      responses:
        "200": { $ref: "#/components/responses/FileInfo" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/search:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: searchFiles
      summary: Find the lines that match
      parameters:
        - { name: query, in: query, required: true, schema: { type: string, maxLength: 1024 } }
        - { name: regex, in: query, description: "PCRE syntax", schema: { type: boolean } }
        - { name: ignore_case, in: query, schema: { type: boolean } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100000, default: 1000 } }
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/AllFiles" }
        - { $ref: "#/components/parameters/Depth" }
        - { $ref: "#/components/parameters/Glob" }
      responses:
        "200":
          description: The matches
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SearchResult" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/watch:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: watchFiles
      summary: Follow a folder's changes, as the events ready, change, overflow and error
      parameters:
        - { $ref: "#/components/parameters/Wake" }
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/AllFiles" }
        - { $ref: "#/components/parameters/Depth" }
        - { $ref: "#/components/parameters/Glob" }
      responses:
        "200": { $ref: "#/components/responses/EventStream" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/mkdir:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: makeFolder
      summary: Make a folder and its parents; 200 if it was there
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/FileMode" }
      responses:
        "200": { $ref: "#/components/responses/FileInfo" }
        "201": { $ref: "#/components/responses/FileInfo" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/move:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: moveFile
      summary: Rename a file, link or folder
      parameters:
        - { $ref: "#/components/parameters/FilePath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: to, in: query, required: true, schema: { type: string } }
        - { name: overwrite, in: query, schema: { type: boolean } }
        - { $ref: "#/components/parameters/IfMatch" }
      responses:
        "200": { $ref: "#/components/responses/FileInfo" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/uploads:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createUpload
      summary: Begin to send a file or an archive in parts
      parameters:
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: size, in: query, description: "If given, the upload is whole only at this size", schema: { type: integer, minimum: 0 } }
        - { name: unpack, in: query, description: "The file is an archive, to be unpacked into path", schema: { type: boolean } }
        - { $ref: "#/components/parameters/Strip" }
        - { $ref: "#/components/parameters/FileMode" }
        - { $ref: "#/components/parameters/IfMatch" }
        - { $ref: "#/components/parameters/IfNoneMatch" }
      responses:
        "201": { $ref: "#/components/responses/Upload" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/uploads/{upload}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { name: upload, in: path, required: true, schema: { type: string } }]
    get:
      operationId: getUpload
      summary: What has arrived
      responses:
        "200": { $ref: "#/components/responses/Upload" }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putUploadPart
      summary: Send a part of up to 26 MiB, in any order
      parameters:
        - { name: offset, in: query, required: true, schema: { type: integer, minimum: 0 } }
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "200": { $ref: "#/components/responses/Upload" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: cancelUpload
      summary: Throw the parts away
      responses:
        "204": { description: Cancelled }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/files/uploads/{upload}/complete:
    parameters: [{ $ref: "#/components/parameters/Id" }, { name: upload, in: path, required: true, schema: { type: string } }]
    post:
      operationId: completeUpload
      summary: Put the file in place, or unpack it
      parameters:
        - { name: sha256, in: query, description: "Checked if given", schema: { type: string } }
        - { $ref: "#/components/parameters/FileMode" }
        - { $ref: "#/components/parameters/IfMatch" }
        - { $ref: "#/components/parameters/IfNoneMatch" }
      responses:
        "200":
          description: What was written
          content:
            application/json:
              schema:
                oneOf: [{ $ref: "#/components/schemas/WrittenFile" }, { $ref: "#/components/schemas/UnpackedFolder" }]
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/export:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: exportFolder
      summary: Download a folder as an archive
      parameters:
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { name: format, in: query, schema: { enum: [zip, tar, tar.gz], default: zip } }
        - { $ref: "#/components/parameters/AllFiles" }
        - { $ref: "#/components/parameters/Depth" }
      responses:
        "200":
          description: The archive
          content: { application/zip: {}, application/x-tar: {}, application/gzip: {} }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/import:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: importFolder
      summary: Unpack a zip, tar or tar.gz of up to 26 MiB into a folder
      parameters:
        - { $ref: "#/components/parameters/FolderPath" }
        - { $ref: "#/components/parameters/FileRoot" }
        - { $ref: "#/components/parameters/Strip" }
      requestBody: { $ref: "#/components/requestBodies/Bytes" }
      responses:
        "200":
          description: What was unpacked
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UnpackedFolder" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/runtime-inspect:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: inspectRuntime
      summary: Detect the project's stack and suggest a sandbox.yaml
      responses:
        "200":
          description: The findings
          content:
            application/json:
              schema: { $ref: "#/components/schemas/RuntimeInspection" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/runtime/manifest:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getManifest
      summary: The sandbox.yaml and what it means
      responses:
        "200":
          description: The manifest
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ManifestReport" }
        default: { $ref: "#/components/responses/Error" }
  /v1/runtime/recipes:
    get:
      operationId: listRecipes
      summary: The stacks that can be detected
      responses:
        "200":
          description: The recipes
          content:
            application/json:
              schema:
                type: object
                required: [recipes]
                properties:
                  recipes: { type: array, items: { $ref: "#/components/schemas/Recipe" } }
        default: { $ref: "#/components/responses/Error" }

  # Agents and tasks

  # Agents, tasks and threads
  /v1/agents:
    get:
      operationId: listAgents
      summary: The agents, each with the tenant's provider for it
      responses:
        "200":
          description: The agents
          content:
            application/json:
              schema:
                type: object
                required: [providers]
                properties:
                  providers: { type: array, items: { $ref: "#/components/schemas/Agent" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/agents/{agent}/api-key:
    parameters: [{ $ref: "#/components/parameters/Agent" }]
    post:
      operationId: connectProvider
      summary: Connect a model provider (admin)
      description: >-
        The key is tried first. A refused one is a 400 and changes nothing; one that cannot be tried is kept,
        with `checked` false. No route returns it.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                api_key: { type: string, maxLength: 4096, description: May be left out if base_url needs none }
                base_url: { type: string, description: "Of a compatible provider, with or without /v1" }
                api: { type: string, enum: [anthropic, openai] }
                model: { type: string, maxLength: 200, description: For tasks that name none }
      responses:
        "200":
          description: Connected
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Agent" }
                  - { type: object, required: [provider], properties: { provider: { type: string } } }
        default: { $ref: "#/components/responses/PlainError" }
  /v1/agents/{agent}/import:
    parameters: [{ $ref: "#/components/parameters/Agent" }]
    post:
      operationId: importLogin
      summary: Connect a subscription login of claude-code or codex (admin)
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [credentials]
              properties:
                credentials: { type: string, maxLength: 262144, description: The text of the agent's login file }
                model: { type: string, maxLength: 200, description: For tasks that name none }
      responses:
        "200":
          description: Connected
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/Agent" }
                  - { type: object, required: [provider], properties: { provider: { type: string } } }
        default: { $ref: "#/components/responses/PlainError" }
  /v1/agents/{agent}/disconnect:
    parameters: [{ $ref: "#/components/parameters/Agent" }]
    post:
      operationId: disconnectProvider
      summary: Erase the key connected for an agent (admin)
      responses:
        "204": { description: Erased }
        default: { $ref: "#/components/responses/PlainError" }
  /v1/sandboxes/{id}/tasks:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createTask
      summary: Give an agent a prompt
      description: >-
        Prompts on a thread queue. Of tasks without a thread, one runs at a time and another is a 409
        `task_in_progress`. With no provider for the agent, it is a 409 that says how to connect one.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [prompt]
              properties:
                prompt: { type: string, maxLength: 131072 }
                agent: { type: string }
                thread_id: { type: string }
                continue: { type: boolean, description: "Without a thread: false begins a new conversation" }
                model: { type: string, maxLength: 200 }
                permissions: { $ref: "#/components/schemas/Permissions" }
                timeout_s: { type: integer, minimum: 0, maximum: 86400, description: 0 means 600 }
                budget: { $ref: "#/components/schemas/Budget" }
                checks: { type: boolean, description: "False skips every check, and so repairs" }
                browser_check: { type: boolean, description: By default the setting agents.browser_check }
                repair_attempts: { type: integer, minimum: 0, maximum: 5, description: By default the setting agents.repair_attempts }
                images:
                  type: array
                  maxItems: 8
                  items:
                    type: object
                    required: [media_type, data]
                    properties:
                      media_type: { type: string, enum: [image/png, image/jpeg, image/gif, image/webp] }
                      data: { type: string, description: "Base64; 5 MiB each, 15 MiB in all" }
      responses:
        "202":
          description: Started or queued
          content:
            application/json:
              schema:
                allOf:
                  - { $ref: "#/components/schemas/TaskProgress" }
                  - { type: object, required: [sandbox_id, events_url], properties: { events_url: { type: string } } }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listTasks
      summary: The sandbox's tasks, newest first
      parameters:
        - { name: thread_id, in: query, schema: { type: string } }
        - { name: before, in: query, description: A task's id, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100 } }
      responses:
        "200":
          description: The tasks
          content:
            application/json:
              schema:
                type: object
                required: [tasks]
                properties:
                  tasks: { type: array, items: { $ref: "#/components/schemas/TaskSummary" } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteTasks
      summary: Erases the sandbox's finished tasks, with their events and screenshots
      parameters:
        - { name: before, in: query, description: Only those older than this task, schema: { type: string } }
      responses:
        "204": { description: Erased }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    get:
      operationId: getTask
      summary: A task's progress or, once it has ended, its result
      responses:
        "200":
          description: The task
          content:
            application/json:
              schema:
                oneOf:
                  - { $ref: "#/components/schemas/TaskProgress" }
                  - { $ref: "#/components/schemas/TaskResult" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/events:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    get:
      operationId: streamTaskEvents
      summary: A task's events, past and live, until `done`
      description: >-
        Ids count from 0. The types are status, checkpoint, text, thought, message, tool (a ToolCall), plan,
        usage, decision (a Decision), decision_closed, notice, build and done (a TaskResult). It wakes nothing.
      parameters: [{ $ref: "#/components/parameters/Since" }]
      responses:
        "200": { $ref: "#/components/responses/EventStream" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/cancel:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    post:
      operationId: cancelTask
      summary: End a task and all that its agent started
      responses:
        "200":
          description: Whatever state the task was in
          content:
            application/json:
              schema:
                type: object
                required: [id, status]
                properties:
                  id: { type: string }
                  status: { const: cancelling }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/decisions/{decision}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { $ref: "#/components/parameters/Task" }
      - { name: decision, in: path, required: true, schema: { type: string } }
    post:
      operationId: answerDecision
      summary: Answer an agent's request for a permission
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: One of the two
              properties:
                allow: { type: boolean }
                option: { type: string, description: The id of one of the decision's options }
      responses:
        "204": { description: Answered }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/diff:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    get:
      operationId: getTaskDiff
      summary: What changed in the app directory during a task
      parameters:
        - { name: path, in: query, description: Only this file or folder, schema: { type: string } }
      responses:
        "200":
          description: The changes
          content:
            application/json:
              schema:
                type: object
                required: [files, diff, truncated]
                properties:
                  files:
                    type: array
                    items:
                      type: object
                      required: [path, status]
                      properties:
                        path: { type: string }
                        status: { type: string, enum: [added, modified, deleted] }
                        additions: { type: integer }
                        deletions: { type: integer }
                  diff: { type: string, description: A unified diff }
                  truncated: { type: boolean }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/revert:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    post:
      operationId: revertTask
      summary: Undo the file changes of a task and of the later ones of its thread
      description: If someone else has changed one of those files, it is a 409 whose `error.conflicts` lists them.
      requestBody: { $ref: "#/components/requestBodies/Revert" }
      responses:
        "200": { $ref: "#/components/responses/Reverted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/tasks/{task}/unrevert:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Task" }]
    post:
      operationId: unrevertTask
      summary: Undo the revert that took back this task
      requestBody: { $ref: "#/components/requestBodies/Revert" }
      responses:
        "200": { $ref: "#/components/responses/Reverted" }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/threads:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: createThread
      summary: Begin a conversation with an agent
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - { $ref: "#/components/schemas/ThreadFields" }
                - { type: object, properties: { agent: { type: string } } }
      responses:
        "201": { $ref: "#/components/responses/Thread" }
        default: { $ref: "#/components/responses/Error" }
    get:
      operationId: listThreads
      summary: The sandbox's threads, newest first
      responses:
        "200":
          description: The threads
          content:
            application/json:
              schema:
                type: object
                required: [threads]
                properties:
                  threads: { type: array, items: { $ref: "#/components/schemas/Thread" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/threads/{thread}:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Thread" }]
    get:
      operationId: getThread
      summary: A thread
      responses:
        "200": { $ref: "#/components/responses/Thread" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: updateThread
      summary: Change a thread's title, or the defaults of its later tasks
      requestBody: { $ref: "#/components/requestBodies/ThreadFields" }
      responses:
        "200": { $ref: "#/components/responses/Thread" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: endThread
      summary: Cancel a thread's tasks and end its agent; the history stays
      responses:
        "204": { description: Ended }
        default: { $ref: "#/components/responses/Error" }
  /v1/sandboxes/{id}/threads/{thread}/fork:
    parameters: [{ $ref: "#/components/parameters/Id" }, { $ref: "#/components/parameters/Thread" }]
    post:
      operationId: forkThread
      summary: Copy the conversation into a new thread on the same files
      requestBody: { $ref: "#/components/requestBodies/ThreadFields" }
      responses:
        "201": { $ref: "#/components/responses/Thread" }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: "An API key, or a sandbox's token" }
    login: { type: apiKey, in: cookie, name: sbx_session, description: Named __Host-sbx_session under https }
    sandboxToken: { type: apiKey, in: query, name: access_token, description: For EventSource and WebSocket }

  parameters:
    Wake: { name: wake, in: query, description: "With false, a sleeping sandbox stays asleep and the reply is 503. Every call that passes to the guest takes it.", schema: { type: boolean, default: true } }
    UsageFrom: { name: from, in: query, description: The first day in UTC; by default that of this month, schema: { type: string, format: date } }
    UsageTo: { name: to, in: query, description: The last day; by default today, schema: { type: string, format: date } }
    KeyOwner: { name: key_owner, in: query, description: Whose key paid for the calls, schema: { enum: [tenant, operator] } }
    Agent: { name: agent, in: path, required: true, schema: { type: string } }
    Task: { name: task, in: path, required: true, schema: { type: string } }
    Snapshot: { name: snapshot, in: path, required: true, schema: { type: string } }
    AttemptSet: { name: set, in: path, required: true, schema: { type: string } }
    NamedSnapshots: { name: snapshots, in: query, description: What becomes of the named snapshots, schema: { enum: [keep, delete], default: keep } }
    Thread: { name: thread, in: path, required: true, schema: { type: string } }
    Id: { name: id, in: path, required: true, schema: { type: string } }
    Since:
      name: since
      in: query
      description: The first id to send; it outranks Last-Event-ID, which resumes after that id
      schema: { type: integer, minimum: 0 }
    Repo: { name: repo, in: query, description: "The repository's folder; by default the app directory", schema: { type: string } }
    EventLimit: { name: limit, in: query, description: "At most 200 are sent", schema: { type: integer, minimum: 1, default: 50 } }
    EventsBefore: { name: before, in: query, description: "An event's id", schema: { type: string } }
    ExternalUserId: { name: external_user_id, in: query, schema: { type: string } }
    ExternalProjectId: { name: external_project_id, in: query, schema: { type: string } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: While the sandbox exists, the same key and body give the same sandbox, and another body a 409
      schema: { type: string, maxLength: 255 }
    FilePath: { name: path, in: query, required: true, description: "Relative to root; any bytes, percent-encoded", schema: { type: string } }
    FolderPath: { name: path, in: query, description: "Relative to root; by default root itself", schema: { type: string } }
    FileRoot: { name: root, in: query, description: "An absolute folder, which needs the scope write; by default the app directory", schema: { type: string } }
    FileMode: { name: mode, in: query, description: "Octal permissions", schema: { type: string } }
    AllFiles: { name: all, in: query, description: "Also links, node_modules, .git, dist and .vite", schema: { type: boolean } }
    Depth: { name: depth, in: query, schema: { type: integer, minimum: 1, maximum: 512 } }
    Glob: { name: glob, in: query, description: "Matches names or, if it has a slash, paths below path", schema: { type: string } }
    Strip: { name: strip, in: query, description: "Leading folders to drop from the archive's paths", schema: { type: integer, minimum: 0 } }
    Range: { name: Range, in: header, description: One range of bytes, schema: { type: string } }
    IfMatch: { name: If-Match, in: header, schema: { type: string } }
    IfNoneMatch: { name: If-None-Match, in: header, schema: { type: string } }

  requestBodies:
    Revert:
      content:
        application/json:
          schema:
            type: object
            properties:
              force: { type: boolean, description: Go ahead in spite of conflicts }
    ThreadFields:
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ThreadFields" }
    GitCommit:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: { type: string, maxLength: 4096 }
              paths: { type: array, maxItems: 1000, items: { type: string }, description: "By default all of the status's `files`" }
              runtime_paths: { type: array, maxItems: 1000, items: { type: string } }
              author_name: { type: string, default: sandbox-agent }
              author_email: { type: string, default: agent@sandboxd.local }
    GitBranch:
      content:
        application/json:
          schema:
            type: object
            properties:
              branch: { type: string }
              credential_id: { type: string, description: In place of the repository's own }
    Bytes:
      content: { application/octet-stream: {} }
    CreateSandbox:
      content:
        application/json:
          schema: { $ref: "#/components/schemas/CreateSandbox" }
    Keepalive:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [until]
            properties:
              until: { type: integer, description: "Unix time in seconds, cut to the operator's maximum" }

  responses:
    LoggedIn:
      description: Logged in, with a cookie
      headers:
        X-Sandboxd-Login:
          description: The login's id. Sent back in this header or as login_id, it makes other logins' cookies count for nothing.
          schema: { type: string }
    AuditPage:
      description: The page
      content:
        application/json:
          schema:
            type: object
            required: [entries]
            properties:
              entries: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
              next_cursor: { type: string }
    Prices:
      description: The table, by model
      content:
        application/json:
          schema:
            type: object
            required: [prices]
            properties:
              prices: { type: object, additionalProperties: { $ref: "#/components/schemas/Price" } }
    Secrets:
      description: The secrets, by name
      content:
        application/json:
          schema:
            type: object
            required: [secrets]
            properties:
              secrets: { type: array, items: { $ref: "#/components/schemas/Secret" } }
    Tenant:
      description: The tenant
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Tenant" }
    Reverted:
      description: Done, now or before
      content:
        application/json:
          schema:
            type: object
            required: [task_id, status, files_changed]
            properties:
              task_id: { type: string }
              status: { type: string, enum: [reverted, restored] }
              install_error: { type: string, description: "The files are back, but their packages could not be installed" }
              files_changed: { type: array, items: { type: string } }
    Thread:
      description: The thread
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Thread" }
    Error:
      description: A failure. A missing or bad credential has the plain form.
      content:
        application/json:
          schema:
            oneOf:
              - { $ref: "#/components/schemas/Error" }
              - { type: object, required: [error], properties: { error: { const: unauthorized } } }
    PlainError:
      description: A failure
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
              message: { type: string }
              mem_available_percent: { type: number }
              expected_external_user_id: { type: string }
    Text:
      description: A line of text
      content:
        text/plain:
          schema: { type: string }
    EventStream:
      description: Server-sent events, with a comment every 15 s
      content:
        text/event-stream:
          schema: { type: string }
    Settings:
      description: The settings
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Settings" }
    Sandbox:
      description: The sandbox
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Sandbox" }
    Keepalive:
      description: The time that holds
      content:
        application/json:
          schema:
            type: object
            required: [id, keepalive_until]
            properties:
              id: { type: string }
              keepalive_until: { type: integer }
    App:
      description: The app
      content:
        application/json:
          schema: { $ref: "#/components/schemas/App" }
    Config:
      description: The entry, which running sandboxes now have
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Config" }
    GitAvailable:
      description: Whether there is a repository now
      content:
        application/json:
          schema:
            type: object
            required: [available]
            properties:
              available: { type: boolean }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    GitStatus:
      description: The status, or why there is none
      content:
        application/json:
          schema:
            type: object
            required: [available]
            properties:
              available: { type: boolean }
              branch: { type: string }
              head_sha: { type: string }
              clean: { type: boolean }
              user_clean: { type: boolean }
              ahead: { type: [integer, "null"] }
              behind: { type: [integer, "null"] }
              files: { type: array, items: { $ref: "#/components/schemas/GitFile" } }
              runtime_files: { type: array, items: { $ref: "#/components/schemas/GitFile" } }
              truncated: { type: boolean }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    GitDiff:
      description: At most 256 KiB, or why there is no diff
      content:
        application/json:
          schema:
            type: object
            required: [available]
            properties:
              available: { type: boolean }
              diff: { type: string }
              truncated: { type: boolean }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    GitLog:
      description: The commits, or why there are none
      content:
        application/json:
          schema:
            type: object
            required: [available]
            properties:
              available: { type: boolean }
              commits: { type: array, items: { $ref: "#/components/schemas/GitCommit" } }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    GitCommitted:
      description: The commit, or why there is none
      content:
        application/json:
          schema:
            type: object
            required: [committed]
            properties:
              committed: { type: boolean }
              sha: { type: string }
              branch: { type: string }
              files_committed: { type: array, items: { type: string } }
              conflicts: { type: array, items: { type: string } }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    GitSynced:
      description: What was done, or why not
      content:
        application/json:
          schema:
            type: object
            properties:
              pushed: { type: boolean }
              pulled: { type: boolean }
              branch: { type: string }
              remote_url: { type: string }
              sha: { type: string }
              commits: { type: integer }
              head_detached: { type: boolean }
              conflicts: { type: array, items: { type: string } }
              reason: { $ref: "#/components/schemas/GitReason" }
              message: { type: string }
    Timeline:
      description: The page
      content:
        application/json:
          schema:
            type: object
            required: [events]
            properties:
              events: { type: array, items: { $ref: "#/components/schemas/Event" } }
              next_before: { type: string, description: Set on every page that is not empty }
    Purged:
      description: What was erased
      content:
        application/json:
          schema:
            type: object
            required: [purged_count, freed_bytes]
            properties:
              purged_count: { type: integer }
              freed_bytes: { type: integer }
    FileText:
      description: The bytes as they are, with an ETag
      content: { text/plain: {} }
    FileBytes:
      description: The bytes as an attachment, with an ETag
      content: { application/octet-stream: {} }
    FileInfo:
      description: What is at the path now
      content:
        application/json:
          schema: { $ref: "#/components/schemas/FileEntry" }
    Upload:
      description: The upload
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Upload" }

  schemas:
    Role: { type: string, enum: [member, admin, operator] }
    Scope: { type: string, enum: [read, write, admin, operator], description: Each includes the ones before it }
    User:
      type: object
      required: [id, username, role, password_set, created_at]
      properties:
        id: { type: string }
        username: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        password_set: { type: boolean }
        created_at: { $ref: "#/components/schemas/Time" }
    PreviewAccess:
      type: object
      required: [url, token, port, expires_at]
      properties:
        url: { type: string, description: For a browser's tab or iframe }
        token: { type: string, description: For the header X-Sandboxd-Preview-Token }
        port: { type: integer }
        expires_at: { type: string, format: date-time }
    ShareLink:
      allOf:
        - { $ref: "#/components/schemas/PreviewAccess" }
        - type: object
          required: [id, created_at]
          properties:
            id: { type: string }
            name: { type: string }
            created_at: { type: string, format: date-time }
    Pass:
      type: object
      description: An API key, a login or a sandbox's token, without its secret
      required: [id, scope, created_at]
      properties:
        id: { type: string }
        scope: { $ref: "#/components/schemas/Scope" }
        name: { type: string, description: A key's }
        prefix: { type: string, description: A key's first 12 characters }
        username: { type: string, description: Whose key or login it is }
        sandbox_id: { type: string, description: A token's }
        client_ip: { type: string, description: A login's }
        user_agent: { type: string, description: A login's }
        created_at: { $ref: "#/components/schemas/Time" }
        expires_at: { $ref: "#/components/schemas/Time" }
        last_used_at: { $ref: "#/components/schemas/Time", description: To the minute }
    Caller:
      type: object
      required: [kind, tenant, scope]
      properties:
        kind: { type: string, enum: [key, login, token, setting, auth_off], description: A setting is an entry of SANDBOXD_API_TOKENS }
        tenant: { type: string, description: The caller's own }
        scope: { $ref: "#/components/schemas/Scope" }
        id: { type: string, description: "Of the key, login or token" }
        name: { type: string }
        user_id: { type: string }
        username: { type: string }
        sandbox_id: { type: string }
    AuditEntry:
      type: object
      required: [created_at, tenant, action, path, status, client_ip, request_id]
      properties:
        created_at: { $ref: "#/components/schemas/Time" }
        tenant: { type: string }
        actor: { $ref: "#/components/schemas/Caller", description: Absent for a failed login }
        action: { type: string, description: The route's method and pattern }
        path: { type: string }
        status: { type: integer, description: The reply's; 499 if the caller left first }
        detail: { type: string }
        created_id: { type: string }
        client_ip: { type: string }
        request_id: { type: string }
    Snapshot:
      type: object
      required: [id, name, status, kind, base_image, visibility, created_at]
      properties:
        id: { type: string }
        name: { type: string }
        status: { enum: [uploading, creating, ready] }
        kind: { enum: [named, undo] }
        sandbox_id: { type: string, description: "Its source or the sandbox that replaced that, while there is one" }
        source_sandbox_id: { type: string }
        source_app_id: { type: string }
        base_image: { type: string }
        visibility: { const: private }
        size_bytes: { type: integer, description: "All its data, shared or not" }
        received_bytes: { type: integer, description: While it is uploading }
        created_at: { $ref: "#/components/schemas/Time" }
    SnapshotPage:
      type: object
      required: [snapshots]
      properties:
        snapshots: { type: array, items: { $ref: "#/components/schemas/Snapshot" } }
        next_cursor: { type: string }
    Undoable:
      type: object
      properties:
        undo_snapshot_id: { type: string, description: The sandbox that was replaced; restore it to undo }
    AppFork:
      type: object
      required: [app]
      properties:
        app: { $ref: "#/components/schemas/App" }
        sandbox: { $ref: "#/components/schemas/Row" }
        sandbox_error: { type: string }
    DiskUse:
      type: object
      required: [workspace_bytes, snapshots, snapshot_bytes, total_bytes]
      properties:
        workspace_bytes: { type: integer }
        snapshots: { type: integer }
        snapshot_bytes: { type: integer, description: Each counts in full }
        total_bytes: { type: integer }
        measured_at: { $ref: "#/components/schemas/Time", description: Absent until the workspace is first measured }
    AttemptSet:
      type: object
      required: [id, sandbox_id, status, cost, created_at, attempts]
      properties:
        id: { type: string }
        sandbox_id: { type: string }
        status: { enum: [running, finished] }
        cost: { type: number, description: US dollars }
        created_at: { $ref: "#/components/schemas/Time" }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
    Attempt:
      type: object
      required: [index, sandbox_id, task_id, prompt, agent, status, preview_url, diff_url, events_url, cost, task]
      properties:
        index: { type: integer }
        sandbox_id: { type: string }
        task_id: { type: string }
        prompt: { type: string }
        agent: { type: string }
        status: { enum: [running, succeeded, failed, cancelled] }
        preview_url: { type: string }
        diff_url: { type: string, description: A path of this API }
        events_url: { type: string }
        verdict: { enum: [passed, failed, skipped], description: Of the checks }
        cost: { type: number, description: US dollars so far }
        files_changed: { type: array, items: { type: string } }
        task: { anyOf: [{ $ref: "#/components/schemas/TaskProgress" }, { $ref: "#/components/schemas/TaskResult" }] }
    TenantPolicy:
      type: object
      description: What the operator lets a tenant do. A cap of -1 does not apply.
      properties:
        max_sandboxes: { type: integer }
        max_awake_sandboxes: { type: integer }
        max_always_on_sandboxes: { type: integer }
        max_memory_mb: { type: integer, description: The sum of its awake sandboxes' limits }
        max_disk_mb: { type: integer, description: The sum of its sandboxes' limits and its snapshots' sizes }
        max_snapshots: { type: integer, description: Named ones }
        max_history_mb: { type: integer, description: Its tasks' size in the database }
        max_sandbox_cpus: { type: number }
        max_sandbox_memory_mb: { type: integer }
        max_sandbox_disk_mb: { type: integer }
        max_keepalive_seconds: { type: integer }
        max_requests_per_minute: { type: integer }
        max_streams: { type: integer }
        cors_origins: { type: array, items: { type: string }, description: The sites that may use its sandboxes' tokens }
        root_profile: { type: boolean }
        own_images: { type: boolean, description: Whether it may have the engine pull and build images }
        runtime: { type: string, description: "The OCI runtime of its sandboxes; empty for the default" }
        max_egress_mode: { enum: [public, allowlist, none], description: The most open egress mode }
        use_operator_providers: { type: boolean, description: "Whether an agent with no provider uses the operator's API keys" }
        max_tokens_per_month: { type: integer }
        max_tokens_per_task: { type: integer }
        max_cost_per_month: { type: number, description: US dollars }
        max_cost_per_task: { type: number, description: US dollars }
    TenantFields:
      type: object
      properties:
        name: { type: string, maxLength: 200 }
        status: { type: string, enum: [active, suspended] }
        policy: { type: object, description: "Fields of TenantPolicy, merged in. A null goes back to the default." }
    Tenant:
      type: object
      required: [id, name, status, policy, own_policy, created_at]
      properties:
        id: { type: string }
        name: { type: string }
        status: { type: string, enum: [active, suspended, deleting] }
        policy: { $ref: "#/components/schemas/TenantPolicy", description: The values in force }
        own_policy: { $ref: "#/components/schemas/TenantPolicy", description: Those set for this tenant }
        usage:
          type: object
          description: What counts against the caps of the same names
          properties:
            sandboxes: { type: integer }
            awake_sandboxes: { type: integer }
            snapshots: { type: integer }
            always_on_sandboxes: { type: integer }
            history_mb: { type: integer }
            memory_mb: { type: integer }
            disk_mb: { type: integer }
            streams: { type: integer }
        created_at: { type: string, format: date-time }
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, retryable]
          properties:
            code: { type: string }
            message: { type: string }
            retryable: { type: boolean }
            conflicts: { type: array, items: { type: string }, description: The files that stop a revert }
    Time: { type: string, description: RFC 3339, pattern: "^\\d{4}-\\d\\d-\\d\\dT" }
    Preset:
      type: object
      required: [id, label, description]
      properties:
        id: { type: string }
        label: { type: string }
        description: { type: string }
        template: { type: string }
        capabilities: { type: array, items: { type: string } }
    Settings:
      type: object
      required: [version, update_available, networking, auth, runtime, lifecycle, limits, egress, presets, capabilities, editable]
      properties:
        version: { type: string }
        git_commit: { type: string }
        update_available: { type: boolean }
        networking:
          type: object
          required: [preview_domain, public_http_port, preview_base, preview_tls, preview_entrypoint]
          properties:
            preview_domain: { type: string }
            public_http_port: { type: string }
            preview_base: { type: string }
            preview_tls: { type: boolean }
            preview_entrypoint: { type: string }
            preview_host_style: { enum: [nested, flat] }
            preview_host_tag: { type: string }
        auth: { type: object, required: [enabled], properties: { enabled: { type: boolean } } }
        runtime: { type: object, properties: { storage_mode: { type: string }, base_image: { type: string } } }
        lifecycle:
          type: object
          required: [idle_reap_enabled, idle_threshold_seconds, keepalive_max_seconds]
          properties:
            idle_reap_enabled: { type: boolean }
            idle_threshold_seconds: { type: integer }
            keepalive_max_seconds: { type: integer }
        limits: { $ref: "#/components/schemas/Limits" }
        egress: { type: object, properties: { mode: { type: string, description: A new sandbox's } } }
        pool:
          type: object
          description: By preset
          additionalProperties:
            type: object
            required: [size, ready]
            properties:
              size: { type: integer }
              ready: { type: integer }
              starter_ready: { type: boolean, description: Whether a new home is a copy of a prepared one }
        environments: { type: object, properties: { images: { type: array, items: { type: string } } } }
        presets: { type: array, items: { $ref: "#/components/schemas/Preset" } }
        capabilities: { type: object, additionalProperties: { type: boolean } }
        editable: { type: array, items: { type: string } }
    Event:
      type: object
      required: [id, number, type, severity, message, created_at]
      properties:
        id: { type: string }
        number: { type: integer }
        type: { type: string }
        severity: { enum: [info, warning, error] }
        message: { type: string }
        app_id: { type: string }
        sandbox_id: { type: string }
        task_id: { type: string }
        snapshot_id: { type: string }
        payload: { type: object }
        created_at: { $ref: "#/components/schemas/Time" }
    Limits:
      type: object
      properties:
        cpus: { type: number, minimum: 0.05 }
        memory_mb: { type: integer, minimum: 32 }
        disk_mb: { type: integer, minimum: 16 }
    Egress:
      type: object
      properties:
        mode: { enum: [public, allowlist, none] }
        allow: { type: array, maxItems: 500, items: { type: string }, description: "Host names, and wildcards such as *.example.com" }
        add: { type: array, writeOnly: true, items: { type: string }, description: Hosts to add to `allow` }
    Budget:
      type: object
      properties:
        tokens: { type: integer }
        cost: { type: number, description: US dollars }
    MonthUsage:
      type: object
      description: What counts against the monthly budget, whatever the query
      required: [month, tokens, cost, limit]
      properties:
        month: { type: string, description: YYYY-MM }
        tokens: { type: integer }
        cost: { type: number }
        limit: { $ref: "#/components/schemas/Budget" }
    UsageSums:
      type: object
      required: [calls, estimated_calls, unpriced_calls, input, output, reasoning, cache_read, cache_write, total, cost]
      properties:
        key: { type: string, description: "In a group, what it is of; empty for calls with no task or external user" }
        calls: { type: integer }
        estimated_calls: { type: integer, description: "Cut off, or answered without figures" }
        unpriced_calls: { type: integer, description: Missing from `cost` }
        input: { type: integer, description: Without cached tokens }
        output: { type: integer }
        reasoning: { type: integer, description: Part of `output` }
        cache_read: { type: integer }
        cache_write: { type: integer }
        total: { type: integer }
        cost: { type: number, description: US dollars }
    Price:
      type: object
      description: US dollars per million tokens
      required: [input, output]
      properties:
        input: { type: number }
        output: { type: number }
        cache_read: { type: number }
        cache_write: { type: number }
        cache_write_1h: { type: number }
        long_context:
          type: object
          description: The rates for a call with more than `above` tokens of input
          required: [above, input, output]
          properties:
            above: { type: integer }
            input: { type: number }
            output: { type: number }
            cache_read: { type: number }
            cache_write: { type: number }
            cache_write_1h: { type: number }
        edited: { type: boolean, readOnly: true }
    Refusal:
      type: object
      required: [host, port, reason, count, first_at, last_at]
      properties:
        host: { type: string }
        port: { type: integer }
        reason:
          enum: [not_allowed, private_address, name_mismatch]
          description: Only `not_allowed` is mended by allowing the host
        count: { type: integer }
        first_at: { $ref: "#/components/schemas/Time" }
        last_at: { $ref: "#/components/schemas/Time" }
    SecretFields:
      type: object
      required: [value, hosts]
      properties:
        value: { type: string, minLength: 8, maxLength: 8192 }
        hosts: { type: array, minItems: 1, maxItems: 50, items: { type: string } }
        allow_http: { type: boolean, description: Whether it may travel without TLS }
        allow_url: { type: boolean, description: Whether it may go in a URL as well as in headers }
    Secret:
      type: object
      required: [name, hosts, allow_http, allow_url, updated_at]
      properties:
        name: { type: string }
        hosts: { type: array, items: { type: string } }
        allow_http: { type: boolean }
        allow_url: { type: boolean }
        updated_at: { $ref: "#/components/schemas/Time" }
    SandboxFields:
      type: object
      properties:
        ports:
          type: array
          items: { type: integer, minimum: 1, maximum: 65535 }
          description: At create, a list that is not empty also exposes the manifest's web port. A PATCH sets the exact list.
        visibility: { enum: [public, private] }
        idle_policy: { enum: [sleep, always_on] }
        env:
          type: object
          additionalProperties: { type: [string, "null"] }
          description: Merged in; null removes a variable. Values are stored encrypted and never shown.
        limits: { $ref: "#/components/schemas/Limits" }
        egress: { $ref: "#/components/schemas/Egress" }
    CreateSandbox:
      allOf:
        - { $ref: "#/components/schemas/SandboxFields" }
        - type: object
          properties:
            id: { type: string, description: A ULID }
            from_snapshot: { type: string, description: "Its home, and its settings as the defaults; not with template or git" }
            runtime_preset: { type: string, description: Outranks template }
            template: { type: string, default: react-standard }
            git: { $ref: "#/components/schemas/GitSource", description: Outranks the starter }
            app_id: { type: string, description: "It becomes this app's sandbox; 409 if that has one" }
            profile: { enum: [locked, root] }
            nix: { type: boolean, description: A Nix store of its own }
            image: { type: [string, "null"], description: "One that the operator lists or, with `own_images`, any" }
            mounts: { $ref: "#/components/schemas/Mounts" }
            memory_high: { type: string, description: "Shown again, with no effect; use limits.memory_mb" }
            external:
              type: object
              properties:
                user_id: { type: string, default: local }
                project_id: { type: string }
                workspace_id: { type: string }
            project:
              type: object
              required: [id, user_id]
              properties:
                id: { type: string }
                user_id: { type: string }
    Mounts:
      type: array
      maxItems: 64
      description: >-
        Paths of the host under SANDBOXD_MOUNT_ROOTS, seen at the same place. Only the operator makes or uses such a
        sandbox. It runs as the owner of the first path.
      items:
        type: object
        required: [path]
        properties:
          path: { type: string }
          read_only: { type: boolean }
    SandboxBase:
      type: object
      required: [id, status, visibility, idle_policy, limits, egress, created_at, updated_at]
      properties:
        app_id: { type: string }
        forked_from: { type: string }
        is_release: { type: boolean, description: It runs a published release of that app }
        id: { type: string }
        status: { enum: [creating, running, stopped] }
        sleep: { enum: [paused, stopped], description: How deeply a stopped sandbox sleeps }
        paged_out: { type: boolean }
        awake:
          type: object
          description: Why a running sandbox is not asleep, and when it will be if nothing more happens
          required: [reasons]
          properties:
            reasons: { type: array, items: { enum: [task, command, keepalive, always_on, activity, reaper_off] } }
            sleeps_at: { $ref: "#/components/schemas/Time" }
        error_message: { type: string, description: "Why it stopped unexpectedly, or failed to start" }
        visibility: { enum: [public, private] }
        idle_policy: { enum: [sleep, always_on] }
        limits: { $ref: "#/components/schemas/Limits" }
        egress: { $ref: "#/components/schemas/Egress" }
        external_user_id: { type: string }
        external_project_id: { type: string }
        external_workspace_id: { type: string }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }
    Sandbox:
      allOf:
        - { $ref: "#/components/schemas/SandboxBase" }
        - type: object
          required: [preview, preview_urls, ports, listening_ports, processes, template, profile, env_names]
          properties:
            preview:
              type: object
              required: [url, port, status]
              properties:
                url: { type: string, description: Empty without a web process or an exposed port }
                port: { type: integer }
                status: { enum: [starting, ready, down, error, none] }
                last_http_status: { type: integer }
                last_checked_at: { type: string }
                error_message: { type: string, description: Why the app is not running }
                build_error_message: { type: string }
            preview_urls: { type: object, additionalProperties: { type: string }, description: By exposed port }
            ports: { type: array, items: { type: integer } }
            listening_ports: { type: array, items: { type: integer }, description: "Exposed or not; in a list, as last seen" }
            processes:
              type: [array, "null"]
              items:
                type: object
                required: [name, kind, running, restarts]
                properties:
                  name: { type: string }
                  kind: { enum: [web, worker, service] }
                  running: { type: boolean }
                  pid: { type: integer }
                  restarts: { type: integer }
            manifest_error: { type: string }
            active_task_id: { type: string }
            needs_decision: { type: boolean, description: "Present while one of its tasks waits for a permission" }
            screenshot_url: { type: string, description: The path of the latest screenshot }
            template: { type: string }
            profile: { enum: [locked, root] }
            git: { $ref: "#/components/schemas/Repository", description: The first of `repositories` }
            repositories: { $ref: "#/components/schemas/Repositories" }
            disk: { $ref: "#/components/schemas/DiskUse" }
            mounts: { $ref: "#/components/schemas/Mounts" }
            env_names: { type: array, items: { type: string } }
            last_active_at: { $ref: "#/components/schemas/Time" }
            keepalive_until: { $ref: "#/components/schemas/Time" }
            last_out_of_memory_at: { $ref: "#/components/schemas/Time" }
    Row:
      allOf:
        - { $ref: "#/components/schemas/SandboxBase" }
        - type: object
          required: [image, workspace_img, workspace_mnt, memory_high, ports, container_ip, last_active_at]
          properties:
            image: { type: string }
            workspace_img: { type: string }
            workspace_mnt: { type: string }
            container_id: { type: string }
            memory_high: { type: string }
            ports: { type: [array, "null"], items: { type: integer } }
            container_ip: { const: "" }
            last_active_at: { type: integer }
            stopped_at: { type: integer }
            keepalive_until: { type: integer }
    HostStats:
      type: object
      required: [memory_total_mb, memory_available_mb, swap_free_mb, sandboxes, measured_at_ms]
      properties:
        memory_total_mb: { type: integer }
        memory_available_mb: { type: integer }
        swap_free_mb: { type: integer }
        sandboxes:
          type: object
          description: Those of all tenants, and of the warm pool
          required: [running, paused, stopped]
          properties:
            running: { type: integer }
            paused: { type: integer }
            stopped: { type: integer }
        measured_at_ms: { type: integer }
    SandboxStats:
      type: object
      required: [memory_bytes, memory_limit_bytes, swap_bytes, cpu_usec, pids, oom_kills, measured_at_ms]
      properties:
        memory_bytes: { type: integer, description: Without reclaimable file cache }
        disk_bytes: { type: integer, description: "The home as last measured, about a minute ago at most" }
        memory_limit_bytes: { type: integer }
        swap_bytes: { type: integer }
        cpu_usec: { type: integer, description: CPU time since it started; two readings give a rate }
        pids: { type: integer }
        oom_kills: { type: integer }
        measured_at_ms: { type: integer }

    # Apps
    AppFields:
      type: object
      properties:
        name: { type: string, minLength: 1, maxLength: 256 }
        description: { type: string }
        tags: { type: array, maxItems: 50, items: { type: string } }
        git: { $ref: "#/components/schemas/GitSource", description: What its next sandbox starts from }
    CreateApp:
      allOf:
        - { $ref: "#/components/schemas/AppFields" }
        - type: object
          required: [name]
          properties:
            external_user_id: { type: string }
            external_project_id: { type: string }
            runtime_preset: { type: string }
    App:
      type: object
      required: [id, name, description, tags, created_at, updated_at]
      properties:
        id: { type: string }
        name: { type: string }
        description: { type: string }
        tags: { type: array, items: { type: string } }
        external_user_id: { type: string }
        external_project_id: { type: string }
        runtime_preset: { type: string }
        git: { $ref: "#/components/schemas/Repository", description: The first of `repositories` }
        repositories: { $ref: "#/components/schemas/Repositories" }
        live_release_id: { type: string }
        url: { type: string, description: While it is published }
        current_sandbox_id: { type: string }
        current_sandbox: { $ref: "#/components/schemas/Sandbox", description: In the list only }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }
    Repository:
      type: object
      required: [repo_url]
      properties:
        repo_url: { type: string, description: "https, with no user or token" }
        branch: { type: string, default: main, description: "HEAD is the repository's default" }
        commit: { type: string, description: A full commit id to start from }
        credential_id: { type: string }
        path: { type: string, description: "Its folder. By default the app directory or, with several, its name" }
        depth: { type: integer, minimum: 0, default: 50, description: 0 for the whole history }
        last_import_at: { $ref: "#/components/schemas/Time", readOnly: true }
    Repositories: { type: array, maxItems: 20, items: { $ref: "#/components/schemas/Repository" } }
    GitSource:
      oneOf: [{ $ref: "#/components/schemas/Repository" }, { $ref: "#/components/schemas/Repositories" }]
    GitCredential:
      type: object
      required: [id, name, host, username, token_set, created_at, updated_at]
      properties:
        id: { type: string }
        name: { type: string }
        host: { type: string }
        username: { type: string }
        token_set: { type: boolean }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }
    GitFile:
      type: object
      required: [path, staged, status]
      properties:
        path: { type: string }
        staged: { type: boolean }
        status: { enum: [modified, added, deleted, renamed, copied, untracked, unmerged] }
    GitCommit:
      type: object
      required: [sha, author_name, author_email, message]
      properties:
        sha: { type: string }
        author_name: { type: string }
        author_email: { type: string }
        message: { type: string }
        created_at: { $ref: "#/components/schemas/Time" }
    GitReason:
      enum: [no_sandbox, not_a_git_repo, git_error, exec_failed, no_changes, no_repo_url, no_credential,
        credential_not_found, no_workspace, empty_repo_unsupported, refuses_default_branch, no_local_commits,
        branch_exists, non_fast_forward, auth_failed, shallow_push_unsupported, push_failed, conflict,
        local_changes, pull_failed]
    Release:
      type: object
      required: [id, number, status, created_at]
      properties:
        id: { type: string, description: Also its sandbox's }
        number: { type: integer }
        status: { enum: [building, live, ready, failed, removed], description: One that is ready can be rolled back to }
        url: { type: string, description: While it is live }
        error_message: { type: string }
        log: { type: string, description: The end of what its build and start printed }
        created_at: { $ref: "#/components/schemas/Time" }
    Domain:
      type: object
      required: [name, verified, url, txt_name, txt_value]
      properties:
        name: { type: string }
        verified: { type: boolean }
        url: { type: string }
        txt_name: { type: string }
        txt_value: { type: string }
    AccessPolicy: { enum: [control_plane_only, agent_access, runtime_access, both] }
    ConfigFields:
      type: object
      properties:
        value: { type: string, maxLength: 65536 }
        sensitive: { type: boolean }
        access_policy: { $ref: "#/components/schemas/AccessPolicy" }
    Config:
      type: object
      required: [key, sensitive, access_policy, value_set, created_at, updated_at]
      properties:
        key: { type: string }
        sensitive: { type: boolean }
        access_policy: { $ref: "#/components/schemas/AccessPolicy" }
        value_set: { type: boolean }
        value: { type: string, description: Absent if sensitive }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }

    # Commands, processes and terminals
    Program:
      type: object
      properties:
        cmd:
          description: Arguments, or a line for a login shell
          oneOf: [{ type: array, minItems: 1, items: { type: string } }, { type: string }]
        cwd: { type: string, description: "Relative to the default, the workspace or for a terminal the app directory" }
        env: { type: object, additionalProperties: { type: string } }
    CommandFields:
      allOf:
        - { $ref: "#/components/schemas/Program" }
        - type: object
          required: [cmd]
          properties:
            stdin: { type: string }
            stdin_base64: { type: string }
            timeout_s: { type: number, minimum: 0, description: Kills all of the command's processes; 0 for none }
    Exec:
      allOf:
        - { $ref: "#/components/schemas/CommandFields" }
        - type: object
          properties:
            stream: { type: boolean }
            encoding: { enum: [text, base64], default: text }
            max_output_bytes: { type: integer, minimum: 1, maximum: 16777216, default: 4194304 }
    StartCommand:
      allOf:
        - { $ref: "#/components/schemas/CommandFields" }
        - type: object
          properties:
            keep_stdin_open: { type: boolean }
            keep_awake: { type: boolean, default: true }
            attach: { type: boolean }
    Signal:
      type: object
      required: [signal]
      properties:
        signal: { type: [string, integer], examples: [SIGINT] }
    Exit:
      type: object
      properties:
        exit_code: { type: integer, description: "128 plus the signal's number, if one ended it" }
        signal: { type: string }
        oom_killed: { const: true, description: The sandbox's memory limit killed it }
    CommandOutput:
      type: object
      required: [stdout, stderr, truncated]
      properties:
        stdout: { type: string }
        stderr: { type: string }
        truncated: { type: boolean }
    ExecResult:
      allOf:
        - { $ref: "#/components/schemas/CommandOutput" }
        - { $ref: "#/components/schemas/Exit" }
        - { type: object, required: [exit_code, timed_out], properties: { timed_out: { type: boolean } } }
    StartedProgram:
      allOf:
        - { $ref: "#/components/schemas/Exit" }
        - type: object
          required: [cmd, cwd, pid, status, started_at]
          properties:
            cmd: { type: array, items: { type: string }, description: Cut after 4 KiB }
            cwd: { type: string }
            pid: { type: integer }
            status: { enum: [running, exited] }
            started_at: { $ref: "#/components/schemas/Time" }
    Command:
      allOf:
        - { $ref: "#/components/schemas/StartedProgram" }
        - type: object
          required: [id, keep_awake, output_bytes]
          properties:
            id: { type: string }
            keep_awake: { type: boolean }
            output_bytes: { type: integer }
            timed_out: { type: boolean }
            finished_at: { $ref: "#/components/schemas/Time" }
    CommandWithOutput:
      allOf:
        - { $ref: "#/components/schemas/Command" }
        - { $ref: "#/components/schemas/CommandOutput" }
    TerminalSize:
      type: object
      properties:
        cols: { type: integer, minimum: 1, maximum: 10000 }
        rows: { type: integer, minimum: 1, maximum: 10000 }
    StartTerminal:
      allOf:
        - { $ref: "#/components/schemas/Program" }
        - { $ref: "#/components/schemas/TerminalSize" }
        - { type: object, required: [name], properties: { name: { type: string, pattern: "^[A-Za-z0-9_-]{1,64}$" } } }
    Terminal:
      allOf:
        - { $ref: "#/components/schemas/StartedProgram" }
        - { $ref: "#/components/schemas/TerminalSize" }
        - type: object
          required: [name, cols, rows, viewers]
          properties:
            name: { type: string }
            viewers: { type: integer }
    AppProcess:
      type: object
      required: [name, kind, running, state, restarts]
      properties:
        name: { type: string }
        kind: { enum: [web, worker, service] }
        running: { type: boolean }
        state: { enum: [idle, restarting, running, backoff, failed] }
        pid: { type: integer }
        restarts: { type: integer }
        last_exit:
          allOf:
            - { $ref: "#/components/schemas/Exit" }
            - { type: object, required: [exit_code, at], properties: { at: { $ref: "#/components/schemas/Time" } } }
    ManifestProcesses:
      type: object
      required: [workers]
      properties:
        web:
          type: object
          required: [command, port, health_path]
          properties:
            command: { type: string }
            port: { type: integer }
            health_path: { type: string }
        workers:
          type: array
          items:
            type: object
            required: [name, command]
            properties:
              name: { type: string }
              command: { type: string }
        services: { type: array, items: { enum: [postgres, redis] } }
    Desktop:
      type: object
      required: [status]
      properties:
        status: { enum: [not_installed, stopped, starting, running] }
        width: { type: integer }
        height: { type: integer }
    Validation:
      type: object
      required: [valid, errors, warnings]
      properties:
        valid: { type: boolean }
        errors: { type: array, items: { type: string } }
        warnings: { type: array, items: { type: string } }
        parsed: { $ref: "#/components/schemas/ManifestProcesses" }
        effective: { $ref: "#/components/schemas/ManifestProcesses" }

    # Verification
    Verification:
      type: object
      required: [status, checks, repair_attempts, repair_tokens, repair_cost]
      properties:
        status: { type: string, enum: [passed, failed, skipped] }
        checks:
          type: array
          items:
            type: object
            required: [name, status]
            properties:
              name: { type: string, enum: [build, app, browser] }
              status: { type: string, enum: [passed, failed, skipped] }
              message: { type: string, description: "The evidence, or why it was skipped" }
        repair_attempts: { type: integer }
        repair_tokens: { type: integer, description: "By the agent's own count" }
        repair_cost: { type: number, description: "US dollars, by the agent's own count" }
        stopped_because: { type: string, enum: [repair_off, attempts_used, no_change, same_failure, other_task_running] }
        screenshot_url: { type: string }
    # Environments
    Environment:
      type: object
      required: [status, profile, nix, ignored]
      properties:
        status: { enum: [ready, building, setting_up, failed] }
        error: { type: string }
        profile: { enum: [locked, root] }
        nix: { type: boolean }
        image: { type: string, description: Absent if it was built from a Dockerfile }
        dockerfile: { type: string }
        devcontainer: { type: string }
        ignored:
          type: array
          description: The keys of the devcontainer.json that have no effect
          items:
            type: object
            required: [key, reason]
            properties: { key: { type: string }, reason: { type: string } }
    EnvironmentChoices:
      type: object
      required: [default_image, images, layers, root_profile, own_images]
      properties:
        default_image: { type: string }
        images: { type: array, items: { type: string }, description: The operator's }
        layers:
          type: array
          items:
            type: object
            required: [name, status]
            properties: { name: { type: string }, status: { enum: [ready, building, on_demand] } }
        root_profile: { type: boolean }
        own_images: { type: boolean }

    # Webhooks
    WebhookFields:
      type: object
      properties:
        url: { type: string, maxLength: 2000 }
        events: { type: array, items: { type: string }, description: "Types, or patterns such as task.*; by default all" }
        enabled: { type: boolean }
    Webhook:
      allOf:
        - { $ref: "#/components/schemas/WebhookFields" }
        - type: object
          required: [id, url, events, enabled, all_tenants, pending, dropped, created_at]
          properties:
            id: { type: string }
            all_tenants: { type: boolean }
            secret: { type: string, description: Only when it is added }
            pending: { type: integer }
            dropped: { type: integer, description: Deliveries lost to a full queue }
            created_at: { $ref: "#/components/schemas/Time" }
    WebhookDelivery:
      type: object
      required: [event_id, type, status, attempts, created_at]
      properties:
        event_id: { type: string }
        type: { type: string }
        status: { type: string, enum: [pending, delivered, failed] }
        attempts: { type: integer }
        last_error: { type: string }
        next_attempt_at: { $ref: "#/components/schemas/Time" }
        created_at: { $ref: "#/components/schemas/Time" }
    # Web Push
    PushSubscription:
      type: object
      required: [id, endpoint, created_at]
      properties:
        id: { type: string }
        endpoint: { type: string }
        last_error: { type: string, description: Why the latest notification was not delivered }
        created_at: { $ref: "#/components/schemas/Time" }

    # Review comments
    CommentFields:
      type: object
      required: [path, body]
      properties:
        path: { type: string }
        line: { type: integer, minimum: 1 }
        end_line: { type: integer, minimum: 1 }
        quote: { type: string, maxLength: 8192, description: The code as the reviewer saw it }
        body: { type: string, maxLength: 8192 }
    Comment:
      allOf:
        - { $ref: "#/components/schemas/CommentFields" }
        - type: object
          required: [id, created_at]
          properties:
            id: { type: string }
            author: { type: string, description: A user's name }
            task_id: { type: string, description: Once it is sent }
            created_at: { $ref: "#/components/schemas/Time" }
    # Agent sets
    Skill:
      type: object
      description: Has content or git
      properties:
        content: { type: string, description: A SKILL.md }
        files: { type: object, additionalProperties: { type: string } }
        git:
          type: object
          required: [url]
          properties: { url: { type: string }, ref: { type: string }, path: { type: string } }
    McpSecrets:
      type: object
      description: Read as null; a null that is written keeps the stored value
      additionalProperties: { type: [string, "null"] }
    McpServer:
      type: object
      description: Has command or url
      properties:
        type: { type: string, enum: [stdio, http] }
        command: { type: string }
        args: { type: array, items: { type: string } }
        env: { $ref: "#/components/schemas/McpSecrets" }
        url: { type: string }
        headers: { $ref: "#/components/schemas/McpSecrets" }
    AgentSetFields:
      type: object
      properties:
        global: { type: boolean, description: "If left out, it stays as it is" }
        instructions: { type: string, maxLength: 32768 }
        skills: { type: object, additionalProperties: { $ref: "#/components/schemas/Skill" } }
        mcp_servers: { type: object, additionalProperties: { $ref: "#/components/schemas/McpServer" } }
    AgentSetOutline:
      type: object
      required: [name, global, updated_at]
      properties:
        name: { type: string }
        global: { type: boolean }
        updated_at: { $ref: "#/components/schemas/Time" }
    AgentSet:
      allOf:
        - { $ref: "#/components/schemas/AgentSetOutline" }
        - { $ref: "#/components/schemas/AgentSetFields" }
        - { type: object, required: [instructions, skills, mcp_servers] }
    AgentSetsInForce:
      type: object
      required: [skills, mcp_servers]
      properties:
        name: { type: string, description: The sandbox's own set }
        global: { type: string }
        skills: { type: array, items: { type: string } }
        mcp_servers: { type: array, items: { type: string } }
    # Files
    EncodedPath: { type: string, description: "Only for a path that is not UTF-8: its bytes, percent-encoded" }
    FileEntry:
      type: object
      required: [path, type]
      properties:
        path: { type: string }
        path_encoded: { $ref: "#/components/schemas/EncodedPath" }
        type: { enum: [file, dir, symlink, other] }
        size: { type: integer, description: A listing leaves out 0 }
        mode: { type: string, pattern: "^[0-7]{4}$" }
        modified_at: { $ref: "#/components/schemas/Time" }
        target: { type: string }
        etag: { type: string }
    FileList:
      type: object
      required: [path, recursive, entries]
      properties:
        path: { type: string }
        path_encoded: { $ref: "#/components/schemas/EncodedPath" }
        recursive: { type: boolean }
        entries: { type: [array, "null"], items: { $ref: "#/components/schemas/FileEntry" } }
    WrittenFile:
      type: object
      required: [path, size, etag]
      properties:
        path: { type: string }
        path_encoded: { $ref: "#/components/schemas/EncodedPath" }
        size: { type: integer }
        etag: { type: string }
    UnpackedFolder:
      type: object
      required: [path, files, size]
      properties:
        path: { type: string }
        path_encoded: { $ref: "#/components/schemas/EncodedPath" }
        files: { type: integer }
        size: { type: integer }
    Upload:
      type: object
      required: [id, path, received]
      properties:
        id: { type: string }
        path: { type: string }
        path_encoded: { $ref: "#/components/schemas/EncodedPath" }
        size: { type: integer }
        received:
          type: array
          items:
            type: object
            required: [offset, length]
            properties: { offset: { type: integer }, length: { type: integer } }
    SearchResult:
      type: object
      required: [matches, truncated, skipped_files]
      properties:
        matches:
          type: array
          items:
            type: object
            required: [path, line, column, text]
            properties:
              path: { type: string }
              path_encoded: { $ref: "#/components/schemas/EncodedPath" }
              line: { type: integer, minimum: 1 }
              column: { type: integer, minimum: 1 }
              text: { type: string, description: "The line, or 500 characters around the match" }
        truncated: { type: boolean }
        skipped_files: { type: integer, description: Unreadable or over 16 MiB }
    ConfigSnippets:
      type: array
      items:
        type: object
        required: [file, note]
        properties: { file: { type: string }, note: { type: string } }
    Recipe:
      type: object
      required: [id, display_name, detect, suggested_manifest, verified]
      properties:
        id: { type: string }
        display_name: { type: string }
        preset: { type: string }
        detect: { type: object }
        suggested_manifest: { type: string }
        config_snippets: { $ref: "#/components/schemas/ConfigSnippets" }
        notes: { type: array, items: { type: string } }
        tags: { type: array, items: { type: string } }
        verified: { type: boolean }
    Suggestion:
      type: object
      required: [recipe, preset, runnable, confidence, reasons, suggested_manifest]
      properties:
        recipe: { type: string }
        preset: { type: string, description: "The recipe's preset, or else its id" }
        runnable: { type: boolean, description: Whether preset can be given as a runtime_preset }
        confidence: { enum: [high, medium, low] }
        package_manager: { type: string }
        reasons: { type: array, items: { type: string } }
        warnings: { type: array, items: { type: string } }
        suggested_manifest: { type: string }
        config_snippets: { $ref: "#/components/schemas/ConfigSnippets" }
        notes: { type: array, items: { type: string } }
        tags: { type: array, items: { type: string } }
    RuntimeInspection:
      type: object
      required: [existing_manifest, suggestions]
      properties:
        existing_manifest:
          type: object
          required: [present, authoritative, valid]
          properties:
            present: { type: boolean }
            authoritative: { type: boolean }
            valid: { type: boolean }
            errors: { type: array, items: { type: string } }
            web_command: { type: string }
            web_port: { type: integer }
            health_path: { type: string }
        suggestions: { type: array, items: { $ref: "#/components/schemas/Suggestion" } }
        alternatives: { type: array, items: { type: string } }
        default_suggestion: { type: string }
        warnings: { type: array, items: { type: string } }
    ManifestReport:
      type: object
      required: [present]
      properties:
        present: { type: boolean }
        reason: { enum: [no_workspace] }
        source: { enum: [sandbox.yaml, default] }
        manifest: { type: string }
        validation: { $ref: "#/components/schemas/Validation" }
        effective: { $ref: "#/components/schemas/ManifestProcesses" }

    # Agents and tasks
    Agent:
      type: object
      required: [id, label, installed_state, status, method, supports_oauth, supports_api_key, runnable, usable]
      properties:
        id: { type: string }
        label: { type: string }
        installed_state: { type: string, enum: [installed, not_installed, unknown] }
        status: { type: string, enum: [connected, needs_login], description: Whether it has a provider of its own }
        method: { type: string }
        supports_oauth: { type: boolean, description: A subscription login can be imported }
        supports_api_key: { type: boolean }
        runnable: { type: boolean }
        usable: { type: boolean, description: "Whether a task would find a provider, its own or another's" }
        source: { type: string, description: "The agent that the provider was connected for, operator or free_tier" }
        api: { type: string, enum: [anthropic, openai] }
        base_url: { type: string }
        model: { type: string }
        models: { type: array, items: { type: string }, description: What the provider listed when connected }
        checked: { type: boolean }
        check_error: { type: string }
    Permissions: { type: string, enum: [auto, ask] }
    ThreadFields:
      type: object
      properties:
        title: { type: string, maxLength: 200 }
        model: { type: string, maxLength: 200 }
        permissions: { $ref: "#/components/schemas/Permissions" }
    Thread:
      type: object
      required: [id, sandbox_id, agent, permissions, status, implicit, task_count, created_at, updated_at]
      properties:
        id: { type: string }
        sandbox_id: { type: string }
        agent: { type: string }
        title: { type: string }
        model: { type: string }
        permissions: { $ref: "#/components/schemas/Permissions" }
        status: { type: string, enum: [idle, working, needs_decision, ended] }
        implicit: { type: boolean, description: Made for tasks that name no thread }
        forked_from: { type: string }
        active_task_id: { type: string }
        task_count: { type: integer }
        created_at: { $ref: "#/components/schemas/Time" }
        updated_at: { $ref: "#/components/schemas/Time" }
        ended_at: { $ref: "#/components/schemas/Time" }
    ToolCall:
      type: object
      required: [name, status, path]
      properties:
        id: { type: string }
        name: { type: string }
        title: { type: string }
        kind: { type: string, description: "read, edit, delete, move, search, execute, think, fetch or other" }
        status: { type: string, description: "pending, in_progress, completed or failed" }
        path: { type: string, description: The file or the command }
        output: { type: string }
        diffs:
          type: array
          items:
            type: object
            properties:
              path: { type: string }
              old_text: { type: string }
              new_text: { type: string }
              too_large: { type: boolean }
    Decision:
      type: object
      required: [id, tool, options]
      properties:
        id: { type: string }
        tool: { $ref: "#/components/schemas/ToolCall" }
        options:
          type: array
          items:
            type: object
            properties:
              id: { type: string }
              name: { type: string }
              kind: { type: string, description: "allow_once, allow_always, reject_once or reject_always" }
    TaskOutline:
      type: object
      required: [id, thread_id, agent, status, created_at]
      properties:
        id: { type: string }
        sandbox_id: { type: string }
        thread_id: { type: string }
        agent: { type: string }
        prompt: { type: string }
        status: { type: string, enum: [running, succeeded, failed, cancelled] }
        phase: { type: string, enum: [queued, starting, checkpoint, agent_running, build_check, health_check, browser_check, repairing] }
        waiting_for: { type: string, enum: [thread, memory] }
        queue_position: { type: integer, description: 1 is next }
        decisions: { type: array, items: { $ref: "#/components/schemas/Decision" } }
        created_at: { $ref: "#/components/schemas/Time" }
    TaskProgress:
      allOf:
        - { $ref: "#/components/schemas/TaskOutline" }
        - { type: object, properties: { status: { const: running } } }
    TaskSummary:
      allOf:
        - { $ref: "#/components/schemas/TaskOutline" }
        - type: object
          required: [prompt, can_revert, reverted]
          properties:
            agent_message: { type: string }
            error_message: { type: string }
            files_changed: { type: array, items: { type: string } }
            checkpoint_id: { type: string }
            can_revert: { type: boolean }
            reverted: { type: boolean }
            image_count: { type: integer }
    TaskResult:
      type: object
      required:
        [id, thread_id, agent, status, files_changed, build_ok, build_status, app_healthy, duration_ms, tokens,
         created_at, started_at, finished_at]
      properties:
        id: { type: string }
        sandbox_id: { type: string }
        thread_id: { type: string }
        agent: { type: string }
        prompt: { type: string }
        status: { type: string, enum: [succeeded, failed, cancelled] }
        failure_reason: { type: string, enum: [agent_error, agent_timeout, cancelled, sandbox_unavailable, internal] }
        failure_cause:
          type: string
          enum: [provider_auth, rate_limited, budget_exceeded, provider_unavailable, no_provider, agent_crashed, agent_unavailable, refused]
        error_message: { type: string }
        stop_reason: { type: string, enum: [end_turn, max_tokens, max_turn_requests, refusal, cancelled] }
        agent_message_final: { type: string }
        files_changed: { type: array, items: { type: string } }
        checkpoint_id: { type: string }
        build_ok: { type: boolean }
        build_status: { type: string, enum: [passed, failed, skipped] }
        build_error_message: { type: string }
        preview_status_after: { type: string, enum: [starting, ready, down, error, none] }
        preview_ok: { type: boolean }
        preview_error_message: { type: string }
        app_healthy: { type: boolean }
        verification: { $ref: "#/components/schemas/Verification" }
        duration_ms: { type: integer }
        tokens:
          type: object
          required: [input, output, reasoning, cache_read, cache_write, total, cost]
          properties:
            input: { type: integer }
            output: { type: integer }
            reasoning: { type: integer }
            cache_read: { type: integer }
            cache_write: { type: integer }
            total: { type: integer }
            cost: { type: number, description: US dollars }
        created_at: { $ref: "#/components/schemas/Time" }
        started_at: { $ref: "#/components/schemas/Time" }
        finished_at: { $ref: "#/components/schemas/Time" }
