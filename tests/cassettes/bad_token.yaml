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
      string: '{"message": "Bad credentials"}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
    status:
      code: 401
      message: Unauthorized
version: 1
