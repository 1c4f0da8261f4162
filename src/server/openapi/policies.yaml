components:
  schemas:
    Rollout:
      description: The devices of the policy's groups, by their word on its current version.
      type: object
      required: [devices, applied, failed, pending]
      properties:
        devices: &count {$ref: '#/components/schemas/Count'}
        applied: *count
        failed: *count
        pending: *count

    Policy:
      description: A list leaves out `rollout` and `document`.
      type: object
      required: [name, groups, version, created_at, updated_at]
      properties:
        name: &name {$ref: '#/components/schemas/Name'}
        groups: &groups {type: array, items: *name, maxItems: 100}
        version: &version {type: integer, format: int64, minimum: 1}
        restored_from: &source
          {type: integer, format: int64, description: The version that first had this document.}
        created_at: &time {$ref: '#/components/schemas/Time'}
        updated_at: *time
        rollout: {$ref: '#/components/schemas/Rollout'}
        document: &document {description: 'Any JSON value but null, of up to 256 KiB.'}

    PolicyVersion:
      description: A list leaves out `document`.
      type: object
      required: [policy, version, revision, created_by, created_at]
      properties:
        policy: *name
        version: *version
        revision: &revision
          description: Stands for one version among all policies. 0 stands for no policy.
          type: integer
          format: int64
          minimum: 0
        restored_from: *source
        created_by: *name
        created_at: *time
        document: *document

paths:
  /v1/policies:
    get:
      operationId: listPolicies
      summary: List the policies, the newest first
      tags: [Policies]
      security: [token: [read]]
      parameters: &paging
        [$ref: '#/components/parameters/limit', $ref: '#/components/parameters/before']
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [policies]
                properties:
                  policies: {type: array, items: {$ref: '#/components/schemas/Policy'}}
                  next: &next {$ref: '#/components/schemas/Next'}
        default: &problem {$ref: '#/components/responses/Problem'}

  /v1/policies/{name}:
    parameters: &policy_path [$ref: '#/components/parameters/name']
    get:
      operationId: getPolicy
      summary: See a policy, and how far its rollout is
      tags: [Policies]
      security: [token: [read]]
      responses: &one_policy
        200:
          description: The policy.
          content: &policy {application/json: {schema: {$ref: '#/components/schemas/Policy'}}}
        404: &not_found {$ref: '#/components/responses/NotFound'}
        default: *problem
    put:
      operationId: putPolicy
      summary: Publish a document, or choose a policy's groups
      description: >-
        A field that is left out stays as it is, and another document is a new version.
        409 `GROUP_HAS_POLICY` if one of the groups has another policy.
      tags: [Policies]
      security: [token: [admin]]
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {document: *document, groups: *groups}}
      responses:
        <<: *one_policy
        201: {description: It is new., content: *policy}
        409: &conflict {$ref: '#/components/responses/Conflict'}
    delete:
      operationId: deletePolicy
      summary: Delete a policy with its versions
      tags: [Policies]
      security: [token: [admin]]
      responses: *one_policy

  /v1/policies/{name}/rollback:
    parameters: *policy_path
    post:
      operationId: rollBackPolicy
      summary: Publish an earlier document as a new version
      description: Without `version` it goes one step back, and is not safe to repeat.
      tags: [Policies]
      security: [token: [admin]]
      requestBody:
        content: {application/json: {schema: {type: object, properties: {version: *version}}}}
      responses: *one_policy

  /v1/policies/{name}/versions:
    parameters: *policy_path
    get:
      operationId: listPolicyVersions
      summary: List a policy's versions, the newest first
      tags: [Policies]
      security: [token: [read]]
      parameters: *paging
      responses:
        200:
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [versions]
                properties:
                  versions: {type: array, items: {$ref: '#/components/schemas/PolicyVersion'}}
                  next: *next
        default: *problem

  /v1/policies/{name}/versions/{id}:
    parameters: [$ref: '#/components/parameters/name', $ref: '#/components/parameters/id']
    get:
      operationId: getPolicyVersion
      summary: See the version whose number is `id`
      tags: [Policies]
      security: [token: [read]]
      responses:
        200:
          description: The version.
          content: {application/json: {schema: {$ref: '#/components/schemas/PolicyVersion'}}}
        404: *not_found
        default: *problem

  /v1/device/policy/poll:
    post:
      operationId: pollPolicy
      summary: Wait until the device's policy is another than `revision`
      tags: [Policies]
      security: [token: [device]]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                revision: *revision
                wait: {$ref: '#/components/schemas/Duration', description: Up to 5m.}
      responses:
        200:
          description: It has a document if `changed` is true and `revision` is not 0.
          content:
            application/json:
              schema:
                type: object
                required: [changed, revision]
                properties:
                  changed: {type: boolean}
                  revision: *revision
                  policy: *name
                  version: *version
                  document: *document
        default: *problem

  /v1/device/policy/report:
    post:
      operationId: reportPolicy
      summary: Say that the device has applied a revision, or why it could not
      description: 409 `STALE_POLICY` if the revision is none of its group's policy.
      tags: [Policies]
      security: [token: [device]]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision]
              properties:
                revision: *revision
                error: {type: string, description: Cut at 1 KiB.}
      responses:
        200:
          description: The device.
          content: {application/json: {schema: {$ref: '#/components/schemas/Device'}}}
        409: *conflict
        default: *problem
