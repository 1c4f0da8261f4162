components:
  schemas:
    Event:
      description: A flat object, with Elastic Common Schema names as dotted keys.
      type: object

    Alert:
      type: object
      required: [id, rule, severity, group, count, first_seen, last_seen, created_at, event]
      properties:
        id: {type: string}
        rule: {type: string}
        severity: {type: string, enum: [informational, low, medium, high, critical]}
        group: {type: object, description: The values of the rule's `by` fields.}
        count: &count {$ref: '#/components/schemas/Count'}
        first_seen: &time {$ref: '#/components/schemas/Time'}
        last_seen: *time
        created_at: *time
        event: {$ref: '#/components/schemas/Event', description: The one that opened the alert.}

paths:
  /v1/events:
    post:
      operationId: postEvents
      summary: Send log lines or JSON events
      tags: [Alerts]
      security: [token: [ingest]]
      parameters:
        - name: tz
          in: query
          description: The IANA zone of times without an offset; the server's by default.
          schema: {type: string}
        - $ref: '#/components/parameters/idempotencyKey'
      requestBody:
        description: UTF-8, unless the content type names a `charset` such as GBK or ISO-8859-1.
        content:
          text/plain: &lines {schema: {type: string}}
          application/x-ndjson: *lines
          application/jsonl: *lines
          application/json: {schema: {type: [object, array], items: {type: object}}}
      responses:
        202:
          description: They are durable.
          content:
            application/json:
              schema:
                type: object
                required: [accepted]
                properties:
                  accepted: *count
                  clamped:
                    type: integer
                    minimum: 1
                    description: How many were dated in the future, and count as happening now.
        415: {$ref: '#/components/responses/UnsupportedMediaType'}
        422: {$ref: '#/components/responses/Unprocessable'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/alerts:
    get:
      operationId: listAlerts
      summary: List alerts, the newest first
      tags: [Alerts]
      security: [token: [read]]
      parameters: [$ref: '#/components/parameters/limit', $ref: '#/components/parameters/before']
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [alerts]
                properties:
                  alerts: {type: array, items: {$ref: '#/components/schemas/Alert'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: *problem
