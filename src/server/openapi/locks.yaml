paths:
  /v1/locks/{name}:
    parameters: &lock_path [$ref: '#/components/parameters/name']
    get:
      operationId: getLock
      summary: See who holds a lock
      tags: [Locks]
      security: [token: [read]]
      responses:
        200:
          description: The lock. One that is free has only `name` and `held`.
          content:
            application/json:
              schema:
                type: object
                required: [name, held]
                properties:
                  name: &name {$ref: '#/components/schemas/Name'}
                  held: {type: boolean}
                  owner: {type: [string, 'null']}
                  fence: &fence {type: integer, format: int64, description: Grows with each hold.}
                  acquired_at: &time {$ref: '#/components/schemas/Time'}
                  expires_at: *time
                  waiting: {$ref: '#/components/schemas/Count'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/locks/{name}/acquire:
    parameters: *lock_path
    post:
      operationId: acquireLock
      summary: Take a lock
      description: 409 `LOCK_HELD` if another still holds it when `wait` ends.
      tags: [Locks]
      security: [token: [work]]
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ttl]
              properties:
                ttl: &ttl {$ref: '#/components/schemas/Duration', description: Up to 1d.}
                owner: {type: string, description: A note for people.}
                wait: {$ref: '#/components/schemas/Duration', description: Up to 5m.}
      responses:
        <<: &held
          200:
            description: The caller holds the lock.
            content:
              application/json:
                schema:
                  type: object
                  required: [name, token, fence, expires_at]
                  properties:
                    name: *name
                    token: &token {type: string, description: Known only to the holder.}
                    fence: *fence
                    expires_at: *time
          409: {$ref: '#/components/responses/Conflict'}
          default: *problem
        422: {$ref: '#/components/responses/Unprocessable'}

  /v1/locks/{name}/renew:
    parameters: *lock_path
    post:
      operationId: renewLock
      summary: Make a hold end `ttl` from now
      description: &stale 409 `STALE_LEASE` unless the token is the holder's.
      tags: [Locks]
      security: [token: [work]]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [token, ttl], properties: {token: *token, ttl: *ttl}}
      responses: *held

  /v1/locks/{name}/release:
    parameters: *lock_path
    post:
      operationId: releaseLock
      summary: Give a lock up
      description: *stale
      tags: [Locks]
      security: [token: [work]]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [token], properties: {token: *token}}}
      responses:
        <<: *held
        200:
          description: That hold has ended.
          content:
            application/json:
              schema:
                {type: object, required: [name, fence], properties: {name: *name, fence: *fence}}
