openapi: 3.0.3
info:
  title: AME
  version: 0.7.0
  description: |
    The Active Metadata Engine stores source connections and exports, and serves
    them, with their watermarks, to agents.

    Press **Authorize** and paste a token; `ame serve` prints where the first one
    is. Save the example connection and then the example definition, and the other
    examples work on those. `x-roles` lists the roles that may call an operation.

    A body is JSON whatever its Content-Type says, in UTF-8 or in UTF-16 with a
    byte order mark, of at most 1 MiB and 32 levels. Field names and keywords match
    in any letter case, a number may come as text, and a lone value stands for a
    list of one. The schemas here show the spelling that is stored and served.
servers:
  - url: /
security:
  - token: []
tags:
  - { name: Connections, description: How agents reach a source. }
  - { name: Definitions, description: What each export reads and when. }
  - { name: Watermarks, description: How far each export has read. }
  - { name: Catalogs, description: Whole schemas from one rule. }
  - { name: Masks, description: The columns that no export may land in clear. }
  - { name: Agents, description: "Claim, do, complete." }
  - { name: Runs, description: "What ran, and stepping in." }
  - { name: Events, description: "What has happened, for loaders and for people." }
  - { name: Notifiers, description: "Events to a webhook, Slack or Teams." }
  - { name: Systems, description: The sources that connections and exports belong to. }
  - { name: Operators, description: What each kind of source needs. }
  - { name: Access, description: Tokens and the audit log. }
  - { name: Server, description: Health and metrics. }

