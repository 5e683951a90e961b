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
      string: '{"type": "file", "path": "whos-listening/shared.json", "sha": "616d82b57882a1d18cdc31c0d572fede32e6c7a4",
        "size": 15, "encoding": "base64", "content": "eyJlZGl0aW9uIjogMX0K\n"}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      ETag:
      - W/"2ba87fb9328f765028705f51e65ba8d8acec121e169a01054b0fd418b7f4560a"
      X-RateLimit-Remaining:
      - '4995'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 200
      message: OK
- request:
    body: '{"message": "Update", "content": "eyJlZGl0aW9uIjogMiwgIm5vdGUiOiAiY2Fmw6kifQo=",
      "sha": "616d82b57882a1d18cdc31c0d572fede32e6c7a4"}'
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
        "sha": "751b38c4f0443f21d2f404c3b5e7fe129bbf8321", "size": 32}}'
    headers:
      Content-Type:
      - application/json; charset=utf-8
      Date:
      - Fri, 25 Dec 2026 03:25:21 GMT
      X-RateLimit-Remaining:
      - '4994'
      X-RateLimit-Reset:
      - '1798171200'
    status:
      code: 200
      message: OK
version: 1
