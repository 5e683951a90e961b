# Recorded against the simulator in tests/support/github.py, not GitHub, on 2026-12-25.
interactions:
- request:
    body: null
    headers:
      Accept:
      - application/vnd.github+json
      X-GitHub-Api-Version:
      - '2022-11-28'
    method: GET
    uri: https://github.invalid/repos/ada/sync/contents/whos-listening/shared.json
  response:
    body:
      string: '{"message": "This repository is empty."}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4997'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 404
      message: Not Found
- request:
    body: '{"message": "Create", "content": "eyJlZGl0aW9uIjogMX0K"}'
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
      string: '{"content": {"type": "file", "path": "whos-listening/shared.json",
        "sha": "616d82b57882a1d18cdc31c0d572fede32e6c7a4", "size": 15}}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4996'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 201
      message: Created
version: 1
