paths:
  /v1/queues/{queue}/tasks/{id}/complete:
    parameters: &task_path
      [$ref: '#/components/parameters/queue', $ref: '#/components/parameters/id']
    post:
      <<: &report
        description: >-
          409 `STALE_LEASE` unless the token is the live lease's, or the report repeats one that
          was accepted.
        tags: [Workers]
        security: [token: [work]]
        responses:
          200: {$ref: '#/components/responses/TaskSummary'}
          404: {$ref: '#/components/responses/NotFound'}
          409: &conflict {$ref: '#/components/responses/Conflict'}
          default: &problem {$ref: '#/components/responses/Problem'}
      operationId: completeTask
      summary: Report that a task is done
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties: &completion
                token: &token {$ref: '#/components/schemas/LeaseToken'}
                result: {description: Any JSON of up to 64 KiB.}
                output: &output {type: string, description: Kept with the attempt; cut at 16 KiB.}

  /v1/queues/{queue}/tasks/{id}/fail:
    parameters: *task_path
    post:
      <<: *report
      operationId: failTask
      summary: Report that an attempt failed
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token]
              properties:
                token: *token
                error: {type: string, description: Cut at 8 KiB.}
                output: *output
                retry: {type: boolean, default: true, description: False ends the task.}

  /v1/queues/{queue}/tasks/{id}/extend:
    parameters: *task_path
    post:
      <<: *report
      operationId: extendLease
      summary: Make a lease end `ttl` from now
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [token, ttl]
              properties: {token: *token, ttl: &duration {$ref: '#/components/schemas/Duration'}}

  /v1/queues/{queue}/lease:
    parameters: [$ref: '#/components/parameters/queue']
    post:
      operationId: leaseTasks
      summary: Take tasks that are due
      description: 409 `QUEUE_HAS_HANDLER` if the server runs this queue's tasks itself.
      tags: [Workers]
      security: [token: [work]]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                max: {type: integer, minimum: 0, maximum: 1000, default: 1}
                wait: {<<: *duration, description: Up to 5m; no waiting by default.}
                ttl: {<<: *duration, description: Up to 1d; the queue's timeout by default.}
                complete:
                  description: Applied first.
                  type: array
                  maxItems: 1000
                  items:
                    type: object
                    required: [id, token]
                    properties: {<<: *completion, id: &id {$ref: '#/components/schemas/Id'}}
      responses:
        200:
          description: The tasks; none if `wait` has ended.
          content:
            application/json:
              schema:
                type: object
                required: [tasks]
                properties:
                  tasks: {type: array, items: {$ref: '#/components/schemas/Lease'}}
                  stale: {type: array, items: *id, description: Completions that did not count.}
        409: *conflict
        default: *problem
