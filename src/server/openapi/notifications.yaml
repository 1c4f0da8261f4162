components:
  schemas:
    NotificationKind: {type: string, enum: [opened, escalated, resolved]}

    Notification:
      type: object
      required: [id, channel, kind, created_at, group, count, status]
      properties:
        id: &text {type: string}
        channel: *text
        kind: {$ref: '#/components/schemas/NotificationKind'}
        fallback_for: {type: string, description: The channel that its alerts were meant for.}
        created_at: &time {$ref: '#/components/schemas/Time'}
        group: {type: object, description: The digest's; empty if it merges several.}
        count: {$ref: '#/components/schemas/Count'}
        status: &notificationStatus {type: string, enum: [gathering, sending, delivered, failed]}
        ended_at: *time
        error: *text
        passed_to: {type: string, description: The channel where its alerts went on when it failed.}

    SilenceMatch:
      description: >-
        As a rule's `match`, over `rule`, `severity` and the fields of the alert's group and event.
      type: object
      minProperties: 1

    Silence:
      type: object
      required: [id, status, match, starts_at, ends_at, created_at, by]
      properties:
        id: *text
        status: &silenceStatus {type: string, enum: [pending, active, ended]}
        match: &match {$ref: '#/components/schemas/SilenceMatch'}
        starts_at: *time
        ends_at: *time
        created_at: *time
        by: *text
        comment: *text
        ended_by: {type: string, description: The token that ended it early.}

paths:
  /v1/notifications:
    get:
      operationId: listNotifications
      summary: List notifications, the newest first
      tags: [Notifications]
      security: [token: [read]]
      parameters:
        - {name: status, in: query, schema: *notificationStatus}
        - {name: channel, in: query, schema: *text}
        - &limit {$ref: '#/components/parameters/limit'}
        - &before {$ref: '#/components/parameters/before'}
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [notifications]
                properties:
                  notifications: {type: array, items: {$ref: '#/components/schemas/Notification'}}
                  next: &next {$ref: '#/components/schemas/Next'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/notifications/{id}:
    parameters: &id [$ref: '#/components/parameters/id']
    get:
      operationId: getNotification
      summary: Show a notification
      tags: [Notifications]
      security: [token: [read]]
      responses:
        200: &notification
          description: The notification.
          content: {application/json: {schema: {$ref: '#/components/schemas/Notification'}}}
        404: &notFound {$ref: '#/components/responses/NotFound'}
        default: *problem

  /v1/notifications/{id}/resend:
    parameters: *id
    post:
      operationId: resendNotification
      summary: Send a notification that has failed to its channel again
      tags: [Notifications]
      security: [token: [respond]]
      responses:
        200: *notification
        404: *notFound
        409: {$ref: '#/components/responses/Conflict'}
        410:
          description: Its body is no longer kept.
          content: {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}
        default: *problem

  /v1/silences:
    post:
      operationId: createSilence
      summary: Keep matching alerts from every channel for a while
      tags: [Silences]
      security: [token: [respond]]
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: It has either `ends_at` or `duration`.
              required: [match]
              properties:
                match: *match
                starts_at: &givenTime {$ref: '#/components/schemas/GivenTime'}
                ends_at: *givenTime
                duration: {$ref: '#/components/schemas/Duration'}
                by: {type: string, description: The token's name by default.}
                comment: *text
      responses:
        201: &silence
          description: The silence, which holds on every shard.
          content: {application/json: {schema: {$ref: '#/components/schemas/Silence'}}}
        422: {$ref: '#/components/responses/Unprocessable'}
        default: *problem
    get:
      operationId: listSilences
      summary: List silences, the newest first
      tags: [Silences]
      security: [token: [read]]
      parameters: [{name: status, in: query, schema: *silenceStatus}, *limit, *before]
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [silences]
                properties:
                  silences: {type: array, items: {$ref: '#/components/schemas/Silence'}}
                  next: *next
        default: *problem

  /v1/silences/{id}:
    parameters: *id
    get:
      operationId: getSilence
      summary: Show a silence
      tags: [Silences]
      security: [token: [read]]
      responses: &oneSilence {200: *silence, 404: *notFound, default: *problem}
    delete:
      operationId: endSilence
      summary: End a silence now
      tags: [Silences]
      security: [token: [respond]]
      responses: *oneSilence
