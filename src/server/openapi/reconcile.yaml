paths:
  /v1/reconcile:
    post:
      operationId: reconcile
      summary: Hold each quota against its orders and against Redis
      description: Repairs Redis, and raises an alert for each drift. Answers when the audit has ended.
      tags: [Orders]
      security: [token: [admin]]
      responses:
        200:
          description: What the audit found.
          content:
            application/json:
              schema:
                type: object
                required: [quotas, orders, redis, repaired, unbalanced, drifts]
                properties:
                  quotas: &count {$ref: '#/components/schemas/Count'}
                  orders: *count
                  redis: {type: string, enum: [none, checked, unreachable]}
                  repaired: *count
                  unbalanced: *count
                  drifts:
                    type: array
                    maxItems: 100
                    items:
                      type: object
                      required: [quota, figure, found, expected, repaired]
                      properties:
                        quota: {type: string}
                        figure:
                          type: string
                          enum: [redis, used]
                          description: What Redis has left, or the quota's used slots.
                        found: &slots {type: integer, format: int64}
                        expected: *slots
                        repaired: {type: boolean}
        default: {$ref: '#/components/responses/Problem'}
