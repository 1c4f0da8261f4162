paths:
  /v1/quotas:
    get:
      operationId: listQuotas
      summary: List quotas, the newest first
      <<: &common {tags: [Orders], security: [token: [orders]]}
      parameters:
        - &limit {$ref: '#/components/parameters/limit'}
        - &before {$ref: '#/components/parameters/before'}
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [quotas]
                properties:
                  quotas: {type: array, items: &quota {$ref: '#/components/schemas/Quota'}}
                  next: &next {$ref: '#/components/schemas/Next'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/quotas/{id}:
    parameters: &id_path [&id_parameter {$ref: '#/components/parameters/id'}]
    get:
      operationId: getQuota
      summary: See an expert's slots and ratings
      description: 404 `KEY_NOT_FOUND` if there is none.
      <<: *common
      responses:
        200: &quota_answer {description: The quota., content: {application/json: {schema: *quota}}}
        404: &not_found {$ref: '#/components/responses/NotFound'}
        default: *problem
    put:
      operationId: setQuota
      summary: Make a quota, or change its capacity
      description: What is used stays used.
      <<: *common
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [capacity]
              properties: {capacity: &count {$ref: '#/components/schemas/Count'}}
      responses: {200: *quota_answer, default: *problem}

  /v1/orders:
    post:
      operationId: createOrder
      summary: Claim a slot, or make an open order
      description: 409 `USER_LOCKED`, 404 `KEY_NOT_FOUND` and 409 `NO_QUOTA` are tested in that order.
      <<: *common
      parameters: &keyed [$ref: '#/components/parameters/idempotencyKey']
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                user: &actor
                  $ref: '#/components/schemas/Id'
                  description: Required, unless the token is an actor's.
                expert: {$ref: '#/components/schemas/Id', description: Without one it is open.}
                flow: {type: string, default: consult}
                payload: &document {description: Any JSON of up to 1 MiB.}
      responses:
        201:
          description: The order holds a slot, or is open.
          content:
            application/json:
              schema:
                type: object
                required: [code, id, state]
                properties:
                  code: {const: SUCCESS}
                  id: &text {type: string}
                  state: *text
        404: *not_found
        409: &conflict {$ref: '#/components/responses/Conflict'}
        422: &unprocessable {$ref: '#/components/responses/Unprocessable'}
        default: *problem
    get:
      operationId: listOrders
      summary: List orders, the newest first
      description: With an actor's token, `user` or `expert` must be that actor.
      <<: *common
      parameters:
        - {name: user, in: query, schema: *text}
        - {name: expert, in: query, schema: *text}
        - {name: state, in: query, schema: *text}
        - {name: flow, in: query, schema: *text}
        - *limit
        - *before
      responses:
        200:
          description: A page. Its orders lack their payloads, deliverables and histories.
          content:
            application/json:
              schema:
                type: object
                required: [orders]
                properties:
                  orders: {type: array, items: &order {$ref: '#/components/schemas/Order'}}
                  next: *next
        default: *problem

  /v1/orders/{id}:
    parameters: *id_path
    get:
      operationId: getOrder
      summary: See an order and its history
      <<: *common
      responses: &order_answers
        200: {description: The order., content: {application/json: {schema: *order}}}
        404: *not_found
        default: *problem

  /v1/orders/{id}/messages:
    parameters: *id_path
    post:
      operationId: postMessage
      summary: Write to the order's other party
      <<: *common
      parameters: *keyed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties: {actor: *actor, text: {type: string, description: Up to 8 KiB.}}
      responses:
        201:
          description: It is stored.
          content:
            application/json:
              schema:
                type: object
                required: [seq]
                properties: {seq: &seq {type: integer, minimum: 1, description: Without gaps.}}
        404: *not_found
        422: *unprocessable
        default: *problem
    get:
      operationId: listMessages
      summary: Read the order's messages, the oldest first
      <<: *common
      parameters:
        - {name: after, in: query, description: The last `seq` that the caller has., schema: *count}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        200:
          description: There are more if the page ends before `last_seq`.
          content:
            application/json:
              schema:
                type: object
                required: [messages, last_seq, read, unread]
                properties:
                  messages: {type: array, items: {$ref: '#/components/schemas/Message'}}
                  last_seq: *count
                  read: &read
                    $ref: '#/components/schemas/ByParty'
                    description: The `seq` that each has read up to.
                  unread: &unread
                    $ref: '#/components/schemas/ByParty'
                    description: How many of the other's messages each has not read.
        404: *not_found
        default: *problem

  /v1/orders/{id}/read:
    parameters: *id_path
    post:
      operationId: markMessagesRead
      summary: Say that the messages up to `seq` have been read
      <<: *common
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [seq], properties: {actor: *actor, seq: *seq}}
      responses:
        200:
          description: The receipts of both parties.
          content:
            application/json:
              schema:
                {type: object, required: [read, unread], properties: {read: *read, unread: *unread}}
        404: *not_found
        default: *problem

  /v1/orders/{id}/stream:
    parameters: *id_path
    get:
      operationId: followOrder
      summary: Follow the order's changes, messages and receipts
      <<: *common
      parameters:
        - {name: Last-Event-ID, in: header, description: Where to resume., schema: *count}
        - {name: after, in: query, description: 'The same, without the header.', schema: *count}
        - {name: ticket, in: query, description: In place of a token., schema: *text}
      responses:
        200:
          description: >-
            Server-sent events. A `change` has an OrderChange as its data, a `message` has a
            Message, and a `receipt` has `read` and `unread`.
          content: {text/event-stream: {schema: *text}}
        404: *not_found
        default: *problem

  /v1/orders/{id}/ticket:
    parameters: *id_path
    post:
      operationId: createStreamTicket
      summary: Make a secret that opens this order's stream, and nothing else
      <<: *common
      responses:
        201:
          description: It lasts for 15 minutes, and no longer than the caller's token.
          content:
            application/json:
              schema:
                type: object
                required: [ticket, expires_at]
                properties: {ticket: *text, expires_at: &time {$ref: '#/components/schemas/Time'}}
        default: *problem

  /v1/orders/{id}/{name}:
    parameters: [*id_parameter, $ref: '#/components/parameters/name']
    post:
      operationId: takeOrderAction
      summary: Take the action of that name, such as `accept` or `cancel`
      description: >-
        403 `WRONG_ACTOR`, or 409 `ILLEGAL_TRANSITION`. An expert who accepts an open order can also
        get 404 `KEY_NOT_FOUND` or 409 `NO_QUOTA`.
      <<: *common
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                actor:
                  $ref: '#/components/schemas/Id'
                  description: Without one, the token's actor, or an admin if it has that scope.
                comment: {type: string, description: 'Up to 4 KiB, for the history.'}
                rating: &rating {type: integer, minimum: 1, maximum: 5}
                deliverable: *document
      responses: {<<: *order_answers, 409: *conflict}

  /v1/actor-tokens:
    post:
      operationId: createActorToken
      summary: Make a short-lived token for one actor's orders
      <<: *common
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [actor]
              properties:
                actor: {$ref: '#/components/schemas/Id'}
                ttl: {$ref: '#/components/schemas/Duration', description: Up to 1h., default: 15m}
      responses:
        201:
          description: It ends with the caller's token, if that is sooner.
          content:
            application/json:
              schema:
                type: object
                required: [token, expires_at]
                properties: {token: *text, expires_at: *time}
        default: *problem

