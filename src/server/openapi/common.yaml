# The files of this folder are joined into one OpenAPI document, mapping by mapping. Each describes
# a part of the API, and this one holds what they share. An anchor reaches only within its file.
#
# The tests hold the routes, their query parameters and their scopes against the route tables, and
# the scenarios' requests and answers against the schemas. There, an object with `properties` may
# have no others unless it says so, and `default` stands only for the statuses that it names.
info:
  title: Detent
  summary: Schedules work and never loses it.
  description: >-
    No body is the same as `{}`, and a field that is `null` is the same as none. A field or query
    parameter that a route does not take is refused. Answers may gain members.
  license: {name: MIT, identifier: MIT}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Each operation names the scope that it needs. `admin` includes all others.

  parameters:
    queue:
      name: queue
      in: path
      required: true
      description: A name. To read a channel's notifications, `@` and the channel's name.
      schema: {type: string}
    name: {name: name, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    id: {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/Id'}}
    limit:
      name: limit
      in: query
      description: The most that one page holds; for a list, 100 by default.
      schema: {type: integer, minimum: 1, maximum: 1000}
    before:
      name: before
      in: query
      description: The `next` of the page before.
      schema: {type: string}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: Makes it safe to send the same request again.
      schema: {type: string, minLength: 1}

  responses:
    Problem:
      description: >-
        A refusal that any route can give: 400, 401, 403, 408, 413, 429 or 503. It has changed
        nothing, unless its code is `STORE_UNAVAILABLE`.
      headers:
        Retry-After: {description: 'With 429 and 503, in seconds.', schema: {type: integer}}
      content: &problem {application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}}
    NotFound: {description: There is no such thing., content: *problem}
    Conflict: {description: Its present state does not allow that., content: *problem}
    UnsupportedMediaType: {description: The body has another type or encoding., content: *problem}
    Unprocessable: {description: It is well formed but cannot be done., content: *problem}

  schemas:
    Problem:
      description: An RFC 9457 problem document.
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, pattern: '^[A-Z_]+$', description: 'Stable, for programs.'}
        detail: {type: string, description: For people.}
    Name: {type: string, minLength: 1, maxLength: 128, description: 'Letters, digits and . _ : -'}
    Id:
      description: Up to 255 bytes without control characters, compared byte for byte.
      type: string
      minLength: 1
      maxLength: 255
    Time:
      description: UTC, with milliseconds.
      type: string
      format: date-time
      pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'
    GivenTime:
      description: RFC 3339 with any offset, or milliseconds since 1970.
      oneOf: [{type: string, format: date-time}, {type: integer, format: int64, minimum: 0}]
    Duration:
      description: Whole numbers with units, largest first.
      type: string
      examples: [250ms, 30s, 1h30m, 7d]
    Count: {type: integer, format: int64, minimum: 0}
    Next:
      description: Present if there may be more. Ask again with it as `before`.
      type: string
