components:
  schemas:
    Scope: {type: string, enum: [admin, read, submit, work, ingest, orders, enrol, respond]}

    Token:
      description: The admin token has only `name` and `scopes`.
      type: object
      required: [name, scopes]
      properties:
        name: &name {$ref: '#/components/schemas/Name'}
        token: {type: string, description: The secret. Only the answer that makes it has this.}
        scopes: {type: array, items: {$ref: '#/components/schemas/Scope'}}
        queues: &queues
          description: The only queues that it reaches. Without this, it reaches all.
          type: array
          items: *name
          minItems: 1
          maxItems: 100
        created_by: *name
        created_at: &time {$ref: '#/components/schemas/Time'}
        expires_at: *time

paths:
  /v1/tokens:
    post:
      operationId: createToken
      summary: Make a token
      tags: [Tokens]
      security: [token: [admin]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, scopes]
              properties:
                name: *name
                scopes: {type: array, items: {$ref: '#/components/schemas/Scope'}, minItems: 1}
                queues: *queues
                ttl: {$ref: '#/components/schemas/Duration'}
                expires_at: {$ref: '#/components/schemas/GivenTime', description: Instead of `ttl`.}
      responses:
        201:
          description: The token, with its secret.
          content: &token {application/json: {schema: {$ref: '#/components/schemas/Token'}}}
        409: {$ref: '#/components/responses/Conflict'}
        default: &problem {$ref: '#/components/responses/Problem'}
    get:
      operationId: listTokens
      summary: List the stored tokens, the newest first
      tags: [Tokens]
      security: [token: [admin]]
      parameters: [$ref: '#/components/parameters/limit', $ref: '#/components/parameters/before']
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [tokens]
                properties:
                  tokens: {type: array, items: {$ref: '#/components/schemas/Token'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: *problem

  /v1/tokens/{name}:
    parameters: [$ref: '#/components/parameters/name']
    get:
      operationId: getToken
      summary: See a token
      tags: [Tokens]
      security: [token: [admin]]
      responses: &one_token
        200: {description: The token., content: *token}
        404: {$ref: '#/components/responses/NotFound'}
        default: *problem
    delete:
      operationId: revokeToken
      summary: Revoke a token
      description: It holds at once, also for the token's long polls.
      tags: [Tokens]
      security: [token: [admin]]
      responses: *one_token

  /v1/me:
    get:
      operationId: getOwnToken
      summary: See the caller's own token
      tags: [Tokens]
      security: [token: []]
      responses:
        200: {description: The token., content: *token}
        default: *problem
