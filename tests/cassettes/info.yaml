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
    uri: https://github.invalid/repos/ada/sync
  response:
    body:
      string: '{"private": true}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4985'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 200
      message: OK
version: 1