components:
  schemas:
    Quota:
      type: object
      required: [name, capacity, used, remaining, ratings]
      properties:
        name: *text
        capacity: *count
        used: *count
        remaining: *count
        ratings:
          type: object
          required: [count, sum]
          properties: {count: *count, sum: *count, average: {type: number}}
    Order:
      type: object
      required:
        [id, flow, state, version, user, expert, holds_slot, created_at, last_seq, read, unread]
      properties:
        id: *text
        flow: *text
        flow_version: {type: string, description: Differs when the flow's definition does.}
        state: *text
        version: &version {type: integer, minimum: 1, description: Counts the changes.}
        user: *text
        expert: {type: [string, 'null']}
        holds_slot: {type: boolean}
        created_at: *time
        timeout_at: *time
        ended_at: *time
        rating: *rating
        last_seq: *count
        read: *read
        unread: *unread
        payload: *document
        deliverable: *document
        history: {type: array, items: {$ref: '#/components/schemas/OrderChange'}}
    OrderChange:
      type: object
      required: [version, state, action, by, at]
      properties:
        version: *version
        state: *text
        action: {type: string, description: 'One of the flow''s, or `create` or `timeout`.'}
        by: {enum: [user, expert, admin, server]}
        actor: *text
        comment: *text
        at: *time
    Message:
      type: object
      required: [seq, actor, text, at]
      properties: {seq: *seq, actor: *text, text: *text, at: *time}
    ByParty: {type: object, required: [user, expert], properties: {user: *count, expert: *count}}
