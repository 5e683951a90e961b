# Recorded against the simulator in tests/support/github.py, not GitHub, on 2026-12-25.
interactions:
- request:
    body: '{"message": "Too late", "content": "e30K", "sha": "616d82b57882a1d18cdc31c0d572fede32e6c7a4"}'
    headers:
      Accept:
      - application/vnd.github+json
      Content-Type:
      - application/json
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PUT
    uri: https://github.invalid/repos/ada/sync/contents/whos-listening/shared.json
  response:
    body:
      string: '{"message": "whos-listening/shared.json does not match 616d82b57882a1d18cdc31c0d572fede32e6c7a4"}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4992'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 409
      message: Conflict
- request:
    body: '{"message": "Too late", "content": "e30K"}'
    headers:
      Accept:
      - application/vnd.github+json
      Content-Type:
      - application/json
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: PUT
    uri: https://github.invalid/repos/ada/sync/contents/whos-listening/shared.json
  response:
    body:
      string: '{"message": "Invalid request.\n\n\"sha\" wasn''t supplied."}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4991'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 422
      message: Unprocessable Entity
version: 1
