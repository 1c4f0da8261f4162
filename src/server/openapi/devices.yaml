components:
  schemas:
    Labels:
      description: Up to 2 KiB of names with text.
      type: object
      additionalProperties: {type: string}

    Device:
      type: object
      required: [id, group, labels, status, created_at]
      properties:
        id: {$ref: '#/components/schemas/Id'}
        group: &name {$ref: '#/components/schemas/Name'}
        labels: &labels {$ref: '#/components/schemas/Labels'}
        tz: {type: string}
        status: &status {type: string, enum: [active, silent]}
        last_seen: {$ref: '#/components/schemas/Time', description: To the second.}
        created_at: &time {$ref: '#/components/schemas/Time'}
        enrolled_at: {$ref: '#/components/schemas/Time', description: Only while it has a token.}
        token: {type: string, description: The secret. Only the answer to an enrolment has this.}
        report:
          description: What it last said of a policy.
          type: object
          required: [policy, version, outcome, reported_at]
          properties:
            policy: *name
            version: {type: integer}
            outcome: {type: string, enum: [applied, failed]}
            error: {type: string}
            reported_at: *time

paths:
  /v1/devices:
    get:
      operationId: listDevices
      summary: List devices, the newest first
      tags: [Devices]
      security: [token: [read]]
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/before'
        - {name: group, in: query, schema: *name}
        - {name: status, in: query, schema: *status}
        - {name: label, in: query, description: '`NAME=VALUE`.', schema: {type: string}}
        - name: outcome
          in: query
          description: Of its last report on a policy.
          schema: {type: string, enum: [applied, failed, none]}
      responses:
        200:
          description: One page. It may be short, or empty, and still have a `next`.
          content:
            application/json:
              schema:
                type: object
                required: [devices]
                properties:
                  devices: {type: array, items: {$ref: '#/components/schemas/Device'}}
                  next: {$ref: '#/components/schemas/Next'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/devices/{id}:
    parameters: &device_path [$ref: '#/components/parameters/id']
    get:
      operationId: getDevice
      summary: See a device
      tags: [Devices]
      security: [token: [read]]
      responses: &one_device
        200:
          description: The device.
          content: &device {application/json: {schema: {$ref: '#/components/schemas/Device'}}}
        404: {$ref: '#/components/responses/NotFound'}
        default: *problem
    put:
      operationId: putDevice
      summary: Add a device, or change one
      description: A field that is left out stays as it is.
      tags: [Devices]
      security: [token: [admin]]
      requestBody: &description
        content:
          application/json:
            schema:
              type: object
              properties:
                group: *name
                labels: *labels
                tz: {type: string, description: 'An IANA zone, or empty for none.'}
      responses:
        200: {description: It was known., content: *device}
        201: {description: It is new., content: *device}
        default: *problem
    delete:
      operationId: deleteDevice
      summary: Forget a device, and end its token
      tags: [Devices]
      security: [token: [admin]]
      responses: *one_device

  /v1/devices/{id}/enrol:
    parameters: *device_path
    post:
      operationId: enrolDevice
      summary: Get a device a token of its own
      description: >-
        409 `ALREADY_ENROLLED` if it has one. An `Idempotency-Key` must be random, and at least
        32 bytes long.
      tags: [Devices]
      security: [token: [enrol]]
      parameters: [$ref: '#/components/parameters/idempotencyKey']
      requestBody: *description
      responses:
        201: {description: 'The device, with its token.', content: *device}
        409: {$ref: '#/components/responses/Conflict'}
        default: *problem

  /v1/devices/{id}/token:
    parameters: *device_path
    delete:
      operationId: revokeDeviceToken
      summary: Revoke a device's token, so that it can enrol again
      tags: [Devices]
      security: [token: [admin]]
      responses: *one_device

  /v1/device:
    get:
      operationId: getOwnDevice
      summary: See the device whose token this is
      tags: [Devices]
      security: [token: [device]]
      responses: *one_device

  /v1/device-groups:
    get:
      operationId: listDeviceGroups
      summary: Count each group's devices
      tags: [Devices]
      security: [token: [read]]
      responses:
        200:
          description: Every group that has devices.
          content:
            application/json:
              schema:
                type: object
                required: [groups]
                properties:
                  groups:
                    type: array
                    items:
                      type: object
                      required: [name, devices, silent]
                      properties:
                        name: *name
                        devices: &count {$ref: '#/components/schemas/Count'}
                        silent: *count
                        silence: {$ref: '#/components/schemas/Duration'}
                        policy: *name
                        rollout: {$ref: '#/components/schemas/Rollout'}
        default: *problem
