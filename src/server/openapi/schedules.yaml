components:
  schemas:
    NewSchedule:
      description: It has either `cron` or `every`.
      type: object
      required: [queue]
      properties: &definition
        <<: &timing
          cron: {type: string, description: 'Unix, Quartz or Spring cron, or a macro.'}
          dialect: {type: string, description: '`unix`, `quartz` or `spring`; by default by shape.'}
          tz: {type: string, description: An IANA zone; by default the host's.}
          every: {$ref: '#/components/schemas/Duration', description: From 100ms to 366d.}
        queue: &name {$ref: '#/components/schemas/Name'}
        payload: {description: 'Any JSON, of up to 1 MiB for all shards together.'}
        priority: {type: integer, format: int32}
        key: {$ref: '#/components/schemas/Id'}
        max_retries: {type: integer, minimum: 0, maximum: 1000000}
        shards: {type: integer, minimum: 1, maximum: 1000, default: 1}
        missed: {type: string, enum: [once, all, skip], default: once}
        overlap: {type: string, enum: [skip, queue, replace, allow], default: skip}
        jitter: {$ref: '#/components/schemas/Duration', description: Up to 1d.}
        devices: {<<: *name, description: A tick makes a task for each device of this group.}
        spread: {$ref: '#/components/schemas/Duration', description: Of those tasks; up to 1d.}

    Schedule:
      type: object
      required: [name, queue, payload, priority, shards, missed, overlap, jitter, source, paused,
                 created_at, updated_at]
      properties:
        <<: *definition
        name: *name
        source: {type: string, enum: [file, api]}
        paused: {type: boolean}
        next_tick: {$ref: '#/components/schemas/Time', description: Absent if paused or ended.}
        last_tick: &time {$ref: '#/components/schemas/Time'}
        error: {type: string, description: Why this server cannot tell its times.}
        created_at: *time
        updated_at: *time

    TickStatus: {type: string, enum: [RUNNING, SUCCESS, FAILED, CANCELLED, SKIPPED, MISSED]}

    Tick:
      type: object
      required: [schedule, tick, cause, status, created_at]
      properties:
        schedule: *name
        tick: *time
        until: {<<: *time, description: The last of the missed ticks that this stands for.}
        cause: {type: string, enum: [on_time, late, backfill, manual]}
        status: {$ref: '#/components/schemas/TickStatus'}
        queue: *name
        task_id: {type: string, description: Of its first task.}
        tasks:
          type: object
          required: [total, succeeded, failed, cancelled]
          properties:
            total: &count {$ref: '#/components/schemas/Count'}
            succeeded: *count
            failed: *count
            cancelled: *count
        devices:
          type: object
          required: [group, total, skipped]
          properties: {group: *name, total: *count, skipped: *count}
        created_at: *time
        ended_at: *time

paths:
  /v1/schedules:
    get:
      operationId: listSchedules
      summary: List the schedules, the newest first
      tags: [Schedules]
      security: [token: [read]]
      parameters:
        - {name: queue, in: query, schema: *name}
        - &limit {$ref: '#/components/parameters/limit'}
        - &before {$ref: '#/components/parameters/before'}
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [schedules]
                properties:
                  schedules: {type: array, items: {$ref: '#/components/schemas/Schedule'}}
                  next: &next {$ref: '#/components/schemas/Next'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/schedules/{name}:
    parameters: &schedule_path [$ref: '#/components/parameters/name']
    put:
      operationId: saveSchedule
      summary: Create or replace a schedule
      description: >-
        Saving it unchanged changes nothing. 409 `SCHEDULE_IN_FILE` if the configuration defines it.
      tags: [Schedules]
      security: [token: [admin]]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NewSchedule'}}}
      responses:
        200: &schedule
          description: The schedule.
          content: {application/json: {schema: {$ref: '#/components/schemas/Schedule'}}}
        201: *schedule
        409: &conflict {$ref: '#/components/responses/Conflict'}
        default: *problem
    get:
      operationId: getSchedule
      summary: Read a schedule
      tags: [Schedules]
      security: [token: [read]]
      responses: &read
        200: *schedule
        404: &not_found {$ref: '#/components/responses/NotFound'}
        default: *problem
    delete:
      operationId: deleteSchedule
      summary: Delete a schedule
      description: >-
        Its tasks and its ticks stay. 409 `SCHEDULE_IN_FILE` if the configuration defines it.
      tags: [Schedules]
      security: [token: [admin]]
      responses: &changed {<<: *read, 409: *conflict}

  /v1/schedules/{name}/pause:
    parameters: *schedule_path
    post:
      operationId: pauseSchedule
      summary: Stop a schedule's ticks until it is resumed
      tags: [Schedules]
      security: [token: [admin]]
      responses: *read

  /v1/schedules/{name}/resume:
    parameters: *schedule_path
    post:
      operationId: resumeSchedule
      summary: Let a paused schedule go on, from now
      tags: [Schedules]
      security: [token: [admin]]
      responses: *changed

  /v1/schedules/{name}/run:
    parameters: *schedule_path
    post:
      operationId: runSchedule
      summary: Make an extra tick now
      tags: [Schedules]
      security: [token: [admin]]
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      responses:
        201:
          description: The tick.
          content: {application/json: {schema: {$ref: '#/components/schemas/Tick'}}}
        404: *not_found
        default: *problem

  /v1/schedules/{name}/backfill:
    parameters: *schedule_path
    post:
      operationId: backfillSchedule
      summary: Fire the ticks of a past range that have made no tasks
      description: >-
        One request takes up to 1,000 ticks, or fewer of a large schedule. Without `limit`, a longer
        range gets 413.
      tags: [Schedules]
      security: [token: [admin]]
      parameters:
        - name: limit
          in: query
          description: Take only so many of the range's first ticks, and name the `next`.
          schema: {type: integer, minimum: 1, maximum: 1000}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [from]
              properties:
                from: &given_time {$ref: '#/components/schemas/GivenTime'}
                to: {<<: *given_time, description: Part of the range too. Now at the latest.}
      responses:
        200:
          description: How many ticks this request took, and how many of them it fired.
          content:
            application/json:
              schema:
                type: object
                required: [ticks, created]
                properties:
                  ticks: *count
                  created: *count
                  next: {<<: *time, description: The `from` of the range's rest.}
        404: *not_found
        409: *conflict
        default: *problem

  /v1/schedules/{name}/ticks:
    parameters: *schedule_path
    get:
      operationId: listTicks
      summary: List what became of a schedule's ticks, the newest record first
      tags: [Schedules]
      security: [token: [read]]
      parameters:
        - {name: status, in: query, schema: {$ref: '#/components/schemas/TickStatus'}}
        - *limit
        - *before
      responses:
        200:
          description: A page.
          content:
            application/json:
              schema:
                type: object
                required: [ticks]
                properties:
                  ticks: {type: array, items: {$ref: '#/components/schemas/Tick'}}
                  next: *next
        default: *problem

  /v1/cron/preview:
    post:
      operationId: previewCron
      summary: See when an expression or an interval would tick
      tags: [Schedules]
      security: [token: [read]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                <<: *timing
                after: {<<: *given_time, description: Now by default.}
                count: {type: integer, minimum: 1, maximum: 100, default: 5}
      responses:
        200:
          description: How it was read, and its next times. Fewer than `count` mean that it ends.
          content:
            application/json:
              schema:
                type: object
                required: [times]
                properties: {<<: *timing, times: {type: array, items: *time}}
        default: *problem