paths:
  /api/v3/encrypt:
    post:
      tags: [Connections]
      operationId: encryptSecret
      summary: Seal a secret for one system
      description: Given an envelope, it returns one layer under the current key. The system need not exist yet.
      x-roles: [editor, admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/EncryptRequest" }
            example: { sourceSystem: Shop, value: example-password }
      responses:
        "200":
          description: The envelope.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EncryptResult" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Connections]
      operationId: saveConnection
      summary: Save a connection
      description: |
        Replaces the whole document, and creates the system if need be. A secret
        may be plaintext or an envelope, and is stored with one layer either way.
        The answer is 409 if `Type` would change, if an export would break, or if it leads
        to other data and an export's watermark needs `watermark`.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/watermark"
        - $ref: "#/components/parameters/ifMatch"
        - $ref: "#/components/parameters/mustBeNew"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Connection" }
            example:
              Type: DB
              timezone: Europe/Stockholm
              DB:
                DBNm: shop
                DBServerAddr: db.example.test
                DBServerPort: "5432"
                DBUsr: ingest
                DBUsrPwd: example-password
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Connections]
      operationId: getConnection
      summary: Read a connection
      description: Secrets come as envelopes that are bound to their field and destination. The answer can be posted back.
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200": { $ref: "#/components/responses/Connection" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Connections]
      operationId: deleteConnection
      summary: Delete a connection
      description: Its catalog and selection go with it, and its probes and discoveries are cancelled. Answers 409 while the system has exports.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}/decrypted:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Connections]
      operationId: getDecryptedConnection
      summary: Read a connection with its secrets open
      description: Each read is counted in the audit log. Answers 409, naming the key, if a secret's key is missing.
      x-roles: [agent]
      responses:
        "200": { $ref: "#/components/responses/Connection" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}/history:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Connections]
      operationId: getConnectionHistory
      summary: List a connection's revisions
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": { $ref: "#/components/responses/Revisions" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}/history/purge:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Connections]
      operationId: purgeConnectionRevision
      summary: Blank an earlier revision of a connection
      description: For one that holds a credential in clear. The revision in use answers 409.
      x-roles: [admin]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PurgeRequest" }
            example: { revision: 1 }
      responses:
        "200":
          description: The revision, without its document.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Revision" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Definitions]
      operationId: saveDefinition
      summary: Save an export
      description: |
        Replaces the whole document and never moves the watermark. Answers 409 if
        the system has no connection. Adding or changing a `transform` substitution
        needs an admin, or a token made with `allowCode`. A dry run also shows the slots.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/previewFrom"
        - $ref: "#/components/parameters/previewCount"
        - $ref: "#/components/parameters/watermark"
        - $ref: "#/components/parameters/unmask"
        - $ref: "#/components/parameters/ifMatch"
        - $ref: "#/components/parameters/mustBeNew"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Definition" }
            example:
              fromClause: public.orders
              filterColumn: id
              suffix: "[__SCHEDULEDTIME_AS_EPOCH__]"
              scheduleCycle: daily
              scheduleDoNotStartBeforeTime: "02:00:00"
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Definitions]
      operationId: getDefinition
      summary: Read an export
      description: An agent gets its secrets open, and 404 if it is paused, held, or needs a feature that `supports` lacks.
      x-roles: [viewer, editor, admin, agent]
      parameters:
        - $ref: "#/components/parameters/supports"
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200":
          description: The export with its watermark. It can be posted back.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ServedDefinition" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Definitions]
      operationId: deleteDefinition
      summary: Delete an export
      description: Its revisions stay. Its watermark and that one's history go, and the audit entry has the last state as `reached`.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Definitions]
      operationId: listDefinitions
      summary: Read all of a system's exports
      description: An agent gets their secrets open, and none that is paused, held, or needs a feature that `supports` lacks.
      x-roles: [viewer, editor, admin, agent]
      parameters:
        - $ref: "#/components/parameters/supports"
        - name: wait
          in: query
          description: With If-None-Match, the seconds to hold the request until something changes.
          schema: { type: integer, minimum: 0, maximum: 300 }
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200":
          description: The exports with their watermarks, by alias.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/ServedDefinition" } }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}/preview:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    get:
      tags: [Definitions]
      operationId: previewDefinition
      summary: Show an export's slots and their instructions
      description: The first slot follows on from the export's state, and each later one from the slot before. Secrets stay in envelopes.
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/previewFrom"
        - $ref: "#/components/parameters/previewCount"
      responses:
        "200":
          description: The slots.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Preview" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}/history:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    get:
      tags: [Definitions]
      operationId: getDefinitionHistory
      summary: List an export's revisions
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": { $ref: "#/components/responses/Revisions" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}/history/purge:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Definitions]
      operationId: purgeDefinitionRevision
      summary: Blank an earlier revision of an export
      description: For one that holds a credential in clear. The revision in use answers 409. The runs of its time lose their instructions.
      x-roles: [admin]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PurgeRequest" }
            example: { revision: 1 }
      responses:
        "200":
          description: The revision, without its document.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Revision" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}/rollback:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Connections]
      operationId: rollBackConnection
      summary: Restore a revision as a new one
      description: |
        History holds no secrets, so the present ones are kept. One that is no longer
        stored, or that would go to another destination, is given in `secrets` by its pointer.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/watermark"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RollbackRequest" }
            example: { revision: 1 }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/connection/for/{system}/refresh-token:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Agents]
      operationId: rotateRefreshToken
      summary: Store a newly issued refresh token
      description: |
        A later save that brings a replaced token keeps this one.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RefreshTokenRequest" }
            example: { refresh_token: newly-issued }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}/rollback:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Definitions]
      operationId: rollBackDefinition
      summary: Restore a revision as a new one, also of a deleted export
      description: |
        History holds no secrets, so the present ones are kept. One that is no longer
        stored, or that would go to another destination, is given in `secrets` by its pointer.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/watermark"
        - $ref: "#/components/parameters/unmask"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RollbackRequest" }
            example: { revision: 1 }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/definition/for/{system}/{alias}/rename:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Definitions]
      operationId: renameDefinition
      summary: Give an export another alias
      description: It keeps its state, its runs and its history. A document does the same with `formerAlias`.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RenameRequest" }
            example: { to: Shop.Sales }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/apply:
    post:
      tags: [Definitions]
      operationId: applyBundle
      summary: Save many documents in one transaction
      description: |
        All of them are saved, or none. A dry run gives the plan. The body may be 64 MiB.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/unmask"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Bundle" }
            example:
              systems:
                Shop:
                  definitions:
                    Shop.Customers: { fromClause: public.customers, suffix: "[__SCHEDULEDTIME__]", scheduleCycle: daily }
      responses:
        "200":
          description: What was done, or would be.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Plan" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/watermark:
    put:
      tags: [Watermarks]
      operationId: loadWatermarks
      summary: Set many watermarks in one transaction
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/LoadWatermarksRequest" }
            example: { reason: Cut-over, watermarks: [{ sourceSystem: Shop, alias: Shop.Orders, lastFilterValue: "4711" }] }
      responses:
        "200":
          description: How many were set.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Count" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/watermark/for/{system}/{alias}:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    get:
      tags: [Watermarks]
      operationId: getWatermark
      summary: Read a watermark
      x-roles: [viewer, editor, admin, agent]
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200": { $ref: "#/components/responses/Watermark" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      tags: [Watermarks]
      operationId: advanceWatermark
      summary: Advance a watermark
      description: |
        Backwards is 409 and equal is fine. An old `stateVersion` is 409, and after
        an editor's move it must be given until one POST succeeds. It is 409 too while
        a leased run is live. A new `lastExecution` records a run, and `scheduledTime`
        with `error` a failed one.
      x-roles: [agent]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AdvanceWatermarkRequest" }
            example: { lastFilterValue: "4711" }
      responses:
        "200": { $ref: "#/components/responses/Watermark" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      tags: [Watermarks]
      operationId: setWatermark
      summary: Set a watermark to anything
      x-roles: [editor, admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SetWatermarkRequest" }
            example: { lastFilterValue: "4000", reason: Read the corrected orders again }
      responses:
        "200": { $ref: "#/components/responses/Watermark" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Watermarks]
      operationId: resetWatermark
      summary: Make the next run a first run
      x-roles: [editor, admin]
      parameters:
        - { name: reason, in: query, schema: { type: string }, description: For the watermark's history. }
      responses:
        "200": { $ref: "#/components/responses/Watermark" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/watermark/for/{system}/{alias}/history:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    get:
      tags: [Watermarks]
      operationId: getWatermarkHistory
      summary: List a watermark's moves
      description: The newest comes first. An agent's advances are kept as long as runs are, and all other moves for good.
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The moves, newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WatermarkMovePage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/catalog/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Catalogs]
      operationId: reportCatalog
      summary: Report the tables of a source
      description: |
        Up to 64 MiB and 200,000 tables, taken whole or not at all. The answer comes once the definitions are up to date.
      x-roles: [agent]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Catalog" }
            example:
              tables:
                - { schema: public, name: orders, primaryKey: [id], columns: [{ name: id, type: bigint, nullable: false }] }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Catalogs]
      operationId: getCatalog
      summary: Read the last catalog
      x-roles: [viewer, editor, admin, agent]
      responses:
        "200":
          description: The tables.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Catalog" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/selection/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Catalogs]
      operationId: saveSelection
      summary: Select tables by rule
      description: |
        AME keeps one definition for each table that matches.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/unmask"
        - $ref: "#/components/parameters/ifMatch"
        - $ref: "#/components/parameters/mustBeNew"
        - { name: watermark, in: query, schema: { type: string, enum: [keep, reset] } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Selection" }
            example:
              schemaRefresh: 1D
              defaults: { scheduleCycle: daily, filterColumn: changed_at }
              tables: [{ name: "public.*" }]
              exclude: ["public.tmp_*"]
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Catalogs]
      operationId: getSelection
      summary: Read the selection
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200":
          description: The selection.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Selection" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Catalogs]
      operationId: deleteSelection
      summary: Delete the selection and the exports that it keeps
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/selection/for/{system}/history:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Catalogs]
      operationId: getSelectionHistory
      summary: List a selection's revisions
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": { $ref: "#/components/responses/Revisions" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/selection/for/{system}/history/purge:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Catalogs]
      operationId: purgeSelectionRevision
      summary: Blank an earlier revision of a selection
      description: For one that holds a credential in clear. The revision in use answers 409.
      x-roles: [admin]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/PurgeRequest" }
            example: { revision: 1 }
      responses:
        "200":
          description: The revision, without its document.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Revision" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/drift/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Catalogs]
      operationId: listDrift
      summary: List the schema changes that wait for a review
      description: |
        limit counts tables.
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DriftPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/drift/for/{system}/resolve:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Catalogs]
      operationId: resolveDrifts
      summary: Decide on many drifts, all or none
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/unmask"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ResolveDriftsRequest" }
            example:
              decisions: [{ id: the id of a drift, action: accept }]
      responses:
        "200":
          description: What it did to the exports.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DriftResolution" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/drift/{id}/resolve:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    post:
      tags: [Catalogs]
      operationId: resolveDrift
      summary: Accept a change, mask what it is about, or map an old name to a new one
      description: The selection keeps the decision. To accept what may be a protected column under a new name needs `unmask`.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/unmask"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DriftDecision" }
            example: { action: accept }
      responses:
        "200":
          description: What it did to the exports.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/DriftResolution" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/mask/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    get:
      tags: [Masks]
      operationId: listMasks
      summary: List the protected columns, each with the exports that read it
      x-roles: [viewer, editor, admin]
      responses:
        "200":
          description: The columns.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ProtectedColumnList" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Masks]
      operationId: unmaskColumns
      summary: End the protection of columns that no document masks any more
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - name: unmask
          in: query
          required: true
          description: The columns, with commas between.
          schema: { type: string }
          example: public.customers.email
      responses:
        "200":
          description: The columns that are no longer protected.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UnmaskResult" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/claim/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Agents]
      operationId: claimRuns
      summary: Lease the runs that are due
      description: |
        An export has at most one live run. Secrets in the definition and the instruction are open.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/ClaimRequest" }
            example: { agent: shop-agent, max: 1, leaseSeconds: 60 }
      responses:
        "200":
          description: The runs; none if nothing is due.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ClaimedRuns" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/heartbeat:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Agents]
      operationId: sendHeartbeat
      summary: Extend a lease
      description: |
        Answers 409 if the lease has ended for any reason but a cancellation. A `checkpoint`
        moves the watermark, and needs an instruction that has `checkpoints`.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/HeartbeatRequest" }
            example: { lease: from-the-claim }
      responses:
        "200":
          description: The new end of the lease, or that the run is cancelled.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/HeartbeatResult" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/files:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Agents]
      operationId: listNewFiles
      summary: Ask which of the files that a run has found are new
      description: |
        The answer has those that no accepted run has delivered in that size and time. They count as
        delivered when the run completes. A request lists at most 100,000, and a run may send several.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewFilesRequest" }
            example: { lease: from-the-claim, files: [{ path: orders_1.csv, size: 48000, modifiedAt: "2026-08-12T01:30:00Z" }] }
      responses:
        "200":
          description: The files to deliver.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/NewFiles" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/complete:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Agents]
      operationId: completeRun
      summary: Report a run whose data has landed
      description: |
        The run, the watermark and LASTEXECUTION commit together. No value keeps the
        watermark. Repeating a completion that succeeded answers 200.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Completion" }
            example: { lease: from-the-claim, lastFilterValue: "4711", rows: 120, bytes: 48000, files: 1 }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/complete/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Agents]
      operationId: completeRuns
      summary: Report several runs in one commit
      description: Each run gets the status that it would get alone, and one that is refused fails no other.
      x-roles: [agent]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/CompletionBatch" }
            example: { runs: [{ id: from-the-claim, lease: from-the-claim, lastFilterValue: "4711", rows: 120 }] }
      responses:
        "200":
          description: What became of each run, in the order in which they were sent.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/CompletionResults" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/fail:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Agents]
      operationId: failRun
      summary: Report an attempt that failed
      description: |
        Secrets are taken out of the text, and 8 KiB of it is kept.
      x-roles: [agent]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Failure" }
            example: { lease: from-the-claim, error: The source timed out., retryable: true }
      responses:
        "200": { $ref: "#/components/responses/Run" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/for/{system}/{alias}:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Runs]
      operationId: triggerRun
      summary: Run now, backfill, load in full, or profile
      description: |
        With `from` and `to`, one run for each past slot of that period, up to 10,000.
        With `full`, a run that reads as a first run does. With `fromFilterValue` and `toFilterValue`,
        a run that reads the rows above the one, up to and with the other, and moves no state.
        With the `kind` profile, a run that returns the source's figures and no rows.
        An agent may ask only for a run now, and its request joins one that is queued.
      x-roles: [editor, admin, agent]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RunRequest" }
            example: { full: false }
      responses:
        "200": { $ref: "#/components/responses/Runs" }
        "201": { $ref: "#/components/responses/Runs" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Runs]
      operationId: triggerSystemRun
      summary: Have an agent test the connection or list its tables
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SystemRunRequest" }
            example: { kind: probe }
      responses:
        "200": { $ref: "#/components/responses/Runs" }
        "201": { $ref: "#/components/responses/Runs" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run:
    get:
      tags: [Runs]
      operationId: listRuns
      summary: List runs
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/systemFilter"
        - $ref: "#/components/parameters/aliasFilter"
        - { name: status, in: query, schema: { $ref: "#/components/schemas/RunStatus" } }
        - { name: backfill, in: query, description: Only the runs of this backfill., schema: { type: string } }
        - { name: since, in: query, description: Only runs that ended at or after this time., schema: { type: string } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The runs, the latest scheduled first, without their instructions.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/RunPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      tags: [Runs]
      operationId: getRun
      summary: Read a run and its attempts
      x-roles: [viewer, editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Run" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/retry:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Runs]
      operationId: retryRun
      summary: Give a run fresh attempts
      description: |
        Answers 409 if the run reads state that a later run has moved.
      x-roles: [editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Run" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/run/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Runs]
      operationId: cancelRun
      summary: Cancel a run or a whole backfill
      description: |
        Cancelling a failed slot lets the slots that it holds go on.
      x-roles: [editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Runs" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/pause/for/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Runs]
      operationId: pauseSystem
      summary: Pause a system
      description: |
        A run that is under way may finish. This is state, so no save undoes it.
        A probe or a discovery that someone asks for still runs.
      x-roles: [editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Runs]
      operationId: resumeSystem
      summary: Resume a system
      x-roles: [editor, admin]
      parameters:
        - { name: all, in: query, description: Also resume the exports that were paused one by one., schema: { type: boolean } }
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/pause/for/{system}/{alias}:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    post:
      tags: [Runs]
      operationId: pauseExport
      summary: Pause an export
      description: |
        A run that is under way may finish. This is state, so no save undoes it.
      x-roles: [editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Runs]
      operationId: resumeExport
      summary: Resume an export
      x-roles: [editor, admin]
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/status:
    get:
      tags: [Runs]
      operationId: getStatus
      summary: Compare expected with executed
      description: |
        The period is the last 7 days if left out, and never reaches back past pruned runs.
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/systemFilter"
        - $ref: "#/components/parameters/aliasFilter"
        - { name: search, in: query, description: Text that the alias must contain., schema: { type: string } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/ExportState" } }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Status" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/coverage/for/{system}/{alias}:
    parameters:
      - $ref: "#/components/parameters/system"
      - $ref: "#/components/parameters/alias"
    get:
      tags: [Runs]
      operationId: getCoverage
      summary: Show the periods that an export has read, and its gaps
      description: Ranges that meet are merged. An export that does not read by time has none.
      x-roles: [viewer, editor, admin]
      responses:
        "200":
          description: The coverage.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Coverage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/gap/{id}/dismiss:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      tags: [Runs]
      operationId: dismissGap
      summary: Let a gap stay unread
      description: The gap and the reason go into the audit log. To read it instead, backfill its period.
      x-roles: [editor, admin]
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/DismissGapRequest" }
            example: { reason: The source was empty then. }
      responses:
        "200":
          description: The gap that was dismissed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Gap" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/event:
    get:
      tags: [Events]
      operationId: listEvents
      summary: Read the feed, oldest first
      description: |
        A reader that follows `next` sees every event exactly once, on any replica.
        A cursor whose next events have been pruned is 410.
      x-roles: [viewer, editor, admin]
      parameters:
        - { name: after, in: query, description: "A page's `next`, an event's `cursor`, or `now`. Left out, the feed starts at its oldest event.", schema: { type: string } }
        - { name: since, in: query, description: "A time to start at, in place of `after`.", schema: { type: string } }
        - { name: type, in: query, description: "Only these types, with commas between.", schema: { type: string } }
        - $ref: "#/components/parameters/systemFilter"
        - $ref: "#/components/parameters/limit"
        - { name: wait, in: query, description: Seconds to wait while there is no event., schema: { type: integer, minimum: 0, maximum: 300 } }
      responses:
        "200":
          description: A page of the feed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/EventPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3.1/ingest/group/{name}:
    parameters:
      - { name: name, in: path, required: true, description: A name in some definition's `groups`., schema: { type: string }, example: nightly }
    get:
      tags: [Events]
      operationId: getGroup
      summary: Say whom a group waits for
      x-roles: [viewer, editor, admin]
      responses:
        "200":
          description: The group since it last completed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Group" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/notifier:
    get:
      tags: [Notifiers]
      operationId: listNotifiers
      summary: List the notifiers
      x-roles: [admin]
      responses:
        "200":
          description: All of them, with their secrets in envelopes.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/NotifierList" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/notifier/{name}:
    parameters:
      - $ref: "#/components/parameters/notifier"
    post:
      tags: [Notifiers]
      operationId: saveNotifier
      summary: Create or replace a notifier
      description: A new one starts at the end of the feed. A webhook with no `secret` keeps the one that it has, or gets one in the answer.
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Notifier" }
            example: { type: webhook, url: "https://hooks.example.test/ame", events: [run.failed, group.completed] }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Notifiers]
      operationId: getNotifier
      summary: Read a notifier, with its last error
      x-roles: [admin]
      responses:
        "200":
          description: The notifier, with its secrets in envelopes. It can be posted back.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Notifier" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Notifiers]
      operationId: deleteNotifier
      summary: Delete a notifier, and what it has not sent
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/notifier/{name}/test:
    parameters:
      - $ref: "#/components/parameters/notifier"
    post:
      tags: [Notifiers]
      operationId: testNotifier
      summary: Send a test message now
      description: A webhook gets an event of the type `notifier.test`, or its fixed `body`.
      x-roles: [admin]
      responses:
        "200":
          description: What became of the message, also if the receiver did not take it.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/NotifierTrial" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/system:
    get:
      tags: [Systems]
      operationId: listSystems
      summary: List the systems
      x-roles: [viewer, editor, admin]
      parameters:
        - { name: search, in: query, description: Text that the name must contain., schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The systems in the token's reach, by name.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SystemPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/system/{system}:
    parameters:
      - $ref: "#/components/parameters/system"
    post:
      tags: [Systems]
      operationId: saveSystem
      summary: Create or describe a system
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
        - $ref: "#/components/parameters/mustBeNew"
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/SystemRequest" }
            example: { description: The web shop's order database. }
      responses:
        "200": { $ref: "#/components/responses/Saved" }
        "201": { $ref: "#/components/responses/Saved" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Systems]
      operationId: getSystem
      summary: Read a system
      x-roles: [viewer, editor, admin]
      parameters:
        - $ref: "#/components/parameters/ifNoneMatch"
      responses:
        "200":
          description: The system.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/System" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      tags: [Systems]
      operationId: deleteSystem
      summary: Delete a system and its connection
      description: |
        Answers 409 while the system has exports. Its runs, history and tokens go by its name, so a
        new system of that name has them. Revoke the tokens that should not reach it.
      x-roles: [editor, admin]
      parameters:
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/ifMatch"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/operator:
    get:
      tags: [Operators]
      operationId: listOperators
      summary: List every operator's contract
      x-roles: [viewer, editor, admin]
      responses:
        "200":
          description: The operators.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/OperatorList" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/ingest/operator/{id}:
    get:
      tags: [Operators]
      operationId: getOperator
      summary: Read one operator's fields, presets and JSON Schemas
      x-roles: [viewer, editor, admin]
      parameters:
        - { name: id, in: path, required: true, schema: { type: string }, example: postgresql }
      responses:
        "200":
          description: The operator.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Operator" }
        "304": { $ref: "#/components/responses/NotModified" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/auth/token:
    post:
      tags: [Access]
      operationId: createToken
      summary: Make a token
      description: An admin that is limited to systems can make tokens only within those.
      x-roles: [admin]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/TokenRequest" }
            example: { name: shop-agent, role: agent, systems: [Shop], expires: 90d }
      responses:
        "201":
          description: The token, whose text cannot be read again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Token" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      tags: [Access]
      operationId: listTokens
      summary: List the tokens
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The tokens, oldest first, without their text.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/TokenPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/auth/token/{id}:
    delete:
      tags: [Access]
      operationId: revokeToken
      summary: Revoke a token
      description: It stops working on every replica with the next request.
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "204": { $ref: "#/components/responses/Done" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/key:
    get:
      tags: [Access]
      operationId: listKeys
      summary: Say which encryption keys are in use
      x-roles: [admin]
      responses:
        "200":
          description: The keys, the sealing one first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/KeyList" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/key/rotate:
    post:
      tags: [Access]
      operationId: rotateKeys
      summary: Seal every secret under the first key
      description: |
        It can be interrupted and repeated. Answers 409 while a replica lacks that key.
      x-roles: [admin]
      responses:
        "200":
          description: How many documents and runs were rewritten.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Count" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/v3/audit:
    get:
      tags: [Access]
      operationId: listAudit
      summary: List who did what
      description: Changes are kept for good. Reads of secrets and requests for one run are kept as long as runs are.
      x-roles: [admin]
      parameters:
        - $ref: "#/components/parameters/systemFilter"
        - $ref: "#/components/parameters/aliasFilter"
        - { name: actor, in: query, schema: { type: string }, description: A token's name. }
        - { name: action, in: query, schema: { type: string }, description: Such as definition.updated or connection.decrypted. }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: The entries, newest first.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AuditPage" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /healthz:
    get:
      tags: [Server]
      operationId: getHealth
      summary: Whether the process is up
      security: []
      responses:
        "200": { $ref: "#/components/responses/Healthy" }
        4XX: { $ref: "#/components/responses/Refused" }

  /readyz:
    get:
      tags: [Server]
      operationId: getReadiness
      summary: Whether the database answers
      security: []
      responses:
        "200": { $ref: "#/components/responses/Healthy" }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /metrics:
    get:
      tags: [Server]
      operationId: getMetrics
      summary: Prometheus metrics
      x-roles: [viewer, editor, admin]
      responses:
        "200":
          description: The text exposition format.
          content:
            text/plain:
              schema: { type: string }
        4XX: { $ref: "#/components/responses/Refused" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /openapi.yaml:
    get:
      tags: [Server]
      operationId: getSpec
      summary: This description
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.3.
          content:
            application/yaml: {}
        4XX: { $ref: "#/components/responses/Refused" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, bearerFormat: JWT }

  headers:
    ETag:
      description: For If-None-Match, which sees any change, and If-Match, which sees only a change of configuration.
      schema: { type: string }

  parameters:
    system:
      name: system
      in: path
      required: true
      description: One word of letters, digits, `_` and `-`. Letter case does not matter.
      schema: { type: string }
      example: Shop
    alias:
      name: alias
      in: path
      required: true
      description: 'A file name, without `/ \ : * ? " < > | %`. Letter case does not matter.'
      schema: { type: string }
      example: Shop.Orders
    id:
      { name: id, in: path, required: true, description: An id from the answer that created or listed it., schema: { type: string } }
    notifier:
      { name: name, in: path, required: true, description: The notifier's name. Letter case does not matter., schema: { type: string }, example: on-call }
    dryRun:
      { name: dryRun, in: query, description: Check everything and store nothing., schema: { type: boolean } }
    watermark:
      name: watermark
      in: query
      description: What to do with a watermark when its export or its connection comes to read other data. Without it or `onSourceChange`, that is 409.
      schema: { type: string, enum: [keep, reset] }
    unmask:
      name: unmask
      in: query
      description: Protected columns that the exports in this request may land in clear, as `schema.table.column` with commas between. It is audited.
      schema: { type: string }
    ifMatch:
      { name: If-Match, in: header, description: An ETag. The answer is 412 if the configuration has changed since., schema: { type: string } }
    mustBeNew:
      { name: If-None-Match, in: header, description: "With `*`, the answer is 412 if the document exists.", schema: { type: string } }
    ifNoneMatch:
      { name: If-None-Match, in: header, description: An ETag. The answer is 304 if nothing has changed since., schema: { type: string } }
    previewFrom:
      { name: from, in: query, description: "Where a preview, or a dry run's, starts: past or future. Now if left out.", schema: { type: string } }
    previewCount:
      { name: count, in: query, description: How many slots it shows; 5 if left out., schema: { type: integer, minimum: 1, maximum: 1000 } }
    supports:
      { name: supports, in: query, description: "An agent's features, with commas between.", schema: { type: string } }
    limit:
      { name: limit, in: query, description: The size of a page; 100 if left out., schema: { type: integer, minimum: 1, maximum: 1000 } }
    cursor:
      { name: cursor, in: query, description: The `next` of the page before., schema: { type: string } }
    systemFilter:
      { name: system, in: query, description: Only this system., schema: { type: string } }
    aliasFilter:
      { name: alias, in: query, description: Only this export., schema: { type: string } }
    from:
      { name: from, in: query, description: "The start, included: a date or an RFC 3339 time.", schema: { type: string } }
    to:
      { name: to, in: query, description: "The end, not included.", schema: { type: string } }

  responses:
    Refused:
      description: |
        400 unreadable, 401 no valid token, 403 not allowed, 404 not found, 409
        conflicts with state, 410 pruned, 412 stale If-Match, 413 over a limit, 422 breaks a
        contract, 429 busy (with Retry-After). Every fault is listed, with its fix.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    Unavailable:
      description: The database is away. A write may or may not have been stored.
      headers:
        Retry-After: { required: true, schema: { type: integer } }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
    NotModified:
      description: Nothing has changed.
    Done:
      description: Done.
    Healthy:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: { type: string, enum: [ok] }
    Saved:
      description: 201 if the document is new; 200 otherwise, and for a dry run.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/SaveResult" }
    Connection:
      description: The connection.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Connection" }
    Watermark:
      description: The state.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Watermark" }
    Run:
      description: The record of the run.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Run" }
    Runs:
      description: The runs that were queued or cancelled.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/AffectedRuns" }
    Pause:
      description: Whether it is now paused.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/PauseState" }
    Revisions:
      description: The revisions, newest first, with their secrets masked.
      content:
        application/json:
          schema:
            type: object
            required: [items]
            properties:
              items: { type: array, items: { $ref: "#/components/schemas/Revision" } }
              next: { $ref: "#/components/schemas/NextCursor" }

  schemas:
    Time: { type: string, format: date-time }
    NextCursor: { type: string, description: "The cursor of the next page, if there is one." }
    Strings: { type: array, items: { type: string } }
    Pairs: { type: object, additionalProperties: { type: string } }
    NotSecret: { type: array, items: { type: string }, description: JSON pointers to values that look like credentials and are none. It is audited. }
    AnyJSON:
      anyOf:
        - { type: string, nullable: true }
        - { type: number }
        - { type: boolean }
        - { type: array, items: {} }
        - { type: object, additionalProperties: true }
    YesNo: { type: string, enum: ["yes", "no"] }
    Role: { type: string, enum: [viewer, editor, admin, agent] }
    ConnectionType: { type: string, enum: [DB, API, FILE, CUSTOM] }

    Problem:
      type: object
      additionalProperties: false
      required: [title, status, detail, errors]
      properties:
        title: { type: string }
        status: { type: integer }
        detail: { type: string }
        errors: { $ref: "#/components/schemas/Faults" }
        requestId: { type: string }
    Faults:
      type: array
      items: { $ref: "#/components/schemas/Fault" }
    Fault:
      type: object
      additionalProperties: false
      required: [pointer, code, message]
      properties:
        pointer: { type: string, description: A JSON pointer into the request; empty for all of it. }
        code: { $ref: "#/components/schemas/FaultCode" }
        message: { type: string, minLength: 1 }

    FaultCode:
      type: string
      description: The kind of a fault, for a program to act on. A later release may add codes, so pass over one that you do not know.
      enum:
        # The request cannot be read or routed.
        - cursor
        - empty
        - encoding
        - form
        - incomplete
        - method
        - no_route
        - not_found
        - query
        - syntax
        - too_deep
        - too_large
        - too_many
        # The caller is not known, or may not do this.
        - code
        - foreign_form
        - invalid_token
        - login
        - no_provider
        - no_role
        - no_token
        - role
        - signed_out
        - system
        # AME cannot serve now, or has failed.
        - busy
        - database_full
        - database_unavailable
        - internal
        - provider_unavailable
        # The request does not fit what is stored.
        - backwards
        - breaks_export
        - deleted
        - ended
        - environment
        - exists
        - has_dependents
        - has_exports
        - cursor_expired
        - lease_lost
        - no_backfill
        - no_checkpoints
        - no_connection
        - no_database
        - no_filter_column
        - no_profile
        - no_refresh_token
        - no_retry
        - no_slots
        - protected
        - queue_full
        - run_live
        - selected
        - spent
        - stale
        - state_moved
        - table
        - type_fixed
        - watermark_exists
        - withheld
        # A key is missing here or at another replica.
        - key_missing
        - no_keys
        - replica_lacks_key
        - replica_seals_otherwise
        # A value is wrong.
        - check
        - conflict
        - cycle
        - duplicate
        - future
        - invalid
        - invalid_name
        - leaves_host
        - mismatch
        - not_in_catalog
        - not_selected
        - required
        - row_cap
        - short_look_back
        - skips_data
        - sql
        - time_value
        - too_long
        - truncated
        - type
        - unknown
        - unmasked
        # A secret is out of place, or doubtful.
        - blank
        - credential
        - envelope
        - envelope_bound
        - foreign_ciphertext
        - foreign_reference
        - line_break
        - masked
        - password_in_url
        - reference
        - unexpanded
        # A document may not do what its author means.
        - as_text
        - claims_only
        - constant
        - counts_chunks
        - expression
        - frequent
        - from_connection
        - ignored
        - name
        - no_slash
        - not_incremental
        - older_spelling
        - operator_differs
        - operator_unknown
        - repeats
        - unscheduled
        - unusual_cycle
        - utc_assumed
        # A request was carried out, with an effect that is easy to miss.
        - exports_paused
        - held
        - not_exported
        - state_kept
        - stopped
        - system_paused
        - taken_over
        - unselected
        - waits
        # A profile has found something in a source.
        - key_not_unique
        - key_null
        - watermark_ahead
        # The command line has found something in a directory.
        - passed_over
        - plaintext
        - unnamed
        - unreadable

    SaveResult:
      type: object
      additionalProperties: false
      required: [result, revision, warnings, encrypted]
      properties:
        exports: { $ref: "#/components/schemas/ExportCounts" }
        result: { type: string, enum: [created, updated, unchanged] }
        revision: { type: integer, format: int64 }
        warnings: { $ref: "#/components/schemas/Faults" }
        encrypted: { type: array, items: { type: string }, description: The pointers whose values were taken as plaintext. }
        changes: { $ref: "#/components/schemas/Changes" }
        dryRun: { type: boolean }
        watermark: { type: string, enum: [keep, reset] }
        slots: { $ref: "#/components/schemas/Slots" }
        timezone: { type: string }
        timeValues: { $ref: "#/components/schemas/TimeValues" }
        operator: { type: string }
        operatorSource: { type: string, enum: [named, port, url, default] }
        secret: { type: string, description: "A webhook's signing secret, if AME has made it. It is shown only here." }
    Changes:
      type: array
      items: { $ref: "#/components/schemas/Change" }
    Change:
      type: object
      additionalProperties: false
      required: [pointer]
      properties:
        pointer: { type: string }
        from: { $ref: "#/components/schemas/AnyJSON" }
        to: { $ref: "#/components/schemas/AnyJSON" }
        note: { type: string, description: Stands in for a secret's values. }
    Revision:
      type: object
      additionalProperties: false
      required: [revision, at, actor, action, changes]
      properties:
        revision: { type: integer, format: int64 }
        at: { $ref: "#/components/schemas/Time" }
        actor: { type: string }
        action: { type: string, enum: [created, updated, deleted] }
        changes: { $ref: "#/components/schemas/Changes" }
        document: { type: object, additionalProperties: true }
        purged: { type: boolean, description: An admin has blanked the document. }
    PurgeRequest:
      type: object
      required: [revision]
      properties:
        revision: { type: integer, format: int64 }

    System:
      type: object
      additionalProperties: false
      required: [system, description, exports]
      properties:
        system: { type: string }
        description: { type: string }
        type: { $ref: "#/components/schemas/ConnectionType" }
        operator: { type: string }
        exports: { type: integer, format: int64 }
        paused: { type: boolean }
        env: { type: string, description: The environment that it was last applied with. }

    Connection:
      type: object
      additionalProperties: false
      required: [Type]
      properties:
        Type: { $ref: "#/components/schemas/ConnectionType" }
        operator: { type: string, description: "Left out, it is detected from the port or the URL." }
        timezone: { type: string }
        plainKeys: { $ref: "#/components/schemas/Strings" }
        notSecret: { $ref: "#/components/schemas/NotSecret" }
        maskKey: { type: string, description: The secret key of hash masks. }
        auth: { type: string, enum: [identity], description: "The agent signs in to S3, SQS, ADLS or Service Bus as itself, with no stored key." }
        maxConcurrentRuns: { type: integer, minimum: 1, description: "The most runs at one time, across all agents." }
        blackouts:
          type: array
          description: Times of the week at which no run starts, in the connection's zone.
          items:
            type: object
            additionalProperties: false
            properties:
              days: { type: array, items: { type: string, enum: [mon, tue, wed, thu, fri, sat, sun] } }
              from: { type: string, example: "08:00" }
              to: { type: string, example: "17:00" }
        DB: { $ref: "#/components/schemas/DBConnection" }
        API: { $ref: "#/components/schemas/APIConnection" }
        FILE: { $ref: "#/components/schemas/FileConnection" }
        CUSTOM: { $ref: "#/components/schemas/CustomConnection" }
    DBConnection:
      type: object
      additionalProperties: false
      required: [DBNm, DBServerAddr, DBServerPort, DBUsr, DBUsrPwd]
      properties:
        sourceSystem: { type: string }
        DBNm: { type: string }
        DBAlias: { type: string }
        DBServerAddr: { type: string }
        DBServerPort: { type: string }
        DBUsr: { type: string }
        DBUsrPwd: { type: string }
        DBEncryptedConnection: { $ref: "#/components/schemas/YesNo" }
        DBTrustCertificate: { $ref: "#/components/schemas/YesNo" }
        AddServiceColVal: { type: string }
        ColumnDelimiter: { type: string }
        LineDelimiter: { type: string }
    APIConnection:
      type: object
      additionalProperties: false
      required: [APIUrl, APIAuthMethod]
      properties:
        sourceSystem: { type: string }
        APIUrl: { type: string }
        APIAuthMethod: { type: string, enum: [OAuth 2.0, Token, Basic, None] }
        APITokenUrl: { type: string }
        APIHeader: { $ref: "#/components/schemas/Pairs" }
        APIConnectionProperties: { $ref: "#/components/schemas/Pairs" }
        AddServiceColVal: { type: string }
        ColumnDelimiter: { type: string }
        LineDelimiter: { type: string }
    FileConnection:
      type: object
      additionalProperties: false
      required: [StorageType]
      properties:
        sourceSystem: { type: string }
        StorageType: { type: string, enum: [LOCAL, S3, ADLS, SFTP] }
        StorageName: { type: string }
        StorageRegion: { type: string }
        StorageServerAddr: { type: string }
        StorageServerPort: { type: string }
        StorageUsr: { type: string }
        StorageUsrPwd: { type: string }
        StorageBasePath: { type: string }
        StorageConnectionProperties: { $ref: "#/components/schemas/Pairs" }
        AddServiceColVal: { type: string }
        ColumnDelimiter: { type: string }
        LineDelimiter: { type: string }
    CustomConnection:
      type: object
      additionalProperties: false
      properties:
        sourceSystem: { type: string }
        CustomConnectionProperties: { $ref: "#/components/schemas/Pairs" }
        AddServiceColVal: { type: string }
        ColumnDelimiter: { type: string }
        LineDelimiter: { type: string }

    Definition:
      type: object
      additionalProperties: false
      required: [suffix]
      properties:
        sourceSystem: { type: string }
        formerAlias: { type: string, description: An export to rename to this one. }
        alias: { type: string }
        databaseName: { type: string, description: From the connection. }
        fromClause: { type: string }
        inclTables: { $ref: "#/components/schemas/Strings" }
        whereClause: { type: string }
        sqlOverride: { type: string }
        filterColumn: { type: string }
        filterType: { type: string, enum: [number, timestamp, opaque] }
        filterOverlap: { type: string, description: "An amount, or for a time seconds or a span such as 2h. Unless this is 0, times from the 5 minutes before the last run are read again." }
        syncMode: { type: string, enum: [full, incremental, ct, cdc, auto] }
        primaryKey: { type: array, items: { type: string } }
        noKeyStrategy: { type: string, enum: [full, truncate_reload, drop_recreate] }
        masks: { type: array, items: { $ref: "#/components/schemas/Mask" } }
        apiUrl: { type: string, description: From the connection. }
        apiPath: { type: string }
        recordsPath: { type: string, description: Where each answer has its list of records. }
        paging: { $ref: "#/components/schemas/Paging" }
        filePath: { type: string }
        fileName: { type: string }
        filePattern: { type: string, description: "A glob, in place of fileName." }
        filterCondition: { $ref: "#/components/schemas/Pairs" }
        suffix: { type: string }
        dateTimeFormat: { type: string }
        outputFormat: { type: string, enum: [json, csv, binary, parquet] }
        inclColumns: { $ref: "#/components/schemas/Strings" }
        exclColumns: { $ref: "#/components/schemas/Strings" }
        stopAtRow: { type: integer }
        substitutions:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [column, type]
            properties:
              column: { type: string }
              type: { type: string, enum: ["null", transform] }
              replace: { type: string }
              alias: { type: string }
        enableCDC: { type: integer, enum: [0, 1] }
        scheduleCycle: { type: string, enum: [never, minute, hourly, daily, monthly, cron] }
        scheduleCron: { type: string, description: "Minute, hour, day of month, month and weekday, in the export's zone." }
        scheduleCycleInterval: { type: integer, minimum: 1 }
        scheduleDoNotStartBeforeTime: { type: string, pattern: '^\d\d:\d\d:\d\d$' }
        scheduleDayOfMonth: { type: integer, minimum: 1, maximum: 31 }
        scheduleStartDate: { type: string, format: date }
        timezone: { type: string }
        catchUp: { type: string, enum: [all, latest] }
        allowGaps: { type: boolean, description: Time between two runs may stay unread. }
        onSourceChange: { type: string, enum: [keep, reset], description: The answer for a save that would need `watermark`. }
        maxAttempts: { type: integer, minimum: 1 }
        retryDelaySeconds: { type: integer, minimum: 0 }
        maxRunSeconds: { type: integer, minimum: 1, description: An attempt that takes longer is ended as failed. }
        priority: { type: integer, minimum: -1000, maximum: 1000, description: Higher is claimed first. }
        after: { type: array, items: { type: string }, description: "Exports, as an alias or System/alias, that a scheduled run waits for." }
        groups: { $ref: "#/components/schemas/Strings" }
        expect:
          type: object
          additionalProperties: false
          properties:
            minRows: { type: integer, format: int64, minimum: 0 }
            newRowsWithin: { type: string, example: 2d }
        refreshType: { type: string, enum: [full, key, timestamp, sequence, none, custom] }
        load: { $ref: "#/components/schemas/LoadHints" }
        metadata: { type: object, additionalProperties: true }
        notSecret: { $ref: "#/components/schemas/NotSecret" }
        lastFilterValue: { type: string, description: "The watermark. Posted, it only seeds a new export." }
        lastExecution: { type: string, description: Seeds a new export; served under state. }
        state:
          type: object
          description: Passed over when posted.
          additionalProperties: false
          required: [lastExecution, stateVersion, timezone, connectionRevision]
          properties:
            lastExecution: { $ref: "#/components/schemas/Time" }
            stateVersion: { type: integer, format: int64 }
            timezone: { type: string }
            connectionRevision: { type: integer, format: int64 }
            paused: { type: boolean }
            held: { type: string, description: Why it does not run until someone has looked at it. }
            selected: { type: boolean, description: The system's selection keeps this definition. }
            syncMode: { type: string, enum: [full, incremental, ct, cdc] }
            syncReason: { type: string }
            readFrom: { type: string, description: "Set if the next run must read from this value on, which is below the watermark." }
            filterType: { type: string, description: "What the catalog says that filterColumn holds." }
            binaryFilter: { type: boolean, description: "It holds bytes, as a rowversion does." }
            targetPolicy: { type: array, items: { type: string, enum: [extend, clone] } }
            offsetColumns: { type: array, items: { type: string }, description: "Columns that must be compared with a time that has its UTC offset." }
            quotedColumns: { type: array, items: { type: string }, description: "Columns that only the catalog shows to be names, and no expressions." }
            primaryKey: { type: array, items: { type: string } }
    ServedDefinition:
      allOf:
        - $ref: "#/components/schemas/Definition"
      required:
        [sourceSystem, alias, dateTimeFormat, outputFormat, inclColumns, exclColumns, stopAtRow, substitutions, enableCDC,
         scheduleCycle, scheduleCycleInterval, scheduleDoNotStartBeforeTime, lastFilterValue, state]
    Paging:
      type: object
      description: How an API leads to its next page.
      additionalProperties: false
      required: [type]
      properties:
        type: { type: string, enum: [link, nextUrl, cursor, offset, page] }
        nextPath: { type: string, description: Where the answer has the next URL or cursor. }
        recordField: { type: string, description: "In place of nextPath, the field of a page's last record that is the next cursor." }
        parameter: { type: string, description: "The request's parameter for the cursor, the offset or the page's number." }
        start: { type: integer, format: int64, minimum: 0, description: "The first offset, or the number of the first page." }

    Watermark:
      type: object
      required: [lastFilterValue, lastExecution, stateVersion]
      properties:
        lastFilterValue: { type: string, description: '"0" before the first run, and "" with no filterColumn.' }
        lastExecution: { type: string, format: date-time, description: "1900-01-01T00:00:00Z before the first run." }
        stateVersion: { type: integer, format: int64, description: Changes when anyone but an agent moves the state. }
    WatermarkMove:
      allOf:
        - $ref: "#/components/schemas/Watermark"
        - type: object
          required: [previous, action, actor, at]
          properties:
            previous: { $ref: "#/components/schemas/Watermark" }
            reason: { type: string }
            action: { type: string, enum: [watermark.seeded, watermark.advanced, watermark.set, watermark.reset] }
            actor: { type: string }
            at: { $ref: "#/components/schemas/Time" }

    Token:
      type: object
      additionalProperties: false
      required: [id, name, role, systems, allowCode, createdAt]
      properties:
        id: { type: string }
        token: { type: string, description: Only in the answer that creates it. }
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        systems: { $ref: "#/components/schemas/Strings" }
        allowCode: { type: boolean }
        createdAt: { $ref: "#/components/schemas/Time" }
        expiresAt: { $ref: "#/components/schemas/Time" }
        revokedAt: { $ref: "#/components/schemas/Time" }
    AuditEntry:
      type: object
      additionalProperties: false
      required: [id, at, actor, action, detail]
      properties:
        id: { type: integer, format: int64 }
        at: { $ref: "#/components/schemas/Time" }
        actor: { type: string }
        tokenId: { type: string }
        action: { type: string }
        system: { type: string }
        alias: { type: string }
        detail: { type: object, additionalProperties: true }
        requestId: { type: string }
        count:
          type: integer
          format: int64
          description: For a read of secrets, how often this token read this revision within the hour. `at` and `requestId` are those of the first read.
        lastAt: { $ref: "#/components/schemas/Time" }

    Slots:
      type: array
      items: { $ref: "#/components/schemas/Slot" }
    Slot:
      type: object
      additionalProperties: false
      required: [scheduledTime, instruction]
      properties:
        scheduledTime: { $ref: "#/components/schemas/Time" }
        instruction: { $ref: "#/components/schemas/Instruction" }
    TimeValues:
      type: array
      items: { $ref: "#/components/schemas/TimeValue" }
    TimeValue:
      type: object
      required: [pointer, token, reading]
      properties:
        pointer: { type: string }
        token: { type: string }
        reading: { type: string, description: What it resolves to in plain English. }
    Instruction:
      type: object
      description: One run's work with every time value resolved. Only the fields of the connection's type are set.
      additionalProperties: false
      required: [suffix, outputFileName, outputFormat]
      properties:
        suffix: { type: string }
        outputFileName: { type: string }
        outputFormat: { type: string, enum: [json, csv, binary, parquet] }
        setupSql: { type: string, description: "One statement, or on SQL Server one batch, to run first in the same session. It may wait for the source's writers." }
        sql: { type: string }
        filterOutput: { type: string, description: "The result's column, or the API's field, whose highest value to report." }
        checkpoints: { type: boolean, description: The agent may make checkpoints. The rows of sql then come in the order of filterOutput. }
        masks: { type: array, items: { $ref: "#/components/schemas/Mask" } }
        syncMode: { type: string, enum: [full, incremental, ct, cdc], description: This run's. A first run is full. }
        changePointer: { type: string }
        primaryKey: { type: array, items: { type: string } }
        noKeyStrategy: { type: string }
        url: { type: string }
        method: { type: string, enum: [GET, POST] }
        recordsPath: { type: string, description: Where each answer has its list of records. }
        paging: { $ref: "#/components/schemas/Paging" }
        parameters: { $ref: "#/components/schemas/Pairs" }
        filePath: { type: string }
        fullPath: { type: string, description: filePath below the connection's base path. }
        fileName: { type: string }
        filePattern: { type: string, description: A glob for the paths below fullPath. }
        window:
          type: object
          description: It has no start for an agent that supports `files`, where that would be LASTEXECUTION.
          required: [end]
          properties:
            start: { $ref: "#/components/schemas/Time" }
            end: { $ref: "#/components/schemas/Time" }
        maxBatchBytes: { type: integer, format: int64 }
        maxBatchSeconds: { type: integer, format: int64 }
        maxBatchesPerRun: { type: integer, format: int64 }

    Operator:
      type: object
      additionalProperties: false
      required: [id, title, type, summary, connectionFields, requirements, definitionFields, cycles, formats, presets, connectionSchema, definitionSchema]
      properties:
        id: { type: string }
        title: { type: string }
        type: { $ref: "#/components/schemas/ConnectionType" }
        summary: { type: string }
        connectionFields: { $ref: "#/components/schemas/Fields" }
        requirements:
          type: array
          description: Fields that are required only in some cases.
          items:
            type: object
            required: [when, pointers]
            properties:
              when: { type: string }
              pointers: { $ref: "#/components/schemas/Strings" }
        definitionFields: { $ref: "#/components/schemas/Fields" }
        cycles: { $ref: "#/components/schemas/Strings" }
        formats: { $ref: "#/components/schemas/Strings" }
        stopAtRowCounts: { type: string }
        presets:
          type: array
          items:
            type: object
            required: [id, title, connection, stillNeeded]
            properties:
              id: { type: string }
              title: { type: string }
              connection: { type: object, additionalProperties: true }
              stillNeeded:
                type: array
                items:
                  type: object
                  required: [pointer, secret, note]
                  properties:
                    pointer: { type: string }
                    secret: { type: boolean }
                    note: { type: string, minLength: 1 }
        connectionSchema: { type: object, additionalProperties: true, description: JSON Schema 2020-12. }
        definitionSchema: { type: object, additionalProperties: true, description: JSON Schema 2020-12. }
    Fields:
      type: array
      items: { $ref: "#/components/schemas/Field" }
    Field:
      type: object
      additionalProperties: false
      required: [pointer, name, type, use, secret, help]
      properties:
        pointer: { type: string }
        name: { type: string }
        type: { type: string }
        use: { type: string, enum: [required, read, ignored] }
        secret: { type: boolean }
        default: { type: string }
        choices: { $ref: "#/components/schemas/Strings" }
        help: { type: string, minLength: 1 }

    Features:
      type: array
      description: Any of probe, discover, masks, timestamp, opaque, overlap, ct, cdc, files, glob, cursor, keyedMasks, references, paging, checkpoints, profile and parquet; and for an agent with its own clock cron, after, blackouts and maxConcurrentRuns.
      items: { type: string }
    RunKind: { type: string, enum: [export, probe, discover, profile] }
    Trigger: { type: string, enum: [schedule, manual, full, backfill, reported, fill] }
    RunStatus: { type: string, enum: [queued, running, succeeded, failed, cancelled] }
    ExportState: { type: string, enum: [missed, failed, held, gap, stalled, retrying, late, paused, onTime, unscheduled] }
    ClaimedRuns:
      type: object
      additionalProperties: false
      required: [runs]
      properties:
        runs: { type: array, items: { $ref: "#/components/schemas/ClaimedRun" } }
    ClaimedRun:
      type: object
      additionalProperties: false
      required: [id, kind, trigger, lease, leaseExpiresAt, attempt, alias, scheduledTime, firstRun]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/RunKind" }
        trigger: { $ref: "#/components/schemas/Trigger" }
        lease: { type: string }
        leaseExpiresAt: { $ref: "#/components/schemas/Time" }
        attempt: { type: integer, format: int64 }
        alias: { type: string }
        scheduledTime: { $ref: "#/components/schemas/Time" }
        firstRun: { type: boolean }
        definition: { $ref: "#/components/schemas/ServedDefinition" }
        instruction: { $ref: "#/components/schemas/Instruction" }
    HeartbeatResult:
      type: object
      additionalProperties: false
      required: [leaseExpiresAt, cancelled]
      properties:
        leaseExpiresAt: { $ref: "#/components/schemas/Time" }
        cancelled: { type: boolean }
    Run:
      type: object
      additionalProperties: false
      required: [id, kind, trigger, status, system, alias, scheduledTime, createdAt, attempts]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/RunKind" }
        trigger: { $ref: "#/components/schemas/Trigger" }
        status: { $ref: "#/components/schemas/RunStatus" }
        system: { type: string }
        alias: { type: string }
        scheduledTime: { $ref: "#/components/schemas/Time" }
        backfill: { type: string }
        createdAt: { $ref: "#/components/schemas/Time" }
        availableAt: { $ref: "#/components/schemas/Time" }
        finishedAt: { $ref: "#/components/schemas/Time" }
        holds: { type: boolean, description: "Later slots wait for this run." }
        note: { type: string, description: "Why AME or an editor ended it." }
        fromFilterValue: { type: string, description: "The watermark that it read from." }
        toFilterValue: { type: string, description: "The end of a range of rows that it was asked to read again." }
        range: { $ref: "#/components/schemas/TimeRange" }
        lastFilterValue: { type: string }
        rows: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        files: { type: integer, format: int64 }
        outputs: { $ref: "#/components/schemas/Outputs" }
        profile: { $ref: "#/components/schemas/Profile" }
        attempts: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
        instruction: { $ref: "#/components/schemas/Instruction" }
    Attempt:
      type: object
      additionalProperties: false
      required: [attempt, agent, status, startedAt]
      properties:
        attempt: { type: integer, format: int64 }
        agent: { type: string }
        status: { type: string, enum: [running, succeeded, failed, expired, cancelled, undelivered] }
        startedAt: { $ref: "#/components/schemas/Time" }
        finishedAt: { $ref: "#/components/schemas/Time" }
        outputFileName: { type: string }
        error: { type: string }
    RunPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Run" } }
        next: { $ref: "#/components/schemas/NextCursor" }
    AffectedRuns:
      type: object
      additionalProperties: false
      required: [id, runs, warnings]
      properties:
        id: { type: string, description: "That of the run, or of the whole backfill." }
        runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
        warnings: { $ref: "#/components/schemas/Faults" }
        dryRun: { type: boolean }
    PauseState:
      type: object
      additionalProperties: false
      required: [paused, warnings]
      properties:
        paused: { type: boolean }
        warnings: { $ref: "#/components/schemas/Faults" }
    Status:
      type: object
      additionalProperties: false
      required: [from, to, totals, exports, agents]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        totals: { type: object, additionalProperties: true, description: "The number of exports in each state, on all pages." }
        exports: { type: array, items: { $ref: "#/components/schemas/ExportStatus" } }
        next: { $ref: "#/components/schemas/NextCursor" }
        agents: { type: array, items: { $ref: "#/components/schemas/Agent" } }
    ExportStatus:
      type: object
      additionalProperties: false
      required: [system, alias, state, expected, onTime, late, missed, failed, cancelled, pending]
      properties:
        system: { type: string }
        alias: { type: string }
        state: { $ref: "#/components/schemas/ExportState" }
        reason: { type: string, description: "What is wrong with it, why it waits, and what would release it." }
        gaps: { type: array, items: { $ref: "#/components/schemas/Gap" } }
        faults: { $ref: "#/components/schemas/Faults" }
        waitingFor: { $ref: "#/components/schemas/Features" }
        lastExecution: { $ref: "#/components/schemas/Time" }
        nextSlot: { $ref: "#/components/schemas/Time" }
        expected: { type: integer, format: int64, description: "The slots of the period. The counts below add up to it." }
        onTime: { type: integer, format: int64 }
        late: { type: integer, format: int64 }
        missed: { type: integer, format: int64 }
        failed: { type: integer, format: int64 }
        cancelled: { type: integer, format: int64 }
        pending: { type: integer, format: int64 }
    TimeRange:
      type: object
      description: The time from `from` up to, but not with, `to`.
      additionalProperties: false
      required: [from, to]
      properties:
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
    Gap:
      type: object
      description: A period that no run has read, and that AME cannot read by itself.
      additionalProperties: false
      required: [id, from, to, cause]
      properties:
        id: { type: string }
        from: { $ref: "#/components/schemas/Time" }
        to: { $ref: "#/components/schemas/Time" }
        cause: { type: string }
    Coverage:
      type: object
      additionalProperties: false
      required: [ranges, gaps, filling]
      properties:
        ranges: { type: array, description: The newest 100., items: { $ref: "#/components/schemas/TimeRange" } }
        gaps: { type: array, items: { $ref: "#/components/schemas/Gap" } }
        filling: { type: array, description: What runs with the trigger `fill` are yet to read., items: { $ref: "#/components/schemas/TimeRange" } }
    SourceFile:
      type: object
      additionalProperties: false
      required: [path, size, modifiedAt]
      properties:
        path: { type: string, description: Spelled the same in every run. }
        size: { type: integer, format: int64 }
        modifiedAt: { $ref: "#/components/schemas/Time" }
    Agent:
      type: object
      additionalProperties: false
      required: [system, name, lastSeen, supports]
      properties:
        system: { type: string }
        name: { type: string }
        lastSeen: { $ref: "#/components/schemas/Time" }
        supports: { $ref: "#/components/schemas/Features" }

    Bundle:
      type: object
      additionalProperties: false
      required: [systems]
      properties:
        prune: { type: boolean, description: "Delete the exports of these systems that are not here." }
        paused: { type: boolean, description: "New exports start paused." }
        watermark: { type: string, enum: [keep, reset] }
        unmask: { type: array, items: { type: string }, description: "Protected columns that the bundle's exports may land in clear." }
        env: { type: string, description: "The environment whose overlays were merged. A system that was applied with one refuses another, or none." }
        switchEnv: { type: boolean, description: "Let the systems take another environment, or none." }
        plan: { type: string, description: "The id of a dry run. If the plan is now another, the answer is 412." }
        systems:
          type: object
          description: The documents of each system, under its name. One that is left out stays as it is.
          additionalProperties:
            type: object
            properties:
              system: { type: object, properties: { description: { type: string }, masks: { $ref: "#/components/schemas/Protections" } } }
              connection: { $ref: "#/components/schemas/Connection" }
              selection: { $ref: "#/components/schemas/Selection" }
              definitions: { type: object, additionalProperties: { $ref: "#/components/schemas/Definition" } }
    Plan:
      type: object
      additionalProperties: false
      required: [id, steps, unchanged, warnings]
      properties:
        id: { type: string }
        dryRun: { type: boolean }
        steps: { type: array, items: { $ref: "#/components/schemas/PlanStep" } }
        unchanged: { type: integer, format: int64 }
        warnings: { $ref: "#/components/schemas/Faults" }
    PlanStep:
      type: object
      additionalProperties: false
      required: [kind, system, result, revision]
      properties:
        kind: { type: string, enum: [system, connection, selection, definition] }
        system: { type: string }
        alias: { type: string }
        result: { type: string, enum: [created, updated, deleted] }
        revision: { type: integer, format: int64 }
        changes: { $ref: "#/components/schemas/Changes" }
        watermark: { type: string, enum: [seeded, kept, keep, reset, deleted, undecided] }
        position: { type: string, description: "The watermark that this concerns." }
    LoadedWatermark:
      type: object
      additionalProperties: false
      required: [sourceSystem, alias]
      properties:
        sourceSystem: { type: string }
        alias: { type: string }
        lastFilterValue: { type: string }
        lastExecution: { type: string }
    Count:
      type: object
      additionalProperties: false
      required: [count]
      properties:
        count: { type: integer, format: int64 }
    KeyList:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Key" } }
    Key:
      type: object
      additionalProperties: false
      required: [id, role, secrets, sealing, lacking, removable]
      properties:
        id: { type: string }
        role: { type: string, enum: [seals, opens, missing] }
        secrets: { type: integer, format: int64 }
        sealing: { type: integer, format: int64, description: "Running replicas that seal with it." }
        lacking: { type: integer, format: int64, description: "Running replicas that do not have it." }
        removable: { type: boolean }

    Catalog:
      type: object
      additionalProperties: false
      required: [tables]
      properties:
        tables: { type: array, items: { $ref: "#/components/schemas/Table" } }
    Table:
      type: object
      additionalProperties: false
      required: [schema, name, columns]
      properties:
        schema: { type: string }
        name: { type: string }
        kind: { type: string, enum: [table, view] }
        primaryKey: { type: array, items: { type: string } }
        changeTracking: { type: boolean }
        cdc: { type: boolean }
        columns: { type: array, items: { $ref: "#/components/schemas/Column" }, description: In the table's own order. }
        partial: { type: boolean, description: "It has more columns, which the agent may not read." }
        parent: { $ref: "#/components/schemas/TableName" }
        dependsOn: { type: array, items: { $ref: "#/components/schemas/TableName" }, description: The tables and views that a view reads. }
    TableName:
      type: object
      additionalProperties: false
      required: [schema, name]
      properties:
        schema: { type: string }
        name: { type: string }
    Column:
      type: object
      additionalProperties: false
      required: [name, type]
      properties:
        name: { type: string }
        type: { type: string, description: "The source's own name for it." }
        nullable: { type: boolean }
    Mask:
      type: object
      additionalProperties: false
      required: [column, algorithm]
      properties:
        column: { type: string }
        algorithm: { $ref: "#/components/schemas/MaskAlgorithm" }
        keyed: { type: boolean, description: "A hash is HMAC-SHA-256 under the connection's maskKey, or with false a plain SHA-256. It is served with every hash." }
        param: { type: string }
        ifPresent: { type: boolean, description: "Whether the column may be missing. Left out, it may only in a selection's defaults and wildcards." }
    MaskAlgorithm: { type: string, enum: [hash, partial, redact, round] }
    ProtectedColumnList:
      type: object
      additionalProperties: false
      required: [items, undeclared]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/ProtectedColumn" } }
        undeclared: { $ref: "#/components/schemas/Protections" }
    ProtectedColumn:
      type: object
      additionalProperties: false
      required: [name, table, column, algorithm, declared, exports]
      properties:
        name: { type: string, description: The one to give in unmask. }
        table: { type: string, description: "schema.table, or for a source with no tables the export that first masked the field." }
        column: { type: string }
        algorithm: { $ref: "#/components/schemas/MaskAlgorithm" }
        keyed: { type: boolean }
        param: { type: string }
        mayBe: { type: string, description: The protected column that this one may be under a new name. }
        gone: { type: boolean, description: "The source no longer has it, and it is known what became of it." }
        declared: { type: boolean, description: A posted definition or the selection has a mask for it. }
        exports:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [alias, landing]
            properties:
              alias: { type: string }
              landing: { type: string, enum: [masked, clear, held] }
    Protections:
      type: array
      description: Columns that stay protected while no definition or selection masks them.
      items: { $ref: "#/components/schemas/Protection" }
    Protection:
      type: object
      additionalProperties: false
      required: [column, algorithm]
      properties:
        column: { type: string }
        algorithm: { $ref: "#/components/schemas/MaskAlgorithm" }
        keyed: { type: boolean }
        param: { type: string }
        tables: { $ref: "#/components/schemas/Strings" }
        export: { type: string, description: "With places, it stands for tables in a source that has none." }
        places: { type: array, items: { type: object, properties: { path: { type: string }, files: { type: string } } } }
        mayBe: { type: string }
        readThrough: { type: array, items: { type: string }, description: "Views and child tables whose exports are held until a catalog tells what they are." }
    UnmaskResult:
      type: object
      additionalProperties: false
      required: [columns, warnings]
      properties:
        columns: { $ref: "#/components/schemas/Strings" }
        warnings: { $ref: "#/components/schemas/Faults" }
    Selection:
      type: object
      additionalProperties: false
      properties:
        schemaRefresh: { type: string, description: "always, never, or a span such as 12H, 1D, 2W or 1M." }
        defaults: { type: object, additionalProperties: true, description: "A definition's fields, with filterColumns and schemaPolicy." }
        tables: { type: array, items: { type: object, additionalProperties: true }, description: "Each has a name, fields as in defaults, and in unmasked the protected columns to land in clear." }
        views: { type: array, items: { type: object, additionalProperties: true } }
        exclude: { type: array, items: { type: string } }
        decisions: { type: array, items: { $ref: "#/components/schemas/Decision" }, description: "Left out, the stored ones stay." }
    Decision:
      type: object
      description: A decision on a drift, as the selection keeps it. It has one of to, accept and mask.
      additionalProperties: false
      required: [table]
      properties:
        table: { type: string }
        column: { type: string }
        to: { type: string, description: "The new name of the column, or with none of the table." }
        accept: { $ref: "#/components/schemas/DriftKind" }
        mask: { $ref: "#/components/schemas/Mask" }
        columns: { type: array, items: { type: string }, description: Those that a view had when it was reviewed. }
        protected: { type: array, items: { type: string }, description: The columns that a view was reviewed for. }
    DriftDecision:
      type: object
      properties:
        id: { type: string, description: "The drift's, unless the path has it." }
        action: { type: string, enum: [accept, map, mask] }
        to: { type: string, description: "The new column, or the new table as schema.table." }
    DriftResolution:
      type: object
      additionalProperties: false
      required: [created, updated, deleted, held]
      properties:
        created: { type: integer, format: int64 }
        updated: { type: integer, format: int64 }
        deleted: { type: integer, format: int64 }
        held: { type: integer, format: int64 }
        warnings: { $ref: "#/components/schemas/Faults" }
    DriftKind: { type: string, enum: [tableAdded, tableRemoved, columnAdded, columnRemoved, typeChanged, viewOverMasks, maskLost] }
    ExportCounts:
      type: object
      additionalProperties: false
      required: [created, updated, deleted, held]
      properties:
        created: { type: integer, format: int64 }
        updated: { type: integer, format: int64 }
        deleted: { type: integer, format: int64 }
        held: { type: integer, format: int64 }
    Drift:
      type: object
      additionalProperties: false
      required: [id, kind, alias, table, message]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/DriftKind" }
        alias: { type: string }
        table: { type: string }
        column: { type: string }
        message: { type: string }
        candidates: { type: array, items: { type: string } }
        suspects: { type: array, items: { type: string }, description: The table's columns that may be protected ones under a new name. }
    DriftPage:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Drift" } }
        next: { type: string }

    Completion:
      type: object
      required: [lease]
      properties:
        lease: { type: string }
        lastFilterValue: { type: string }
        rows: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        files: { type: integer, format: int64 }
        outputs: { $ref: "#/components/schemas/Outputs" }
        profile: { $ref: "#/components/schemas/ProfileFigures" }
    Checkpoint:
      type: object
      description: Every row up to lastFilterValue has landed, in outputs and in those of earlier checkpoints.
      required: [lastFilterValue]
      properties:
        lastFilterValue: { type: string }
        outputs: { $ref: "#/components/schemas/Outputs" }
    ProfileFigures:
      type: object
      description: The one row of a profile's SQL. Those of the key or of the filter are left out if the export has none.
      required: [rows]
      properties:
        rows: { type: integer, format: int64 }
        distinctKeys: { type: integer, format: int64 }
        nullKeys: { type: integer, format: int64, description: The rows that have a null in their key. }
        nullFilters: { type: integer, format: int64 }
        lowest: { type: string }
        highest: { type: string }
    Profile:
      allOf:
        - $ref: "#/components/schemas/ProfileFigures"
        - type: object
          required: [findings]
          properties:
            key: { $ref: "#/components/schemas/Strings" }
            filter: { type: string }
            watermark: { type: string, description: The export's when the profile began. }
            findings: { $ref: "#/components/schemas/Faults" }
    CompletionResults:
      type: object
      additionalProperties: false
      required: [results]
      properties:
        results:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, status]
            properties:
              id: { type: string }
              status: { type: integer, description: The HTTP status that the run would have got alone. }
              problem: { $ref: "#/components/schemas/Problem" }
    Outputs:
      type: array
      description: The files that landed. Left out of a completion, the one output is `outputFileName`.
      items: { $ref: "#/components/schemas/Output" }
    Output:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: { type: string }
        rows: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        sha256: { type: string, pattern: "^[0-9a-fA-F]{64}$" }
        attempt: { type: integer, format: int64, readOnly: true, description: "Set if checkpoints have joined the files of several attempts. It counts from 1." }
    LoadHints:
      type: object
      additionalProperties: false
      properties:
        strategy: { type: string, enum: [replace, append, merge, deleteInsert] }
        key: { $ref: "#/components/schemas/Strings" }
        deletes: { type: string, enum: [physical, logical] }
        window: { type: string, description: The column by whose values deleteInsert deletes. }
        partitionColumns: { $ref: "#/components/schemas/Strings" }
    TargetSchema:
      type: object
      additionalProperties: false
      required: [version, columns]
      properties:
        version: { type: integer, format: int64 }
        columns:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, type, nullable]
            properties:
              name: { type: string }
              type: { type: string, description: "In the source's words, and empty for an expression." }
              nullable: { type: boolean }
              source: { type: string, description: "The field of the landed rows that fills it, if any still does." }

    EventType:
      type: string
      enum:
        [run.succeeded, run.failed, export.missed, export.held, export.stalled, export.gap, export.recovered,
         schema.changed, agent.silent, group.completed, group.failed]
    EventPage:
      type: object
      additionalProperties: false
      required: [items, next]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next: { type: string, description: The cursor to read on from. }
    Event:
      type: object
      description: A CloudEvent 1.0, with system, alias and cursor as extensions.
      additionalProperties: false
      required: [specversion, id, source, type, time, datacontenttype, cursor, data]
      properties:
        specversion: { type: string, enum: ["1.0"] }
        id: { type: string }
        source: { type: string }
        type: { $ref: "#/components/schemas/EventType" }
        subject: { type: string, description: The alias or the group. }
        time: { $ref: "#/components/schemas/Time" }
        datacontenttype: { type: string, enum: [application/json] }
        system: { type: string }
        alias: { type: string }
        cursor: { type: string, description: Where to read on from once this event is dealt with. }
        data: { $ref: "#/components/schemas/EventData" }
    EventData:
      type: object
      additionalProperties: false
      properties:
        run: { type: string, description: The run's id. }
        trigger: { $ref: "#/components/schemas/Trigger" }
        scheduledTime: { $ref: "#/components/schemas/Time" }
        rows: { type: integer, format: int64 }
        outputs: { $ref: "#/components/schemas/Outputs" }
        format: { type: string, description: That of the outputs. }
        range:
          type: object
          description: "What was read: a period, the rows above one filter value up to and with another, or both."
          additionalProperties: false
          properties:
            from: { $ref: "#/components/schemas/Time" }
            to: { $ref: "#/components/schemas/Time" }
            fromFilterValue: { type: string }
            toFilterValue: { type: string }
        schema: { $ref: "#/components/schemas/TargetSchema" }
        load: { $ref: "#/components/schemas/LoadHints" }
        latestBy: { type: array, items: { type: string }, description: "For outputs of several attempts. Of the rows with one value in these columns, only those of the last attempt count." }
        message: { type: string, description: "What has happened, in words. For a failed run, its last error." }
        attempts: { type: integer }
        gaps: { type: array, items: { $ref: "#/components/schemas/Gap" } }
        changes: { $ref: "#/components/schemas/Strings" }
        agent: { type: string }
        lastSeen: { $ref: "#/components/schemas/Time" }
        groups: { type: array, items: { type: string }, description: Those of the export. }
        group: { type: string }
        failed: { type: array, items: { type: string }, description: "The group's failed members, each as System/alias." }
    Group:
      type: object
      additionalProperties: false
      required: [name, failed, members, waitingFor]
      properties:
        name: { type: string }
        completedAt: { $ref: "#/components/schemas/Time" }
        failed: { type: boolean, description: It waits for a member whose run has failed. }
        waitingFor: { type: array, items: { type: string }, description: "The members that must still deliver, each as System/alias." }
        members:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [system, alias, state, awaited, delivered, failed]
            properties:
              system: { type: string }
              alias: { type: string }
              state: { $ref: "#/components/schemas/ExportState" }
              awaited: { type: boolean, description: The group does not complete without it. }
              delivered: { type: boolean }
              failed: { type: boolean }

    Notifier:
      type: object
      additionalProperties: false
      required: [type, url]
      properties:
        name: { type: string }
        type: { type: string, enum: [webhook, slack, teams] }
        url: { type: string }
        secret: { type: string, description: "Signs a webhook: whsec_ and base64." }
        headers: { $ref: "#/components/schemas/Pairs" }
        body: { description: JSON that a webhook posts in place of the event. A string is posted as its text. }
        events: { type: array, items: { $ref: "#/components/schemas/EventType" }, description: "Left out, all; for a chat, all but run.succeeded." }
        systems: { $ref: "#/components/schemas/Strings" }
        groups: { $ref: "#/components/schemas/Strings" }
        state:
          type: object
          description: Passed over when posted.
          additionalProperties: false
          required: [failures, rejected]
          properties:
            lastDeliveredAt: { $ref: "#/components/schemas/Time" }
            lastError: { type: string }
            lastErrorAt: { $ref: "#/components/schemas/Time" }
            failures: { type: integer, description: The attempts that have failed in a row. }
            retryAt: { $ref: "#/components/schemas/Time" }
            rejected: { type: integer, description: "Events that the receiver has refused, and that are offered again each hour." }
    NotifierList:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Notifier" } }
    NotifierTrial:
      type: object
      additionalProperties: false
      required: [delivered]
      properties:
        delivered: { type: boolean }
        status: { type: integer, description: "The receiver's HTTP status, if it answered." }
        error: { type: string }

    EncryptRequest:
      type: object
      required: [sourceSystem, value]
      properties:
        sourceSystem: { type: string }
        value: { type: string }
    RollbackRequest:
      type: object
      properties:
        revision: { type: integer, format: int64 }
        secrets: { $ref: "#/components/schemas/Pairs" }
    RefreshTokenRequest:
      type: object
      properties:
        refresh_token: { type: string }
    RenameRequest:
      type: object
      properties:
        to: { type: string }
    LoadWatermarksRequest:
      type: object
      properties:
        reason: { type: string }
        watermarks: { type: array, items: { $ref: "#/components/schemas/LoadedWatermark" } }
    AdvanceWatermarkRequest:
      type: object
      properties:
        lastFilterValue: { type: string }
        lastExecution: { type: string, description: The run's scheduled time. Without an offset it is in the export's zone. }
        stateVersion: { type: integer, format: int64 }
        rows: { type: integer, format: int64 }
        bytes: { type: integer, format: int64 }
        files: { type: integer, format: int64 }
        outputs: { $ref: "#/components/schemas/Outputs" }
        pointerExpired: { type: boolean, description: "Alone, it has the next run read everything." }
        scheduledTime: { type: string }
        error: { type: string }
    SetWatermarkRequest:
      type: object
      required: [reason]
      properties:
        lastFilterValue: { type: string }
        lastExecution: { type: string }
        reason: { type: string }
        stateVersion: { type: integer, format: int64, description: "If given and old, the answer is 409." }
    ResolveDriftsRequest:
      type: object
      required: [decisions]
      properties:
        decisions: { type: array, items: { $ref: "#/components/schemas/DriftDecision" } }
    ClaimRequest:
      type: object
      properties:
        agent: { type: string, description: The token's name if left out. }
        max: { type: integer, minimum: 1, maximum: 1000, description: 1 if left out. }
        leaseSeconds: { type: integer, minimum: 1, maximum: 86400, description: 60 if left out. }
        waitSeconds: { type: integer, minimum: 0, maximum: 300, description: How long to wait for work; 0 if left out. }
        supports: { $ref: "#/components/schemas/Features" }
    HeartbeatRequest:
      type: object
      required: [lease]
      properties:
        lease: { type: string }
        checkpoint: { $ref: "#/components/schemas/Checkpoint" }
    NewFilesRequest:
      type: object
      required: [lease, files]
      properties:
        lease: { type: string }
        files: { type: array, items: { $ref: "#/components/schemas/SourceFile" } }
    CompletionBatch:
      type: object
      required: [runs]
      properties:
        runs:
          type: array
          maxItems: 1000
          items:
            allOf:
              - $ref: "#/components/schemas/Completion"
              - { type: object, required: [id], properties: { id: { type: string } } }
    Failure:
      type: object
      required: [lease]
      properties:
        lease: { type: string }
        error: { type: string }
        retryable: { type: boolean, description: True if left out. }
        interrupted: { type: boolean, description: "The agent is stopping. The run is offered again at once, and the attempt does not count." }
        pointerExpired: { type: boolean, description: The run starts again and reads everything. }
    RunRequest:
      type: object
      properties:
        kind: { type: string, enum: [export, profile], description: A profile takes no other field. }
        from: { type: string }
        to: { type: string }
        full: { type: boolean }
        fromFilterValue: { type: string }
        toFilterValue: { type: string }
    SystemRunRequest:
      type: object
      properties:
        kind: { type: string, enum: [probe, discover], description: A probe if left out. }
    DismissGapRequest:
      type: object
      properties:
        reason: { type: string }
    SystemRequest:
      type: object
      properties:
        description: { type: string }
        masks: { $ref: "#/components/schemas/Protections" }
    TokenRequest:
      type: object
      required: [name, role]
      properties:
        name: { type: string }
        role: { $ref: "#/components/schemas/Role" }
        systems: { type: array, items: { type: string }, description: None means all. An agent needs at least one. }
        allowCode: { type: boolean }
        expires: { type: string, description: "A span such as 12h or 90d, or a date or time." }

    EncryptResult:
      type: object
      additionalProperties: false
      required: [value]
      properties:
        value: { type: string, pattern: "^ame:v1:[0-9a-f]{8}:[A-Za-z0-9_-]+$" }
        warnings: { $ref: "#/components/schemas/Faults" }
    Preview:
      type: object
      additionalProperties: false
      required: [slots, timezone, timeValues]
      properties:
        slots: { $ref: "#/components/schemas/Slots" }
        timezone: { type: string }
        timeValues: { $ref: "#/components/schemas/TimeValues" }
    WatermarkMovePage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/WatermarkMove" } }
        next: { $ref: "#/components/schemas/NextCursor" }
    NewFiles:
      type: object
      additionalProperties: false
      required: [files]
      properties:
        files: { type: array, items: { $ref: "#/components/schemas/SourceFile" } }
    SystemPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/System" } }
        next: { $ref: "#/components/schemas/NextCursor" }
    OperatorList:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Operator" } }
    TokenPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/Token" } }
        next: { $ref: "#/components/schemas/NextCursor" }
    AuditPage:
      type: object
      required: [items]
      properties:
        items: { type: array, items: { $ref: "#/components/schemas/AuditEntry" } }
        next: { $ref: "#/components/schemas/NextCursor" }
